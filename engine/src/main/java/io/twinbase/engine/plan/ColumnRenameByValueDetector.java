package io.twinbase.engine.plan;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.config.TableOccurrenceInMapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.ledger.KeyAliasTable;
import io.twinbase.ledger.KnownColumn;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.TableStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Detects a column rename by comparing a new column's values with the last-read values of a column
 * that has vanished. This is for stores that cannot tell whether a column was renamed.
 *
 * @param mapping the mapping's number in the ledger
 * @param side the side that has the table
 * @param aliases the aliases that link the table's rows to documents with other ids, such as
 *     ObjectIds
 */
record ColumnRenameByValueDetector(
    TableStore store,
    Ledger ledger,
    int mapping,
    Side side,
    Table table,
    List<TableOccurrenceInMapping> uses,
    List<KeyAliasTable> aliases) {
  private static final int SAMPLE = 200;
  // Some rows may have been edited since they were last read.
  private static final double LEAST_SHARE = 0.9;

  /**
   * A new column holds its default in every row. So one repeated value proves nothing, and there
   * must be at least two different ones.
   */
  boolean holdsSameValues(KnownColumn old, Column now) {
    Map<Key, Value> lastRead = lastRead(old.nameHistory().recordName());
    if (lastRead.isEmpty()) {
      return false;
    }
    List<Row> rows;
    try (TableStore.Snapshot snapshot = store.snapshot(List.of(table.name()))) {
      rows =
          snapshot.select(
              table.withOnlyColumns(List.of(now.name())), table.key(), lastRead.keySet());
    }
    List<Value> equal =
        rows.stream()
            .filter(
                row ->
                    Values.alike(
                        row.get(now.name()), lastRead.getOrDefault(row.key(table.key()), NULL)))
            .map(row -> row.get(now.name()))
            .toList();
    return equal.size() >= LEAST_SHARE * rows.size() && equal.stream().distinct().count() > 1;
  }

  /**
   * Returns a column's last-read values other than NULL, by row key, from a sample of the records.
   */
  private Map<Key, Value> lastRead(String column) {
    Map<Key, Value> values = new HashMap<>();
    ledger
        .records()
        .getAll(mapping, ledger.records().sampleKeys(mapping, SAMPLE))
        .forEach(
            (record, state) ->
                state
                    .lastRead(side)
                    .forEach(
                        (path, row) -> {
                          if (isOfTable(path)
                              && row.get(column) != NULL
                              && values.size() < SAMPLE) {
                            values.put(
                                path.isRoot() ? rowKey(record) : path.last().key(),
                                row.get(column));
                          }
                        }));
    values
        .keySet()
        .removeIf(
            key -> table.key().isEmpty() || key.isPlaceholder() || !table.dataset().fits(key));
    return values;
  }

  private Key rowKey(Key record) {
    return aliases.stream().flatMap(each -> each.row(record).stream()).findFirst().orElse(record);
  }

  private boolean isOfTable(RowPath path) {
    List<String> names = path.steps().stream().map(RowPath.Step::embed).toList();
    return uses.stream().anyMatch(use -> use.path().equals(names));
  }
}
