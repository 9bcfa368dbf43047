package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.ledger.QueueTimeComparisons;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Applies the pending changes of each side, in an order that foreign keys accept. */
public final class ChangeApplier {

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MergeRecorder recorder;
  private final BatchWriter writer;
  private final RefusedWriteRetryScheduler retries;
  private final NextBatchPrefetcher prefetcher;
  private final WriteGate gate;
  private final RefusedBatchSplitter splitter;

  /** A group of mappings that depend on each other, in one store. */
  private record DependencyGroup(String store, String name) {}

  private enum BatchKind {
    FIRST_ATTEMPT,
    RETRY,
    /** Records that an {@link AtomicWriteRound} has taken out of its transaction. */
    SEPARATE
  }

  public ChangeApplier(
      Ledger ledger,
      Scheduler scheduler,
      MergeRecorder recorder,
      BatchWriter writer,
      RefusedWriteRetryScheduler retries,
      NextBatchPrefetcher prefetcher,
      WriteGate gate) {
    this.gate = gate;
    this.prefetcher = prefetcher;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.recorder = recorder;
    this.writer = writer;
    this.retries = retries;
    splitter = new RefusedBatchSplitter(ledger, scheduler, writer, retries);
  }

  /**
   * Applies one batch for each side and phase, and returns whether there was any. Upserts go
   * parents first, and deletes go children first. No side overtakes the backlog of a related side
   * that precedes it, or its rows would arrive before their parents. First attempts go before
   * retries, which get one small batch.
   *
   * @param turnBegan a record that has been dirty since before this time is merged before it is
   *     written
   * @param retriesOnly the sides whose first attempts are left to the {@link AtomicChangeApplier}
   */
  public boolean apply(List<MappingSide> sides, Instant turnBegan, Set<MappingSide> retriesOnly) {
    List<MappingSide> parentsFirst =
        sides.stream()
            .filter(
                mappingSide ->
                    !ledger.pendingWrites().isEmpty(mappingSide.id())
                        || ledger
                            .dirtyKeys()
                            .oldestWithoutFanOuts(mappingSide.opposite().id())
                            .isPresent())
            .toList();
    List<MappingSide> childrenFirst = new ArrayList<>(parentsFirst);
    Collections.reverse(childrenFirst);
    Map<DependencyGroup, Instant> horizons = new HashMap<>();
    boolean any = false;
    for (RecordWritePlan.Phase phase : RecordWritePlan.Phase.values()) {
      for (MappingSide mappingSide :
          phase == RecordWritePlan.Phase.UPSERT ? parentsFirst : childrenFirst) {
        DependencyGroup group =
            new DependencyGroup(
                mappingSide.store(), mappingSide.running().plan().dependencyGroup());
        Instant horizon = horizons.getOrDefault(group, QueueTimeComparisons.NEVER);
        List<PendingWriteQueue.Item> firstAttempts =
            retriesOnly.contains(mappingSide)
                ? List.of()
                : ledger
                    .pendingWrites()
                    .due(
                        mappingSide.id(),
                        phase,
                        scheduler.now(),
                        horizon,
                        mappingSide.running().batchSize());
        any |= applyDue(mappingSide, phase, firstAttempts, turnBegan, BatchKind.FIRST_ATTEMPT);
        any |=
            retries.retryBatch(
                mappingSide,
                phase,
                horizon,
                splitter.retrySize(mappingSide),
                due -> applyDue(mappingSide, phase, due, turnBegan, BatchKind.RETRY));
        QueueTimeComparisons.earlier(
                ledger.pendingWrites().oldestUntried(mappingSide.id(), phase),
                ledger.dirtyKeys().oldestWithoutFanOuts(mappingSide.opposite().id()))
            .ifPresent(oldest -> horizons.merge(group, oldest, (a, b) -> a.isBefore(b) ? a : b));
      }
    }
    return any;
  }

  /**
   * Applies some records of one side and phase, regardless of their source transactions. Nothing is
   * prefetched meanwhile, because a merge would take the flow away from its snapshot.
   */
  void applySeparately(
      MappingSide mappingSide, List<PendingWriteQueue.Item> items, Instant turnBegan) {
    for (int done = 0; done < items.size(); ) {
      int end = Math.min(items.size(), done + mappingSide.running().batchSize());
      applyBatch(mappingSide, items.subList(done, end), turnBegan, BatchKind.SEPARATE);
      done = end;
    }
  }

  /** Returns whether any of the records was ready to be tried. */
  private boolean applyDue(
      MappingSide mappingSide,
      RecordWritePlan.Phase phase,
      List<PendingWriteQueue.Item> due,
      Instant turnBegan,
      BatchKind kind) {
    boolean removes = phase != RecordWritePlan.Phase.UPSERT;
    List<PendingWriteQueue.Item> admitted =
        removes && mappingSide.endpoint().movesRows()
            ? gate.admitRemovals(mappingSide, due, retries)
            : due;
    if (!admitted.isEmpty()) {
      applyBatch(
          mappingSide, removes ? withClaimants(mappingSide, admitted) : admitted, turnBegan, kind);
    }
    return !admitted.isEmpty();
  }

  private Collection<PendingWriteQueue.Item> withClaimants(
      MappingSide mappingSide, List<PendingWriteQueue.Item> due) {
    return new MovedRowNewParentFinder(recorder, mappingSide)
        .join(
            due,
            ledger
                .pendingWrites()
                .active(
                    mappingSide.id(),
                    RecordWritePlan.Phase.PRUNE,
                    due.size() + mappingSide.running().batchSize()));
  }

  /** Takes a record out of the queue, until a merge of its written side queues it again. */
  void awaitMerge(MappingSide mappingSide, Key key) {
    if (!mappingSide.sends()) {
      // This side has no change feed to report when an unreadable document has been fixed.
      recorder.markDirty(mappingSide, key);
    }
    ledger.pendingWrites().remove(mappingSide.id(), key);
  }

  private void applyBatch(
      MappingSide mappingSide,
      Collection<PendingWriteQueue.Item> due,
      Instant turnBegan,
      BatchKind kind) {
    long bytesBefore = ledger.records().bytesHandled();
    List<BatchWriter.PendingWrite> ready = new ArrayList<>();
    List<Key> keys = due.stream().map(PendingWriteQueue.Item::key).toList();
    ledger.records().preload(mappingSide.running().id(), keys);
    Set<Key> behind = ledger.dirtyKeys().laggingKeys(mappingSide.id(), keys, turnBegan);
    for (PendingWriteQueue.Item item : due) {
      if (ledger.records().bytesHandled() - bytesBefore > ReadSizeLimiter.BATCH_BYTES) {
        break;
      } else if (behind.contains(item.key())) {
        awaitMerge(mappingSide, item.key());
      } else {
        ready.add(writer.pendingWrite(mappingSide, item));
      }
    }
    long bytes = ledger.records().bytesHandled() - bytesBefore;
    List<BatchWriter.PendingWrite> pendingWrites = gate.admit(mappingSide, ready, retries);
    if (!pendingWrites.isEmpty()) {
      mappingSide.running().adjustToSize(ready.size(), bytes);
      Instant began = scheduler.now();
      Optional<StoreRefusedException> outcome =
          kind == BatchKind.SEPARATE
              ? writer.send(mappingSide, pendingWrites)
              : writer.send(mappingSide, pendingWrites, prefetcher);
      outcome.ifPresentOrElse(
          refusal -> splitter.split(mappingSide, pendingWrites, refusal, began),
          () -> {
            // A live edit that is accepted says nothing about the records that are being
            // retried.
            if (kind == BatchKind.RETRY) {
              splitter.accepted(mappingSide, pendingWrites.size());
            }
            mappingSide
                .running()
                .adjustToDuration(pendingWrites.size(), Duration.between(began, scheduler.now()));
          });
    }
  }
}
