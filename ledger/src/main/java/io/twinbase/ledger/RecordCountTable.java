package io.twinbase.ledger;

import io.twinbase.core.reconcile.RecordState;
import java.util.HashMap;
import java.util.Map;

/** Keeps a running count of each mapping's records, because counting them would take seconds. */
public final class RecordCountTable {
  private final LedgerConnection db;
  private final Map<Integer, Long> unsaved = new HashMap<>();

  RecordCountTable(LedgerConnection db) {
    this.db = db;
  }

  /** Adjusts the count when one record state replaces another. */
  public void update(int mapping, RecordState before, RecordState after) {
    if (before.isGoneEverywhere() != after.isGoneEverywhere()) {
      unsaved.merge(mapping, before.isGoneEverywhere() ? 1L : -1L, Long::sum);
    }
  }

  public long of(int mapping) {
    return db.count("SELECT records FROM tallies WHERE mapping = ?", mapping)
        + unsaved.getOrDefault(mapping, 0L);
  }

  void save() {
    unsaved.forEach(
        (mapping, more) ->
            db.update(
                "INSERT INTO tallies VALUES (?1, ?2) ON CONFLICT (mapping) DO UPDATE SET records ="
                    + " tallies.records + ?2",
                mapping,
                more));
    unsaved.clear();
  }

  void forget(int mapping) {
    unsaved.remove(mapping);
    db.update("DELETE FROM tallies WHERE mapping = ?", mapping);
  }
}
