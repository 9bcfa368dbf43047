package io.twinbase.ledger;

import io.twinbase.ledger.DirtyKeys.DirtyKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
  private final Map<Integer, List<DirtyKey>> unsaved = new TreeMap<>();
  private final Set<Integer> savedSides = new HashSet<>();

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
    unsaved.computeIfAbsent(sideId, unused -> new ArrayList<>()).addAll(dirtyKeys);
  }

  void save() {
    unsaved.forEach(
        (sideId, dirtyKeys) -> {
          backlog.add(OFFSET + sideId, dirtyKeys);
          savedSides.add(sideId);
        });
    unsaved.clear();
  }

  void finish(int sideId) {
    unsaved.remove(sideId);
    if (savedSides.remove(sideId)) {
      backlog.forget(OFFSET + sideId);
    }
  }

  Optional<Instant> oldest(int sideId) {
    return WaitTimes.earlier(
        backlog.oldest(OFFSET + sideId),
        unsaved.getOrDefault(sideId, List.of()).stream()
            .map(DirtyKey::since)
            .min(Comparator.naturalOrder()));
  }

  long countStored(int sideId) {
    return backlog.count(OFFSET + sideId);
  }
}
