package io.twinbase.ledger;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Holds the part of the {@link PendingWriteQueue} that is in memory: the few batches that are about
 * to be written. The ledger has a copy of the buffer in bundles, and a commit writes only the
 * bundles that have changed.
 */
final class PendingWriteBuffer {
  private final BundledQueueTable<Waiting> copy;
  private final Map<Integer, SideBuffer> sides = new HashMap<>();
  private final BitSet changed = new BitSet();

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

  /** The records of one side, and the stored bundles that hold them. */
  private static final class SideBuffer {
    final Map<Key, Waiting> waiting = new LinkedHashMap<>();
    final List<Waiting> unsaved = new ArrayList<>();
    final List<BundledQueueTable.Bundle<Waiting>> bundles = new ArrayList<>();

    @SuppressWarnings("ReferenceEquality") // Each change to a record makes a new object.
    boolean isCurrent(Waiting version) {
      return waiting.get(version.key()) == version;
    }
  }

  private SideBuffer side(int sideId) {
    SideBuffer side = sides.get(sideId);
    if (side == null) {
      side = new SideBuffer();
      side.bundles.addAll(copy.bundles(sideId));
      for (BundledQueueTable.Bundle<Waiting> bundle : side.bundles) {
        for (Waiting each : bundle.items()) {
          side.waiting.put(each.key(), each);
        }
      }
      sides.put(sideId, side);
    }
    return side;
  }

  Collection<Waiting> of(int sideId) {
    return side(sideId).waiting.values();
  }

  void add(int sideId, Waiting waiting) {
    SideBuffer side = side(sideId);
    side.unsaved.add(side.waiting.merge(waiting.key(), waiting, Waiting::and));
    changed.set(sideId);
  }

  Optional<Waiting> remove(int sideId, Key key) {
    Waiting removed = side(sideId).waiting.remove(key);
    if (removed != null) {
      changed.set(sideId);
    }
    return Optional.ofNullable(removed);
  }

  List<Waiting> removeAll(int sideId) {
    List<Waiting> all = List.copyOf(of(sideId));
    side(sideId).waiting.clear();
    changed.set(sideId);
    return all;
  }

  void save() {
    changed.stream().forEach(this::save);
    changed.clear();
  }

  /** The records that are left of a changed bundle go into the new ones. */
  private void save(int sideId) {
    SideBuffer side = side(sideId);
    List<Waiting> toStore = new ArrayList<>();
    for (Iterator<BundledQueueTable.Bundle<Waiting>> stored = side.bundles.iterator();
        stored.hasNext(); ) {
      BundledQueueTable.Bundle<Waiting> bundle = stored.next();
      List<Waiting> left = bundle.items().stream().filter(side::isCurrent).toList();
      if (left.size() < bundle.items().size()) {
        copy.remove(bundle);
        stored.remove();
        toStore.addAll(left);
      }
    }
    side.unsaved.stream().filter(side::isCurrent).forEach(toStore::add);
    side.unsaved.clear();
    side.bundles.addAll(copy.add(sideId, toStore));
  }
}
