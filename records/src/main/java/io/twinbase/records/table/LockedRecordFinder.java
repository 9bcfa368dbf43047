package io.twinbase.records.table;

import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.spi.TableStore;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds the records of which another transaction has locked a row, without waiting for any. */
final class LockedRecordFinder {
  private final TableRecordMapper form;
  private final TableStore.Writes transaction;
  private final Map<TableNode, Set<Key>> lockedRows = new HashMap<>();

  /** A row that another transaction has locked. */
  record LockedRow(Table table, Key key) {}

  LockedRecordFinder(TableRecordMapper form, TableStore.Writes transaction) {
    this.form = form;
    this.transaction = transaction;
  }

  /** Returns the locked records, each with one of its locked rows. */
  Map<Key, LockedRow> among(Set<Key> records) {
    Map<Key, LockedRow> locked = new LinkedHashMap<>();
    RecordRowsReader.withSizeLimit(form, records.size(), transaction, this::select)
        .read(
            records,
            form::ownKey,
            (record, stored) ->
                stored.rows().rows().entrySet().stream()
                    .flatMap(
                        row -> ifLocked(form.mapping().node(row.getKey()), row.getValue()).stream())
                    .findFirst()
                    .ifPresent(row -> locked.put(record, row)));
    return locked;
  }

  private List<Row> select(TableNode node, List<String> by, Collection<Key> values) {
    Table table = form.table(node);
    List<Row> rows = transaction.select(table, by, values);
    if (!node.derived() && !rows.isEmpty()) {
      List<Key> keys = rows.stream().map(row -> row.key(table.key())).toList();
      lockedRows
          .computeIfAbsent(node, unused -> new HashSet<>())
          .addAll(transaction.lockedByOthers(table, keys));
    } else if (!node.derived() && !values.isEmpty() && by.equals(table.key())) {
      // These rows are yet to be inserted, so the store refuses only if the whole table is locked.
      transaction.lockedByOthers(table, values);
    }
    return rows;
  }

  private Optional<LockedRow> ifLocked(TableNode node, Row row) {
    Table table = form.table(node);
    return Optional.of(row.key(table.key()))
        .filter(lockedRows.getOrDefault(node, Set.of())::contains)
        .map(key -> new LockedRow(table, key));
  }
}
