package io.twinbase.ledger;

import java.util.BitSet;

/**
 * Remembers which mapping sides have no rows in a table, so that queries for those sides can be
 * skipped.
 */
final class LedgerTableEmptinessCache {
  private final LedgerConnection db;
  private final String table;
  private final BitSet occupied = new BitSet();
  private final BitSet checked = new BitSet();
  private boolean loaded;

  LedgerTableEmptinessCache(LedgerConnection db, String table) {
    this.db = db;
    this.table = table;
  }

  boolean mayHave(int sideId) {
    if (!db.hasStableView()) {
      return true;
    }
    if (!loaded) {
      for (int next = firstFrom(0); next >= 0; next = firstFrom(next + 1)) {
        added(next);
      }
      loaded = true;
    }
    if (occupied.get(sideId) && !checked.get(sideId)) {
      occupied.set(sideId, firstFrom(sideId) == sideId);
      checked.set(sideId);
    }
    return occupied.get(sideId);
  }

  private int firstFrom(int sideId) {
    return db.number("SELECT min(lane) FROM " + table + " WHERE lane >= ?", sideId)
        .orElse(-1L)
        .intValue();
  }

  void added(int sideId) {
    occupied.set(sideId);
    checked.set(sideId);
  }

  /** Makes the next lookup check again whether a side that had rows still has any. */
  void invalidate() {
    checked.clear();
  }
}
