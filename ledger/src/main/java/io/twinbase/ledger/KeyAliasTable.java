package io.twinbase.ledger;

import io.twinbase.core.mapping.DocumentIdScheme;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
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
  // The aliases that a read-only ledger has made, or that a store's open transaction has made.
  private final Map<Key, Key> unsavedRows = new HashMap<>();
  private final Map<Key, Key> unsavedRecords = new HashMap<>();
  private final KeyAliasCache rowByRecord;
  private final KeyAliasCache recordByRow;
  private boolean mayHaveAliases;

  KeyAliasTable(LedgerConnection db, String scope) {
    rowByRecord = new KeyAliasCache(db, scope, "record", "row");
    recordByRow = new KeyAliasCache(db, scope, "row", "record");
    this.db = db;
    this.scope = scope;
    mayHaveAliases =
        !db.isWriter() || db.count("SELECT 1 FROM aliases WHERE scope = ? LIMIT 1", scope) > 0;
  }

  static String scopeOf(Mapping mapping) {
    DocumentIdScheme ids = mapping.ids();
    return scopePrefix(
            mapping.store(mapping.columnSide()),
            mapping.root().table().name(),
            mapping.store(mapping.columnSide().other()))
        + String.join(
            "\n",
            mapping.documents().name(),
            String.join(",", mapping.root().keyNames()),
            String.valueOf(ids.format()),
            ids.column() == null ? "" : ids.column().recordName(),
            ids.describeConstants());
  }

  /** Returns the scopes between a table and every collection of a store. */
  static List<String> scopesOf(LedgerConnection db, Place table, String documents) {
    String prefix = scopePrefix(table.store(), table.dataset(), documents);
    UnaryOperator<String> next =
        last ->
            db.one(
                    "SELECT scope FROM aliases WHERE scope > ? ORDER BY scope LIMIT 1",
                    row -> row.getString(1),
                    last)
                .orElse("");
    return Stream.iterate(next.apply(prefix), scope -> scope.startsWith(prefix), next).toList();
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

  public synchronized void clear() {
    db.update("DELETE FROM aliases WHERE scope = ?", scope);
    rowByRecord.clear();
    recordByRow.clear();
  }

  public synchronized Optional<Key> row(Key record) {
    Optional<Key> row = find(unsavedRows, rowByRecord, record);
    return unsavedRecords.isEmpty()
        ? row
        : row.filter(key -> unsavedRecords.getOrDefault(key, record).equals(record));
  }

  public synchronized Optional<Key> record(Key row) {
    return find(unsavedRecords, recordByRow, row);
  }

  private Optional<Key> find(Map<Key, Key> unsaved, KeyAliasCache stored, Key key) {
    if (!mayHaveAliases) {
      return Optional.empty();
    }
    return unsaved.containsKey(key) ? Optional.of(unsaved.get(key)) : stored.get(key);
  }

  /** Fetches the aliases of some records with a few queries, for the lookups that follow. */
  public synchronized void preloadRecords(Supplier<Collection<Key>> keys) {
    if (mayHaveAliases) {
      rowByRecord.preload(keys.get());
    }
  }

  /** Like {@link #preloadRecords}, by the keys of rows. */
  public synchronized void preloadRows(Supplier<Collection<Key>> keys) {
    if (mayHaveAliases) {
      recordByRow.preload(keys.get());
    }
  }

  /** Stores an alias, replacing any alias that the record or the row had. */
  public synchronized void put(Key record, Key row) {
    if (db.isWriter()) {
      record(row).ifPresent(this::remove);
      row(record).ifPresent(former -> recordByRow.put(former, Optional.empty()));
      db.update(
          LedgerConnection.upsert("aliases", "scope, record", "row", "(?, ?, ?)"),
          scope,
          record,
          row);
      rowByRecord.put(record, Optional.of(row));
      recordByRow.put(row, Optional.of(record));
      mayHaveAliases = true;
    } else {
      putUnsaved(record, row);
    }
  }

  /** Like {@link #put}, for an alias that is only kept in memory. */
  public synchronized void putUnsaved(Key record, Key row) {
    unsavedRows.put(record, row);
    unsavedRecords.put(row, record);
    mayHaveAliases = true;
  }

  public synchronized void forgetUnsaved() {
    unsavedRows.clear();
    unsavedRecords.clear();
  }

  public synchronized void remove(Key record) {
    row(record)
        .ifPresent(
            row -> {
              db.update("DELETE FROM aliases WHERE scope = ? AND record = ?", scope, record);
              rowByRecord.put(record, Optional.empty());
              recordByRow.put(row, Optional.empty());
            });
  }
}
