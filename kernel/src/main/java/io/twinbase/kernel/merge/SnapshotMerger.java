package io.twinbase.kernel.merge;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.UndrainedChanges;
import io.twinbase.kernel.capture.UndrainedRecord;
import io.twinbase.kernel.mapping.DocumentExpiryClassifier;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.TargetRecord;
import io.twinbase.records.RecordReadResult;
import io.twinbase.spi.SnapshotCapableStore;
import io.twinbase.spi.StoreRefusedException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Merges all of a flow's dirty records from one snapshot of its source.
 *
 * <p>The snapshot may also see transactions that have not been drained from the change feed. If
 * those have changed none of the dirty records, they can wait, because the dirty records then read
 * exactly as they did before those transactions. Otherwise their records are merged from the same
 * snapshot too.
 */
final class SnapshotMerger {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final ChangeCapture capture;
  private final ChangeMerger merger;
  private final TransactionFlow flow;
  private final Map<MappingSide, List<UnmergedDirtyRecord>> contested = new LinkedHashMap<>();
  private final Map<MappingSide, Map<Key, UndrainedRecord>> undrained = new LinkedHashMap<>();
  private final Set<TargetRecord> mergedUndrained = new HashSet<>();
  private final Set<MappingSide> unreadSides = new LinkedHashSet<>();
  private long bytesBefore;

  enum Outcome {
    MERGED,
    /** The change feed has yet to report much of what the snapshot sees. */
    FEED_BEHIND,
    /** The next snapshot can succeed, once the feed has been drained. */
    NEEDS_DRAIN,
    TOO_LARGE,
    /** A table is locked, or some records cannot be read together. */
    REFUSED
  }

  /** An instance serves one snapshot. */
  SnapshotMerger(
      Ledger ledger,
      Scheduler scheduler,
      ChangeCapture capture,
      ChangeMerger merger,
      TransactionFlow flow) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.capture = capture;
    this.merger = merger;
    this.flow = flow;
  }

  /**
   * Merges the dirty records of some sides, and says whether the flow is now at a snapshot.
   *
   * @param read the sides that the snapshot is to cover, which include all that have dirty keys
   */
  Outcome merge(List<MappingSide> read) {
    boolean wasAtSnapshot = flow.isAtSnapshot();
    flow.leaveSnapshot();
    Outcome outcome = OpenStores.callOn(flow.source(), () -> mergeInSnapshot(read, wasAtSnapshot));
    contested.forEach(merger::finishMerge);
    return outcome;
  }

  /** Returns the sides that have undrained changes, and that the snapshot did not cover. */
  Set<MappingSide> unreadSides() {
    return unreadSides;
  }

  private Outcome mergeInSnapshot(List<MappingSide> read, boolean wasAtSnapshot) {
    SnapshotCapableStore store = (SnapshotCapableStore) read.get(0).endpoint().store();
    List<Dataset> datasets =
        read.stream().flatMap(side -> side.endpoint().watched().stream()).distinct().toList();
    try {
      SnapshotCapableStore.HeldSnapshot snapshot = store.holdSnapshot(datasets);
      try (snapshot) {
        // Until the store was locked, another worker could drain its feed.
        if (flow.covered().stream().anyMatch(side -> !read.contains(side) && hasDirtyKeys(side))) {
          return Outcome.NEEDS_DRAIN;
        }
        UndrainedChanges changes = capture.awaitSnapshot(flow.source()).orElse(null);
        if (changes == null) {
          return Outcome.FEED_BEHIND;
        }
        read.forEach(side -> undrained.put(side, changes.trace(side)));
        flow.sides().stream()
            .filter(side -> !read.contains(side) && flow.keepsWhole(side) && changes.concern(side))
            .forEach(unreadSides::add);
        return mergeAll(changes, wasAtSnapshot);
      }
    } catch (StoreRefusedException refusal) {
      return Outcome.REFUSED;
    }
  }

  private Outcome mergeAll(UndrainedChanges changes, boolean wasAtSnapshot) {
    bytesBefore = ledger.records().bytesHandled();
    mergeDirtyRecords();
    if (!wasAtSnapshot || mayHaveSeen(changes)) {
      if (!unreadSides.isEmpty() || !changes.canBeMergedUndrained() || mayHaveExpiries()) {
        return isTooLarge() ? Outcome.TOO_LARGE : Outcome.NEEDS_DRAIN;
      }
      undrained.keySet().forEach(side -> flow.linkEmbeddedRows(side, changes.toEmbeddedRows(side)));
      undrained.forEach(this::mergeUndrainedRecords);
      mergeDirtyRecords();
    }
    if (isTooLarge()) {
      return Outcome.TOO_LARGE;
    } else if (flow.covered().stream().anyMatch(this::hasDirtyKeys) || flow.hasFallenBack()) {
      return Outcome.NEEDS_DRAIN;
    }
    flow.reachSnapshot();
    return Outcome.MERGED;
  }

  /**
   * Whether the merged records may show a part of the undrained changes. An embedded row's record
   * is not certain, because that row may have moved or gone since its change was traced.
   */
  private boolean mayHaveSeen(UndrainedChanges changes) {
    return changes.continuesTransaction()
        || !mergedUndrained.isEmpty()
        || (flow.covered().stream().anyMatch(side -> !changes.toEmbeddedRows(side).isEmpty())
            && flow.transactions().hasUnmergedRows());
  }

  private boolean hasDirtyKeys(MappingSide side) {
    return ledger.dirtyKeys().oldestWithoutFanOuts(side.id()).isPresent();
  }

  private boolean isTooLarge() {
    return ledger.records().bytesHandled() - bytesBefore > TransactionFlow.MAX_BYTES;
  }

  private boolean mayHaveExpiries() {
    return undrained.entrySet().stream()
        .filter(
            side ->
                side.getValue().values().stream().anyMatch(each -> each.firstDelete().isPresent()))
        .flatMap(side -> side.getKey().running().status().expiry(side.getKey()).stream())
        .anyMatch(DocumentExpiryClassifier::needsToSeeDeletes);
  }

  /** A merge can mark more records dirty, such as those that a cascade has reached. */
  private void mergeDirtyRecords() {
    while (undrained.keySet().stream().anyMatch(this::hasDirtyKeys) && !isTooLarge()) {
      for (MappingSide side : undrained.keySet()) {
        List<DirtyKeys.DirtyKey> taken =
            ledger.dirtyKeys().take(side.id(), side.running().batchSize());
        if (!taken.isEmpty()) {
          mergeTaken(side, taken);
        }
      }
    }
  }

  private void mergeTaken(MappingSide side, List<DirtyKeys.DirtyKey> taken) {
    List<UnmergedDirtyRecord> waiting = contestedOf(side);
    Instant began = scheduler.now();
    Map<Key, RecordReadResult> results;
    try {
      results = side.endpoint().read(taken.stream().map(DirtyKeys.DirtyKey::key).toList());
    } catch (StoreRefusedException refusal) {
      taken.forEach(dirtyKey -> ledger.dirtyKeys().add(side.id(), dirtyKey));
      throw refusal;
    }
    List<DirtyKeys.DirtyKey> dirtyKeys =
        taken.stream().map(dirtyKey -> withUndrainedDelete(side, dirtyKey, results)).toList();
    waiting.addAll(merger.mergeReads(side, dirtyKeys, results, began));
  }

  private List<UnmergedDirtyRecord> contestedOf(MappingSide side) {
    return contested.computeIfAbsent(side, unused -> new ArrayList<>());
  }

  /** Notes a record that has undrained changes as merged, and explains the record's absence. */
  private DirtyKeys.DirtyKey withUndrainedDelete(
      MappingSide side, DirtyKeys.DirtyKey dirtyKey, Map<Key, RecordReadResult> results) {
    UndrainedRecord changes = requireNonNull(undrained.get(side)).get(dirtyKey.key());
    if (changes == null) {
      return dirtyKey;
    }
    mergedUndrained.add(side.opposite().target(dirtyKey.key()));
    return results.get(dirtyKey.key()) instanceof RecordReadResult.Found found
            && !found.content().exists()
        ? changes.firstDelete().map(dirtyKey::and).orElse(dirtyKey)
        : dirtyKey;
  }

  private void mergeUndrainedRecords(MappingSide side, Map<Key, UndrainedRecord> records) {
    records.forEach(
        (key, changes) -> changes.transactions().forEach(name -> flow.link(side, key, name)));
    List<Key> keys =
        records.keySet().stream()
            .filter(key -> !mergedUndrained.contains(side.opposite().target(key)))
            .toList();
    for (int done = 0; done < keys.size() && !isTooLarge(); ) {
      List<Key> batch =
          keys.subList(done, Math.min(keys.size(), done + side.running().batchSize()));
      Instant began = scheduler.now();
      Map<Key, RecordReadResult> results = side.endpoint().read(batch);
      Map<Key, RecordState> states = ledger.records().getAll(side.running().id(), batch);
      List<DirtyKeys.DirtyKey> dirtyKeys = new ArrayList<>();
      for (Key key : batch) {
        boolean differs =
            results.get(key) instanceof RecordReadResult.Found found
                && !requireNonNull(states.get(key)).lastRead(side.side()).sameAs(found.content());
        dirtyKeys.add(
            differs
                ? withUndrainedDelete(side, requireNonNull(records.get(key)).firstChange(), results)
                : new DirtyKeys.DirtyKey(key, began));
      }
      contestedOf(side).addAll(merger.mergeReads(side, dirtyKeys, results, began));
      done += batch.size();
    }
  }
}
