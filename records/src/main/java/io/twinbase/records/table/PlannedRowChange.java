package io.twinbase.records.table;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One row before and after a write, with its key, under its table's own column names.
 *
 * @param toParent the foreign keys by which it is embedded
 */
public record PlannedRowChange(
    Table table,
    RowPath path,
    List<ForeignKey> toParent,
    @Nullable Row before,
    @Nullable Row after) {
  public static List<PlannedRowChange> between(
      TableRecordMapper mapper,
      Function<TableNode, Table> tables,
      Key record,
      RecordContent from,
      RecordContent to) {
    Mapping mapping = mapper.mapping();
    Set<RowPath> paths = new TreeSet<>(mapping.editable(from).rows().keySet());
    paths.addAll(mapping.editable(to).rows().keySet());
    // While records are converted to a changed mapping, they can have rows of a removed embed.
    paths.removeIf(path -> mapping.root().find(path).isEmpty());
    List<PlannedRowChange> changes = new ArrayList<>();
    for (RowPath path : paths) {
      TableNode node = mapping.node(path);
      Table table = tables.apply(node);
      List<ForeignKey> toParent =
          table.foreignKeys().stream()
              .filter(
                  key ->
                      !path.isRoot()
                          && node.join().follows(key, mapping.node(path.parent()).table()))
              .toList();
      PlannedRowChange change =
          new PlannedRowChange(
              table,
              path,
              toParent,
              row(mapper, record, from, path),
              row(mapper, record, to, path));
      if (!Objects.equals(change.before, change.after)) {
        changes.add(change);
      }
    }
    return changes;
  }

  private static @Nullable Row row(
      TableRecordMapper mapper, Key record, RecordContent content, RowPath path) {
    return content.has(path) && mapper.mapping().node(path).isOwned()
        ? mapper.assumedRow(record, content, path)
        : null;
  }

  /** The columns of each unique index, as far as they are mapped. */
  public List<List<String>> unique() {
    Row known = before == null ? requireNonNull(after) : before;
    return table.unique().stream()
        .map(index -> index.stream().filter(known::has).toList())
        .filter(index -> !index.isEmpty())
        .toList();
  }

  /** What the row held in some columns and no longer does. */
  public Optional<Key> releasedValue(List<String> columns) {
    return onlyIn(before, after, columns);
  }

  public Optional<Key> acquiredValue(List<String> columns) {
    return onlyIn(after, before, columns);
  }

  private static Optional<Key> onlyIn(
      @Nullable Row row, @Nullable Row other, List<String> columns) {
    return Optional.ofNullable(row)
        .map(held -> held.key(columns))
        .filter(value -> !value.hasNull() && (other == null || !value.equals(other.key(columns))));
  }
}
