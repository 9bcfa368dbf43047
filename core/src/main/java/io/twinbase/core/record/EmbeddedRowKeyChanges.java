package io.twinbase.core.record;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * New keys for some rows of a record, as when keyless elements are assigned keys.
 *
 * @param keys the new keys, by each row's path before the change
 */
public record EmbeddedRowKeyChanges(Map<RowPath, Key> keys) {
  public static final EmbeddedRowKeyChanges NONE = new EmbeddedRowKeyChanges(Map.of());

  public RowPath apply(RowPath path) {
    RowPath changed = RowPath.ROOT;
    for (int depth = 1; depth <= path.depth(); depth++) {
      RowPath old = path.ancestor(depth);
      changed = changed.child(old.last().embed(), keys.getOrDefault(old, old.last().key()));
    }
    return changed;
  }

  public FieldPath apply(FieldPath field) {
    return new FieldPath(apply(field.row()), field.column());
  }

  public RecordContent apply(RecordContent content) {
    if (keys.isEmpty()) {
      return content;
    }
    RecordContent.Editor changed = RecordContent.ABSENT.edit();
    // Rows that keep their keys go first, because a store may reuse a deleted row's key.
    content.rows().keySet().stream()
        .sorted(Comparator.comparing(path -> !apply(path).equals(path)))
        .forEach(path -> changed.put(apply(path), reordered(path, content.row(path))));
    return changed.done();
  }

  private Row reordered(RowPath path, Row row) {
    Map<String, Value> values = new LinkedHashMap<>(row.values());
    values.replaceAll(
        (name, value) ->
            ElementOrder.embedOf(new FieldPath(path, name))
                .map(
                    embed ->
                        new ElementOrder(
                                ElementOrder.of(value).keys().stream()
                                    .map(key -> keys.getOrDefault(path.child(embed, key), key))
                                    .distinct()
                                    .toList())
                            .value())
                .orElse(value));
    return new Row(values);
  }

  /**
   * Returns the new keys by paths in which the ancestors have their new keys, and the row itself
   * still has its old key.
   */
  public Map<RowPath, Key> underNewParents() {
    Map<RowPath, Key> moved = new TreeMap<>();
    keys.forEach(
        (path, key) ->
            moved.put(apply(path.parent()).child(path.last().embed(), path.last().key()), key));
    return moved;
  }
}
