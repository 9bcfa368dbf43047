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
 * Maps document ids to row keys for one collection, where an id cannot be derived from the key. The
 * aliases belong to the table and the collection, so they outlast a mapping that is renamed or
 * removed.
 */
public final class KeyAliasTable {
  private final LedgerConnection db;
  private final String scope;
  // A read-only ledger keeps new aliases in these maps.
  private final Map<Key, Key> unsavedRows = new HashMap<>();
  private final Map<Key, Key> unsavedRecords = new HashMap<>();
  private volatile boolean mayHaveAliases;

  private KeyAliasTable(LedgerConnection db, String scope) {
    this.db = db;
    this.scope = scope;
    mayHaveAliases =
        !db.isWriter() || db.count("SELECT 1 FROM aliases WHERE scope = ? LIMIT 1", scope) > 0;
  }

  static KeyAliasTable of(LedgerConnection db, Mapping mapping) {
    DocumentIdScheme ids = mapping.ids();
    return new KeyAliasTable(
        db,
        scopePrefix(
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

  /** Returns the alias tables between a table and every collection of a store. */
  static List<KeyAliasTable> of(LedgerConnection db, Place table, String documents) {
    String prefix = scopePrefix(table.store(), table.dataset(), documents);
    UnaryOperator<String> next =
        last ->
            db.one(
                    "SELECT scope FROM aliases WHERE scope > ? ORDER BY scope LIMIT 1",
                    row -> row.getString(1),
                    last)
                .orElse("");
    return Stream.iterate(next.apply(prefix), scope -> scope.startsWith(prefix), next)
        .map(scope -> new KeyAliasTable(db, scope))
        .toList();
  }

  private static String scopePrefix(String store, String table, String documents) {
    return store + "\n" + table + "\n" + documents + "\n";
  }

  /**
   * Whether the ledger is split, in which case other partitions would not learn of a new alias in
   * time.
   */
  public boolean isInSplitLedger() {
    return db.isSplit();
  }

  /** Whether the ledger is read-only, so that a new alias would stay in memory. */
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
    return find(unsavedRows, "SELECT row FROM aliases WHERE scope = ? AND record = ?", record);
  }

  public Optional<Key> record(Key row) {
    return find(unsavedRecords, "SELECT record FROM aliases WHERE scope = ? AND row = ?", row);
  }

  private Optional<Key> find(Map<Key, Key> unsaved, String select, Key key) {
    return mayHaveAliases
        ? Optional.ofNullable(unsaved.get(key))
            .or(() -> db.one(select, row -> db.key(row, 1), scope, key))
        : Optional.empty();
  }

  /** Stores an alias, replacing any alias that the record or the row had. */
  public void put(Key record, Key row) {
    mayHaveAliases = true;
    if (db.isWriter()) {
      db.update("DELETE FROM aliases WHERE scope = ? AND row = ?", scope, row);
      db.update(
          LedgerConnection.upsert("aliases", "scope, record", "row", "(?, ?, ?)"),
          scope,
          record,
          row);
    } else {
      unsavedRows.put(record, row);
      unsavedRecords.put(row, record);
    }
  }

  public void remove(Key record) {
    if (mayHaveAliases) {
      db.update("DELETE FROM aliases WHERE scope = ? AND record = ?", scope, record);
    }
  }
}
