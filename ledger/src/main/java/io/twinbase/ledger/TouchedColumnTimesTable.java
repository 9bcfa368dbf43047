package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Stores the {@link TouchedColumnTimes} of each dirty key in the {@link DirtyKeyTable} that has
 * one.
 */
final class TouchedColumnTimesTable {
  private final LedgerConnection db;
  private final LedgerTableEmptinessCache emptiness;

  TouchedColumnTimesTable(LedgerConnection db) {
    this.db = db;
    emptiness = new LedgerTableEmptinessCache(db, "mark_histories");
  }

  boolean mayHave(int sideId) {
    return emptiness.mayHave(sideId);
  }

  void invalidateEmptinessCache() {
    emptiness.invalidate();
  }

  /** Replaces the stored history of each dirty key that has a history. */
  void put(int sideId, List<DirtyKeys.DirtyKey> dirtyKeys) {
    List<List<Object>> rows =
        dirtyKeys.stream()
            .filter(dirtyKey -> !dirtyKey.history().isEmpty())
            .map(
                dirtyKey ->
                    List.<Object>of(
                        dirtyKey.key(),
                        LedgerEncoder.writeChecksummed(
                            ColumnListDictionary.NONE, dirtyKey.history()::write)))
            .toList();
    if (!rows.isEmpty()) {
      emptiness.added(sideId);
      db.updateRows(
          LedgerConnection.upsert("mark_histories", "lane, key", "history", "%s"), sideId, rows);
    }
  }

  /**
   * Attaches their stored histories to dirty keys that were read from the {@link DirtyKeyTable}.
   */
  List<DirtyKeys.DirtyKey> join(int sideId, List<DirtyKeys.DirtyKey> dirtyKeys) {
    return join(
        "SELECT key, history FROM mark_histories WHERE lane = ? AND key IN (%s)",
        sideId, dirtyKeys);
  }

  /** Like {@link #join}, but also deletes the stored histories. */
  List<DirtyKeys.DirtyKey> joinAndRemove(int sideId, List<DirtyKeys.DirtyKey> dirtyKeys) {
    return join(
        "DELETE FROM mark_histories WHERE lane = ? AND key IN (%s) RETURNING key, history",
        sideId, dirtyKeys);
  }

  private List<DirtyKeys.DirtyKey> join(
      String sql, int sideId, List<DirtyKeys.DirtyKey> dirtyKeys) {
    if (dirtyKeys.isEmpty() || !mayHave(sideId)) {
      return dirtyKeys;
    }
    Map<Key, TouchedColumnTimes> histories = new HashMap<>();
    db.queryAmong(
            sql,
            sideId,
            dirtyKeys.stream().map(DirtyKeys.DirtyKey::key).toList(),
            row ->
                Map.entry(
                    db.key(row, 1),
                    LedgerDecoder.readChecksummed(
                        row.getBytes(2), ColumnListDictionary.NONE, TouchedColumnTimes::read)))
        .forEach(found -> histories.put(found.getKey(), found.getValue()));
    return dirtyKeys.stream()
        .map(
            dirtyKey ->
                dirtyKey.withHistory(
                    histories.getOrDefault(dirtyKey.key(), TouchedColumnTimes.NONE)))
        .toList();
  }

  void forget(int sideId) {
    db.update("DELETE FROM mark_histories WHERE lane = ?", sideId);
  }
}
