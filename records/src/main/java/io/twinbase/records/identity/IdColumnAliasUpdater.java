package io.twinbase.records.identity;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.TableStore;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Keeps a mapping's aliases consistent with the column that holds its documents' ids. */
public record IdColumnAliasUpdater(RowKeyDocumentIdTranslator keyResolver, Column column) {
  public static Optional<IdColumnAliasUpdater> of(RowKeyDocumentIdTranslator keyResolver) {
    return Optional.ofNullable(keyResolver.mapping.ids().column())
        .map(column -> new IdColumnAliasUpdater(keyResolver, column));
  }

  private Table table() {
    return keyResolver.mapping.root().table().withOnlyColumns(List.of(column.name()));
  }

  /** What the column holds for a record. */
  public Value valueFor(Key record) {
    Value id = record.parts().get(0);
    return column.type().holds(id) ? column.fit(id) : new Value.Text(keyResolver.idAsText(record));
  }

  /**
   * Assigns each of the given rows to the record that its id column names. If two rows name the
   * same record, the first keeps it.
   */
  public void updateAliasesFromRows(TableStore.Reader rows, Collection<Key> keys) {
    for (Row row : rows.select(table(), table().key(), keys)) {
      Key key = row.key(table().key());
      Value id = row.get(column.name());
      if (id != NULL
          && !valueFor(keyResolver.recordKey(key)).equals(id)
          && !isHeld(rows, Key.of(id))) {
        keyResolver.assignRowKey(Key.of(id), key);
      }
    }
  }

  private boolean isHeld(TableStore.Reader rows, Key record) {
    return rows
        .select(table(), table().key(), keyResolver.aliases().row(record).stream().toList())
        .stream()
        .anyMatch(row -> row.get(column.name()).equals(valueFor(record)));
  }

  /** Finds the rows of some records. */
  public void findRowsOf(TableStore.Reader rows, Collection<Key> records) {
    updateAliasesFromRows(
        rows, records.stream().flatMap(record -> keyResolver.rowKey(record).stream()).toList());
    Map<Key, Key> rowless = new LinkedHashMap<>();
    records.stream()
        .filter(
            record ->
                keyResolver.aliases().row(record).isEmpty()
                    && keyResolver
                        .state(record)
                        .lastRead(keyResolver.mapping.columnSide())
                        .rows()
                        .isEmpty())
        .forEach(record -> rowless.putIfAbsent(Key.of(valueFor(record)), record));
    for (Row row : rows.select(table(), List.of(column.name()), rowless.keySet())) {
      Key key = row.key(table().key());
      Key record = rowless.remove(row.key(List.of(column.name())));
      if (record != null
          && keyResolver.aliases().record(key).isEmpty()
          && !keyResolver.derivedId(key).equals(record)) {
        keyResolver.assignRowKey(record, key);
      }
    }
  }
}
