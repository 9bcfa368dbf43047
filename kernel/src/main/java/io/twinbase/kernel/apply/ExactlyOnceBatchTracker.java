package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.reconcile.MergedStateAndConflicts;
import io.twinbase.core.reconcile.OldMappingWriteRecovery;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.reconcile.TrashedRowRestorer;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.FeedAndReceiptListener;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.MappingStatus;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.merge.MergeListener;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.merge.MovedRowTracker;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.CheckpointTable;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.ReceiptBatchDescription;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Matches the stores' receipts with the ledger, so that each batch is applied exactly once. The
 * ledger records a batch's number before the batch is sent, and the states of its records do not
 * change until the batch is finalized. After a crash, the receipt is therefore enough to finalize
 * the batch.
 */
public final class ExactlyOnceBatchTracker implements MergeListener {
  private static final Duration RECEIPT_ADVANCE_INTERVAL = Duration.ofSeconds(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MergeRecorder recorder;
  private final MovedRowTracker movedRows;
  private final SyncMetrics metrics;
  private final List<FeedAndReceiptListener> participants;
  private final Predicate<String> keepsReceipts;
  private final Map<String, MappingSide> staleReceipts = new LinkedHashMap<>();
  private final Map<String, Long> receiptsAheadOfLedger = new LinkedHashMap<>();
  private final Set<String> storesThatOutliveLedger = new HashSet<>();
  private final Map<MappingSide, Map<BackReferences.BackReference, Key>> deferredMoves =
      new LinkedHashMap<>();
  private final Set<String> storesWithBatch = new HashSet<>();
  private final Map<String, Instant> nextAdvance = new HashMap<>();
  private long lastBatchWithoutReceipt;

  /**
   * The predicate {@code keepsReceipts} tells which stores keep receipts. In any other store, a
   * write in doubt is found by reading the record, like an edit.
   */
  public ExactlyOnceBatchTracker(
      Ledger ledger,
      Scheduler scheduler,
      MergeRecorder recorder,
      MovedRowTracker movedRows,
      SyncMetrics metrics,
      List<FeedAndReceiptListener> participants,
      Predicate<String> keepsReceipts) {
    this.participants = participants;
    this.metrics = metrics;
    this.keepsReceipts = keepsReceipts;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.recorder = recorder;
    this.movedRows = movedRows;
  }

  /**
   * Fences a store, and finalizes the batch that was in doubt. This must run before any record is
   * merged.
   */
  public void recover(String name, Store store, MappingRegistry registry) {
    BatchReceipt receipt = store.fence();
    if (store.policy().outlivesLedger()) {
      storesThatOutliveLedger.add(name);
    }
    if (!keepsReceipts.test(name)) {
      ledger.checkpoints().forgetBatches(name);
      ledger.trash().confirm(name);
      return;
    }
    CheckpointTable.BatchProgress known =
        ledger
            .checkpoints()
            .batches(name)
            .orElse(new CheckpointTable.BatchProgress(receipt.batch(), 0));
    boolean committed = known.intended() > 0 && receipt.batch() == known.intended();
    participants.forEach(participant -> participant.recover(name, committed));
    if (committed) {
      List<ReceiptBatchDescription> bodies = ReceiptBatchDescription.decode(receipt.body().value());
      confirmTrash(name, bodies, receipt.missed());
      bodies.forEach(body -> recover(body, receipt.missed(), registry));
    } else if (receipt.batch() == known.committed()) {
      ledger.trash().withdraw(name);
    } else if (store.policy().outlivesLedger() && receipt.batch() > known.committed()) {
      receiptsAheadOfLedger.put(name, receipt.batch());
      return;
    } else {
      ledger.trash().confirm(name);
      participants.forEach(
          participant -> participant.onReceiptMismatch(name, receipt.batch() > known.committed()));
      registry.statuses().stream()
          .filter(status -> status.spec().stores().contains(name))
          .forEach(status -> status.pauseForBackupRestore(name, scheduler.now()));
    }
    ledger.checkpoints().batches(name, new CheckpointTable.BatchProgress(receipt.batch(), 0));
  }

  /**
   * Keeps the trash's copies of what a committed batch has deleted, and withdraws those of writes
   * that did not commit.
   */
  void confirmTrash(String store, List<ReceiptBatchDescription> bodies, Set<Integer> missed) {
    for (ReceiptBatchDescription body :
        missed.isEmpty() ? List.<ReceiptBatchDescription>of() : bodies) {
      Set<Key> committed = body.committedResults(missed).keySet();
      body.results().keySet().stream()
          .filter(key -> !committed.contains(key))
          .forEach(key -> ledger.trash().withdraw(body.mapping(), key));
    }
    ledger.trash().confirm(store);
  }

  /**
   * Finalizes one side's part of a recovered batch. The record states are still in the layout under
   * which the batch was planned, because {@code MappingRegistrar.update} runs later. The mapping
   * itself may have changed since, or may be reduced to its key because it no longer fits its
   * tables.
   */
  private void recover(
      ReceiptBatchDescription body, Set<Integer> missed, MappingRegistry registry) {
    Map<Key, WriteResult> results = body.committedResults(missed);
    MappingSide mappingSide = registry.side(body.sideId()).orElse(null);
    if (mappingSide == null
        || !mappingSide
            .running()
            .plan()
            .layout()
            .isCompatibleWith(mappingSide.running().state().layout())) {
      recoverWithoutRecordStates(body.sideId(), results, registry);
      return;
    }
    RunningMapping running = mappingSide.running();
    if (running.plan().layout().equals(running.state().layout())) {
      movedRows.record(
          mappingSide, finalizeWrite(mappingSide, body, missed, key -> scheduler.now()));
      return;
    }
    Map<Key, WriteResult> restated = new LinkedHashMap<>(body.results());
    restated.replaceAll(
        (key, result) ->
            OldMappingWriteRecovery.adjustResult(
                running.mapping(), recorder.state(running, key), mappingSide.side(), result));
    Map<BackReferences.BackReference, Key> arrivals =
        finalizeWrite(
            mappingSide,
            new ReceiptBatchDescription(body.sideId(), restated),
            missed,
            key -> scheduler.now());
    if (!running.isHeld()) {
      deferredMoves.put(mappingSide, arrivals);
    }
    // Fields that this mapping lacks were treated as editable. Migrating the record states corrects
    // that, so the migration has to run even if the earlier mapping returns.
    running.update(running.state().with(running.state().layout().outdated()));
  }

  /**
   * Recovers a batch of a mapping that was removed or renamed, or whose record states are about to
   * be dropped. The keys that the batch generated must still be stored, or their documents would
   * get a second row.
   */
  private void recoverWithoutRecordStates(
      int sideId, Map<Key, WriteResult> results, MappingRegistry registry) {
    Optional<MappingStateTable.State> earlier =
        ledger.mappings().all().values().stream()
            .filter(state -> state.hasSide(sideId))
            .findFirst();
    for (RunningMapping running : registry.running()) {
      boolean sameIds =
          earlier.filter(state -> state.layout().hasIdsOf(running.mapping())).isPresent();
      results.forEach(
          (key, result) -> {
            if (sameIds && result.rowKey() != null) {
              running.plan().keyResolver().assignRowKey(key, result.rowKey());
            }
            if (sameIds || running.state().hasSide(sideId)) {
              OldMappingWriteRecovery.unmappedFieldConflicts(running.mapping(), result)
                  .forEach(
                      kept ->
                          ledger
                              .conflicts()
                              .add(running.id(), running.mapping(), key, kept, scheduler.now()));
            }
          });
    }
    // A mapping that is not running keeps its record states, and those do not reflect the batch.
    registry.statuses().stream()
        .filter(status -> status.state().hasSide(sideId) && !results.isEmpty())
        .filter(status -> registry.runningOf(status).filter(running -> !running.isHeld()).isEmpty())
        .forEach(MappingStatus::pauseForUnfinalizedBatch);
  }

  /**
   * Records the rows that a recovered batch has moved, once all record states are in their new
   * layout.
   */
  public void recordDeferredMoves(List<MappingSide> sides) {
    for (MappingSide mappingSide : sides) {
      Optional.ofNullable(deferredMoves.remove(mappingSide))
          .ifPresent(arrivals -> movedRows.record(mappingSide, arrivals));
    }
  }

  /**
   * Commits the next batch's number to the ledger, along with the pending changes that the batch
   * will write.
   */
  long beginBatch(String store) {
    // A receipt can have only one batch in doubt, so the store stays locked until the batch has
    // ended.
    scheduler.lockStore(store);
    storesWithBatch.add(store);
    long committed = lastCommitted(store);
    // A backup of the ledger may hold the number of a batch that was later abandoned, and a later
    // batch must not reuse that number.
    long next =
        committed
            + 1
            + (storesThatOutliveLedger.contains(store) ? scheduler.random().nextInt(1 << 20) : 0);
    saveProgress(store, committed, next);
    ledger.commit();
    // Twinbase recognises its own writes in a feed by their batch number, so even a batch without a
    // receipt needs a unique number.
    return keepsReceipts.test(store) ? next : ++lastBatchWithoutReceipt;
  }

  @Override
  public void afterMerge(MappingSide mappingSide) {
    if (!staleReceipts.containsKey(mappingSide.store())
        && mappingSide.running().mapping().receives(mappingSide.side())
        && keepsReceipts.test(mappingSide.store())
        && !mappingSide.policy().outlivesLedger()) {
      staleReceipts.put(mappingSide.store(), mappingSide);
    }
  }

  /**
   * Advances the receipts that name no batch yet. A new partition starts with records, and such a
   * receipt would also match a backup from before the store had them.
   */
  public void advanceBlankReceipts(List<MappingSide> sides) {
    sides.stream()
        .filter(
            mappingSide ->
                ledger
                    .checkpoints()
                    .batches(mappingSide.store())
                    .filter(batches -> batches.committed() == 0)
                    .isPresent())
        .forEach(this::afterMerge);
    advanceStaleReceipts(sides.stream().map(MappingSide::store).toList());
  }

  public void advanceStaleReceiptsWhenDue(Collection<String> stores) {
    Instant now = scheduler.now();
    advanceStaleReceipts(
        stores.stream()
            .filter(store -> now.isAfter(nextAdvance.getOrDefault(store, Instant.EPOCH)))
            .toList());
  }

  /**
   * Advances the receipt of each store from which edits were merged since its last receipt. A
   * backup that lacks those edits then lacks the receipt too, so it cannot be restored unnoticed.
   */
  public void advanceStaleReceipts(Collection<String> stores) {
    for (String store : stores) {
      MappingSide mappingSide = staleReceipts.get(store);
      if (mappingSide == null) {
        continue;
      }
      try {
        writeWithReceipt(mappingSide.store(), mappingSide.endpoint()::begin, transaction -> {});
      } catch (StoreRefusedException busy) {
        // The receipt stays stale, and a later call tries again.
      }
      nextAdvance.put(store, scheduler.now().plus(RECEIPT_ADVANCE_INTERVAL));
    }
  }

  /**
   * Commits work that writes no record, with a receipt. Throws the store's {@link
   * StoreRefusedException} if the store refuses.
   */
  public <T extends Transaction> void writeWithReceipt(
      String store, Supplier<T> begin, Consumer<T> work) {
    long batch = beginBatch(store);
    BatchReceipt receipt;
    try (T transaction = begin.get()) {
      work.accept(transaction);
      receipt = transaction.commit(batch, ReceiptBatchDescription.encode(List.of()));
    } catch (StoreRefusedException refused) {
      cancelBatch(store);
      throw refused;
    } catch (Problem e) {
      throw e.in(store);
    }
    // This comes after the last call to the store. Otherwise another worker could commit the batch
    // as finalized before the caller has recorded its work as done.
    endBatch(store, receipt.batch());
    staleReceipts.remove(store);
  }

  /**
   * Adopts the receipt of each store that outlives the ledger and is ahead of it, after {@code
   * recovery} has dealt with that store.
   */
  public void adoptReceiptsAheadOfLedger(Consumer<String> recovery) {
    for (String store : List.copyOf(receiptsAheadOfLedger.keySet())) {
      recovery.accept(store);
      saveProgress(store, requireNonNull(receiptsAheadOfLedger.remove(store)), 0);
    }
  }

  /** Ends a batch under whose number nothing was written. */
  void cancelBatch(String store) {
    endBatch(store, lastCommitted(store));
  }

  private void endBatch(String store, long committed) {
    saveProgress(store, committed, 0);
    if (storesWithBatch.remove(store)) {
      scheduler.unlockStore(store);
    }
  }

  private long lastCommitted(String store) {
    return keepsReceipts.test(store)
        ? ledger.checkpoints().batches(store).orElseThrow().committed()
        : 0;
  }

  private void saveProgress(String store, long committed, long intended) {
    if (keepsReceipts.test(store)) {
      ledger.checkpoints().batches(store, new CheckpointTable.BatchProgress(committed, intended));
    }
  }

  void finalizeBatch(
      MappingSide mappingSide,
      BatchReceipt receipt,
      ReceiptBatchDescription body,
      Function<Key, Instant> since) {
    staleReceipts.remove(mappingSide.store());
    movedRows.record(mappingSide, finalizeWrite(mappingSide, body, receipt.missed(), since));
    endBatch(mappingSide.store(), receipt.batch());
  }

  /**
   * Finalizes each write of a batch, and returns the rows that the batch has added to records, each
   * with its record.
   */
  private Map<BackReferences.BackReference, Key> finalizeWrite(
      MappingSide mappingSide,
      ReceiptBatchDescription body,
      Set<Integer> missed,
      Function<Key, Instant> since) {
    Map<BackReferences.BackReference, Key> arrivals = new LinkedHashMap<>();
    int index = 0;
    Instant now = scheduler.now();
    long applied = 0;
    Duration delay = Duration.ZERO;
    for (Map.Entry<Key, WriteResult> written : body.results().entrySet()) {
      Key key = written.getKey();
      boolean committed = !missed.contains(index++);
      if (committed) {
        Optional.ofNullable(written.getValue().rowKey())
            .ifPresent(row -> assignGeneratedKey(mappingSide, key, row));
        RecordState before = recorder.state(mappingSide.running(), key);
        Instant noticedAt = since.apply(key);
        RecordState after = finalizeWrite(mappingSide, key, before, written.getValue(), noticedAt);
        MovedRowTracker.addedRows(mappingSide, key, before, after)
            .forEach(row -> arrivals.put(row, key));
        applied++;
        delay = noticedAt.isBefore(now) ? delay.plus(Duration.between(noticedAt, now)) : delay;
      }
      // Only a read renews a record's back-references, and without them a change to a new row
      // cannot be traced to the record. A store that does not read writes back needs a read too,
      // because its feed omits writes that change nothing.
      if (!committed
          || (mappingSide.sends()
              && (mappingSide.endpoint().usesBackReferences()
                  || !mappingSide.policy().readsBackWrites()))) {
        recorder.markDirty(mappingSide, key);
      }
    }
    metrics.applied(mappingSide, new SyncMetrics.Applied(applied, delay));
    return arrivals;
  }

  /**
   * Assigns a generated key to a record, and marks the key's former owner dirty. A store may reuse
   * a deleted row's key, and the event of that delete would then be traced to the new record.
   */
  private void assignGeneratedKey(MappingSide mappingSide, Key record, Key row) {
    Key former = mappingSide.running().plan().keyResolver().assignRowKey(record, row);
    if (ledger.records().has(mappingSide.running().id(), former)) {
      ledger
          .dirtyKeys()
          .add(
              mappingSide.id(),
              new DirtyKeys.DirtyKey(
                  former, scheduler.now(), PendingChange.UNKNOWN_TIME, PendingChange.UNKNOWN_TIME));
    }
  }

  /**
   * Finalizes a record whose side already held the pending changes, so that there is no receipt to
   * wait for.
   */
  void finalizeUnwritten(MappingSide mappingSide, Key key, Instant since) {
    finalizeWrite(
        mappingSide,
        key,
        recorder.state(mappingSide.running(), key),
        WriteResult.AS_PLANNED,
        since);
  }

  private RecordState finalizeWrite(
      MappingSide mappingSide, Key key, RecordState state, WriteResult result, Instant since) {
    ledger.pendingWrites().remove(mappingSide.id(), key);
    ledger.pendingWrites().wakeAwaiting(mappingSide.id(), key);
    MergedStateAndConflicts outcome =
        new RecordWritePlan(mappingSide.running().mapping(), state, mappingSide.side())
            .finalizeWrite(result, scheduler.now());
    if (TrashedRowRestorer.isPending(state) && !TrashedRowRestorer.isPending(outcome.state())) {
      recorder.finishRestore(mappingSide.running(), key, outcome.state());
    }
    recorder.record(mappingSide.running(), key, state, outcome, since);
    return outcome.state();
  }
}
