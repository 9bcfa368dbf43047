package io.twinbase.core.record;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The order of an embed's rows, as a list of their keys. The order is stored as one field of the
 * parent, so that moving an element does not count as an edit to other elements.
 */
public record ElementOrder(List<Key> keys) {
  private static final String SUFFIX = "[]";

  public static FieldPath field(RowPath parent, String embed) {
    return new FieldPath(parent, embed + SUFFIX);
  }

  /** Returns the name of the embed, if the field's name is that of an order field. */
  public static Optional<String> embedOf(FieldPath field) {
    return Optional.of(field.column())
        .filter(name -> name.endsWith(SUFFIX))
        .map(name -> name.substring(0, name.length() - SUFFIX.length()));
  }

  public static ElementOrder of(Value value) {
    return new ElementOrder(
        value instanceof Value.Array array
            ? array.elements().stream().map(key -> new Key(((Value.Array) key).elements())).toList()
            : List.of());
  }

  public static ElementOrder of(List<RowPath> rows) {
    return new ElementOrder(rows.stream().map(row -> row.last().key()).toList());
  }

  public Value value() {
    return new Value.Array(keys.stream().<Value>map(key -> new Value.Array(key.parts())).toList());
  }

  /** Returns this order without the keys that the other order lacks. */
  public ElementOrder within(ElementOrder other) {
    return new ElementOrder(keys.stream().filter(new HashSet<>(other.keys)::contains).toList());
  }

  /** Whether the keys that both orders have appear in the same sequence. */
  public boolean agreesWith(ElementOrder other) {
    return within(other).equals(other.within(this));
  }

  /**
   * Adds the keys that only the other order has. Each goes before the shared key that it precedes
   * there, or else last.
   */
  public ElementOrder interleaved(ElementOrder other) {
    Set<Key> mine = new HashSet<>(keys);
    Map<Key, List<Key>> before = new HashMap<>();
    List<Key> run = new ArrayList<>();
    for (Key key : other.keys) {
      if (mine.contains(key)) {
        before.put(key, run);
        run = new ArrayList<>();
      } else {
        run.add(key);
      }
    }
    List<Key> all = new ArrayList<>();
    for (Key key : keys) {
      all.addAll(before.getOrDefault(key, List.of()));
      all.add(key);
    }
    all.addAll(run);
    return new ElementOrder(all);
  }

  /**
   * Returns an order of exactly the given rows. Rows that this order has keep their sequence, and
   * the rest go last.
   */
  public ElementOrder arranging(List<RowPath> rows) {
    ElementOrder present = of(rows);
    return new ElementOrder(
        Stream.concat(within(present).keys.stream(), present.keys.stream()).distinct().toList());
  }
}
