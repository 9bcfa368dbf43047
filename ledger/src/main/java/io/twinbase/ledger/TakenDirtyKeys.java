package io.twinbase.ledger;

import io.twinbase.ledger.DirtyKeys.DirtyKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * The dirty keys whose records a worker is reading. Another worker may commit the ledger during
 * that read, so a commit stores these keys, and the next start finds them dirty again.
 *
 * <p>They are stored in the backlog's table, under their side's id plus an offset.
 */
final class TakenDirtyKeys {
  private static final int OFFSET = 1 << 20;

  private final LedgerConnection db;
  private final BundledQueueTable<DirtyKey> backlog;
  private final Map<Integer, List<DirtyKey>> taken = new TreeMap<>();
  private final Map<Integer, Integer> savedCounts = new HashMap<>();

  TakenDirtyKeys(LedgerConnection db, BundledQueueTable<DirtyKey> backlog) {
    this.db = db;
    this.backlog = backlog;
  }

  /** Hands back the keys that were being read when the last session ended. */
  void recover(BiConsumer<Integer, DirtyKey> dirtyAgain) {
    if (db.isWriter()) {
      for (int stored :
          db.query(
              "SELECT DISTINCT lane FROM backlog WHERE lane >= " + OFFSET, row -> row.getInt(1))) {
        backlog.all(stored).forEach(dirtyKey -> dirtyAgain.accept(stored - OFFSET, dirtyKey));
        backlog.forget(stored);
      }
    }
  }

  void add(int sideId, List<DirtyKey> dirtyKeys) {
    taken.computeIfAbsent(sideId, unused -> new ArrayList<>()).addAll(dirtyKeys);
  }

  List<DirtyKey> of(int sideId) {
    return taken.getOrDefault(sideId, List.of());
  }

  void save() {
    taken.forEach(
        (sideId, dirtyKeys) -> {
          backlog.add(
              OFFSET + sideId,
              dirtyKeys.subList(savedCounts.getOrDefault(sideId, 0), dirtyKeys.size()));
          savedCounts.put(sideId, dirtyKeys.size());
        });
  }

  void finish(int sideId) {
    taken.remove(sideId);
    if (savedCounts.remove(sideId) != null) {
      backlog.forget(OFFSET + sideId);
    }
  }

  long countStored(int sideId) {
    return backlog.count(OFFSET + sideId);
  }
}
