package io.twinbase.ledger;

import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The documents of one collection whose ids are not made from their rows' keys, and those keys.
 * They belong to the table and the collection, so they outlast a mapping that is renamed or
 * removed.
 */
public final class KeyAliasTable {
  private final LedgerConnection db;
  private final String scope;
  // A ledger that is only looked at keeps here what it finds out.
  private final Map<Key, Key> rowsAside = new HashMap<>();
  private final Map<Key, Key> recordsAside = new HashMap<>();
  private volatile boolean any;

  private KeyAliasTable(LedgerConnection db, String scope) {
    this.db = db;
    this.scope = scope;
    any = !db.isWriter() || db.count("SELECT 1 FROM aliases WHERE scope = ? LIMIT 1", scope) > 0;
  }

  static KeyAliasTable of(LedgerConnection db, Mapping mapping) {
    DocumentIdScheme ids = mapping.ids();
    return new KeyAliasTable(
        db,
        stem(
                mapping.store(mapping.columnSide()),
                mapping.root().table().name(),
                mapping.store(mapping.columnSide().other()))
            + String.join(
                "\n",
                mapping.documents().name(),
                String.join(",", mapping.root().keyNames()),
                String.valueOf(ids.format()),
                ids.column() == null ? "" : ids.column().recordName(),
                ids.describeConstants()));
  }

  /** All that tie a table to any collection of a store. */
  static List<KeyAliasTable> of(LedgerConnection db, Place table, String documents) {
    String stem = stem(table.store(), table.dataset(), documents);
    UnaryOperator<String> next =
        last ->
            db.one(
                    "SELECT scope FROM aliases WHERE scope > ? ORDER BY scope LIMIT 1",
                    row -> row.getString(1),
                    last)
                .orElse("");
    return Stream.iterate(next.apply(stem), scope -> scope.startsWith(stem), next)
        .map(scope -> new KeyAliasTable(db, scope))
        .toList();
  }

  private static String stem(String store, String table, String documents) {
    return store + "\n" + table + "\n" + documents + "\n";
  }

  /** Other partitions would not learn of a new one in time. */
  public boolean isInSplitLedger() {
    return db.isSplit();
  }

  /** Whether the ledger is only looked at, so that a new alias would stay in memory. */
  public boolean isReadOnly() {
    return !db.isWriter();
  }

  public boolean isEmpty() {
    return db.number("SELECT 1 FROM aliases WHERE scope = ? LIMIT 1", scope).isEmpty();
  }

  public void clear() {
    db.update("DELETE FROM aliases WHERE scope = ?", scope);
  }

  public Optional<Key> row(Key record) {
    return find(rowsAside, "SELECT row FROM aliases WHERE scope = ? AND record = ?", record);
  }

  public Optional<Key> record(Key row) {
    return find(recordsAside, "SELECT record FROM aliases WHERE scope = ? AND row = ?", row);
  }

  private Optional<Key> find(Map<Key, Key> aside, String select, Key key) {
    return any
        ? Optional.ofNullable(aside.get(key))
            .or(() -> db.one(select, row -> db.key(row, 1), scope, key))
        : Optional.empty();
  }

  /** Takes the place of any alias that the record or the row had. */
  public void put(Key record, Key row) {
    any = true;
    if (db.isWriter()) {
      db.update("DELETE FROM aliases WHERE scope = ? AND row = ?", scope, row);
      db.update(
          LedgerConnection.upsert("aliases", "scope, record", "row", "(?, ?, ?)"),
          scope,
          record,
          row);
    } else {
      rowsAside.put(record, row);
      recordsAside.put(row, record);
    }
  }

  public void remove(Key record) {
    if (any) {
      db.update("DELETE FROM aliases WHERE scope = ? AND record = ?", scope, record);
    }
  }
}
