package io.twinbase.records.table;

import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.spi.TableStore;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the records of which another transaction has locked a row, without waiting for any. */
final class LockedRecordFinder {
  private final TableRecordMapper form;
  private final TableStore.Writes transaction;
  private final Map<TableNode, Set<Key>> lockedRows = new HashMap<>();

  LockedRecordFinder(TableRecordMapper form, TableStore.Writes transaction) {
    this.form = form;
    this.transaction = transaction;
  }

  Set<Key> among(Set<Key> records) {
    Set<Key> locked = new LinkedHashSet<>();
    RecordRowsReader.withSizeLimit(form, records.size(), transaction, this::select)
        .read(
            records,
            form::ownKey,
            (record, stored) -> {
              if (stored.rows().rows().entrySet().stream()
                  .anyMatch(row -> isLocked(form.mapping().node(row.getKey()), row.getValue()))) {
                locked.add(record);
              }
            });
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
    }
    return rows;
  }

  private boolean isLocked(TableNode node, Row row) {
    return lockedRows.getOrDefault(node, Set.of()).contains(row.key(form.table(node).key()));
  }
}
