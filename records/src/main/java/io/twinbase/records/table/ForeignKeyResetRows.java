package io.twinbase.records.table;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Row;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DeletedRecord.CascadedRow;
import io.twinbase.ledger.RowDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows whose foreign keys a delete has set to NULL or to their defaults, as they are after the
 * delete. Their tables may have no change feed, so only their values can show later that they are
 * still the same rows. Either all values must match, or those of another unique index.
 */
record ForeignKeyResetRows(
    Map<String, Table> tables, Map<BackReferences.BackReference, Row> stored) {

  static ForeignKeyResetRows read(
      TableCatalog catalog, PreDeleteRowReader reader, List<CascadedRow> cascaded) {
    ForeignKeyResetRows reset = new ForeignKeyResetRows(new HashMap<>(), new HashMap<>());
    cascaded.stream()
        .filter(row -> row.reset() && !row.reference().row().parts().isEmpty())
        .collect(
            Collectors.groupingBy(
                row -> row.reference().table(),
                TreeMap::new,
                Collectors.mapping(row -> row.reference().row(), Collectors.toList())))
        .forEach(
            (name, keys) -> {
              Table table = catalog.describe(name).orElseThrow();
              reset.tables.put(name, table);
              for (Row row : reader.read(table, table.key(), keys)) {
                reset.stored.put(
                    new BackReferences.BackReference(name, row.key(table.key()), false), row);
              }
            });
    return reset;
  }

  /** Adds what {@link #isUnchanged} needs to a row that was reset. */
  CascadedRow describe(CascadedRow row) {
    Table table = tables.get(row.reference().table());
    Row now = stored.get(row.reference());
    if (!row.reset() || table == null || now == null) {
      return row;
    }
    List<String> all =
        now.header().names().stream().filter(name -> !mayBeReset(table, name)).toList();
    Stream<List<String>> unique =
        table.unique().stream()
            .filter(index -> !index.containsAll(table.key()) && all.containsAll(index))
            .filter(index -> !now.key(index).hasNull());
    return row.resetTo(
        now, Stream.concat(Stream.of(all), unique).map(some -> RowDigest.of(now, some)).toList());
  }

  /** The delete or the restore of another parent changes such a column. */
  private static boolean mayBeReset(Table table, String column) {
    return table.foreignKeys().stream()
        .anyMatch(
            key -> key.onDelete() == ForeignKey.Action.RESET && key.columns().contains(column));
  }

  /** Whether a table's row is still the one that was reset, and has no other parent. */
  static boolean isUnchanged(CascadedRow reset, @Nullable Row now) {
    return now != null
        && now.only(reset.values()::has).equals(reset.afterReset())
        && reset.digests().stream().anyMatch(digest -> digest.matches(now));
  }
}
