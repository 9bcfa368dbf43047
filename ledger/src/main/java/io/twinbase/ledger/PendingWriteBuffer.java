package io.twinbase.ledger;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Holds the part of the {@link PendingWriteQueue} that is in memory: the few batches that are about
 * to be written. Each commit stores a copy of the buffer.
 */
final class PendingWriteBuffer {
  private final BundledQueueTable<Waiting> copy;
  private final Map<Integer, Map<Key, Waiting>> sides = new HashMap<>();
  private final Set<Integer> changed = new TreeSet<>();

  record Waiting(Key key, RecordWritePlan.Phase phase, Instant since, Instant due) {
    Waiting and(Waiting later) {
      return new Waiting(
          key,
          later.phase,
          since.isBefore(later.since) ? since : later.since,
          phase == later.phase && due.isBefore(later.due) ? due : later.due);
    }
  }

  PendingWriteBuffer(LedgerConnection db) {
    copy =
        new BundledQueueTable<>(
            db,
            "untried",
            new BundledQueueTable.ItemCodec<>(
                Waiting::since,
                (out, waiting) -> {
                  out.key(waiting.key());
                  out.constant(waiting.phase());
                  out.instant(waiting.since());
                  out.instant(waiting.due());
                },
                in ->
                    new Waiting(
                        in.key(),
                        in.constant(RecordWritePlan.Phase.values()),
                        in.instant(),
                        in.instant())));
  }

  private Map<Key, Waiting> waitingOn(int sideId) {
    Map<Key, Waiting> waiting = sides.get(sideId);
    if (waiting == null) {
      waiting = new LinkedHashMap<>();
      for (Waiting each : copy.all(sideId)) {
        waiting.put(each.key(), each);
      }
      sides.put(sideId, waiting);
    }
    return waiting;
  }

  Collection<Waiting> of(int sideId) {
    return waitingOn(sideId).values();
  }

  void add(int sideId, Waiting waiting) {
    waitingOn(sideId).merge(waiting.key(), waiting, Waiting::and);
    changed.add(sideId);
  }

  Optional<Waiting> remove(int sideId, Key key) {
    Waiting removed = waitingOn(sideId).remove(key);
    if (removed != null) {
      changed.add(sideId);
    }
    return Optional.ofNullable(removed);
  }

  List<Waiting> removeAll(int sideId) {
    List<Waiting> all = List.copyOf(of(sideId));
    sides.put(sideId, new LinkedHashMap<>());
    changed.add(sideId);
    return all;
  }

  void save() {
    for (int sideId : changed) {
      copy.forget(sideId);
      copy.add(sideId, List.copyOf(of(sideId)));
    }
    changed.clear();
  }
}
