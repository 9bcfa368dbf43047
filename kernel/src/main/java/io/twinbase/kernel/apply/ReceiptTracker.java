package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.reconcile.MergeResult;
import io.twinbase.core.reconcile.OldMappingWriteRecovery;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.reconcile.TrashRestoreMerger;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.CommitParticipant;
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
import io.twinbase.ledger.ReceiptBody;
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
 * Matches the stores' receipts with the ledger. A batch is announced in the ledger before it is
 * sent, and the ledger's entries do not change until it is settled, so the receipt alone can finish
 * it.
 */
public final class ReceiptTracker implements MergeListener {
  private static final Duration SEAL_EVERY = Duration.ofSeconds(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MergeRecorder recorder;
  private final MovedRowTracker movedRows;
  private final SyncMetrics metrics;
  private final List<CommitParticipant> participants;
  private final Predicate<String> keeps;
  private final Map<String, MappingSide> stale = new LinkedHashMap<>();
  private final Map<String, Long> overtaken = new LinkedHashMap<>();
  private final Set<String> storesThatOutliveLedger = new HashSet<>();
  private final Map<MappingSide, Map<BackReferences.BackReference, Key>> deferredMoves =
      new LinkedHashMap<>();
  private final Set<String> storesWithBatch = new HashSet<>();
  private final Map<String, Instant> nextAdvance = new HashMap<>();
  private long unreceipted;

  /** In a store that {@code keeps} none, a write in doubt is found by reading, like an edit. */
  public ReceiptTracker(
      Ledger ledger,
      Scheduler scheduler,
      MergeRecorder recorder,
      MovedRowTracker movedRows,
      SyncMetrics metrics,
      List<CommitParticipant> participants,
      Predicate<String> keeps) {
    this.participants = participants;
    this.metrics = metrics;
    this.keeps = keeps;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.recorder = recorder;
    this.movedRows = movedRows;
  }

  /**
   * Fences a store and settles the batch that was in doubt. Nothing may be absorbed before this.
   */
  public void recover(String name, Store store, MappingRegistry registry) {
    BatchReceipt receipt = store.fence();
    if (store.policy().outlivesLedger()) {
      storesThatOutliveLedger.add(name);
    }
    if (!keeps.test(name)) {
      ledger.checkpoints().forgetBatches(name);
      ledger.trash().confirm(name);
      return;
    }
    CheckpointTable.BatchProgress known =
        ledger
            .checkpoints()
            .batches(name)
            .orElse(new CheckpointTable.BatchProgress(receipt.batch(), 0));
    boolean landed = known.intended() > 0 && receipt.batch() == known.intended();
    participants.forEach(participant -> participant.recover(name, landed));
    if (landed) {
      List<ReceiptBody> bodies = ReceiptBody.decode(receipt.body().value());
      confirmTrash(name, bodies, receipt.missed());
      bodies.forEach(body -> recover(body, receipt.missed(), registry));
    } else if (receipt.batch() == known.committed()) {
      ledger.trash().withdraw(name);
    } else if (store.policy().outlivesLedger() && receipt.batch() > known.committed()) {
      overtaken.put(name, receipt.batch());
      return;
    } else {
      ledger.trash().confirm(name);
      participants.forEach(
          participant -> participant.onReceiptMismatch(name, receipt.batch() > known.committed()));
      registry.statuses().stream()
          .filter(status -> status.spec().stores().contains(name))
          .forEach(status -> status.pauseAsRewound(name, scheduler.now()));
    }
    ledger.checkpoints().batches(name, new CheckpointTable.BatchProgress(receipt.batch(), 0));
  }

  /** Keeps the trash's copies of what a committed batch has deleted, and no others. */
  void confirmTrash(String store, List<ReceiptBody> bodies, Set<Integer> missed) {
    for (ReceiptBody body : missed.isEmpty() ? List.<ReceiptBody>of() : bodies) {
      Set<Key> landed = body.committedResults(missed).keySet();
      body.results().keySet().stream()
          .filter(key -> !landed.contains(key))
          .forEach(key -> ledger.trash().withdraw(body.mapping(), key));
    }
    ledger.trash().confirm(store);
  }

  /**
   * The entries are still in the layout under which the batch was planned, since {@code
   * MappingRegistrar.update} comes later. The lane's mapping may have changed since, or may be
   * reduced to its key because it no longer fits its tables.
   */
  private void recover(ReceiptBody body, Set<Integer> missed, MappingRegistry registry) {
    Map<Key, WriteResult> results = body.committedResults(missed);
    MappingSide mappingSide = registry.side(body.sideId()).orElse(null);
    if (mappingSide == null
        || !mappingSide
            .running()
            .plan()
            .layout()
            .isCompatibleWith(mappingSide.running().state().layout())) {
      recoverWithoutEntries(body.sideId(), results, registry);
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
            mappingSide, new ReceiptBody(body.sideId(), restated), missed, key -> scheduler.now());
    if (!running.isHeld()) {
      deferredMoves.put(mappingSide, arrivals);
    }
    // Fields that this mapping lacks were taken for editable ones. Carrying over corrects that,
    // and so has to happen even if the earlier mapping returns.
    running.update(running.state().with(running.state().layout().outdated()));
  }

  /**
   * For a mapping that was removed or renamed, or whose records are about to be forgotten. The keys
   * that the batch generated must still be noted, or their documents would get a second row.
   */
  private void recoverWithoutEntries(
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
    // A mapping that is not running keeps its entries, and those do not show the batch.
    registry.statuses().stream()
        .filter(status -> status.state().hasSide(sideId) && !results.isEmpty())
        .filter(status -> registry.runningOf(status).filter(running -> !running.isHeld()).isEmpty())
        .forEach(MappingStatus::pauseAsUnsettled);
  }

  /** Enters the rows that a recovered batch has moved, once all entries are in their new layout. */
  public void enterDeferredMoves(List<MappingSide> sides) {
    for (MappingSide mappingSide : sides) {
      Optional.ofNullable(deferredMoves.remove(mappingSide))
          .ifPresent(arrivals -> movedRows.record(mappingSide, arrivals));
    }
  }

  /** Makes the next batch's number, and all that it will write, durable. */
  long beginBatch(String store) {
    // A receipt can have only one batch in doubt, so the store stays locked until the batch has
    // ended.
    scheduler.lockStore(store);
    storesWithBatch.add(store);
    long landed = lastLanded(store);
    // A backup may hold an intent that was later given up, and its number must not pass for another
    // batch's.
    long next =
        landed
            + 1
            + (storesThatOutliveLedger.contains(store) ? scheduler.random().nextInt(1 << 20) : 0);
    note(store, landed, next);
    ledger.commit();
    // Echoes are known by their batch, so even one that leaves no receipt has a number of its own.
    return keeps.test(store) ? next : ++unreceipted;
  }

  @Override
  public void afterMerge(MappingSide mappingSide) {
    if (!stale.containsKey(mappingSide.store())
        && mappingSide.running().mapping().receives(mappingSide.side())
        && keeps.test(mappingSide.store())
        && !mappingSide.policy().outlivesLedger()) {
      stale.put(mappingSide.store(), mappingSide);
    }
  }

  /**
   * A partition begins with records, and a receipt that has no batch would match a backup from
   * before it had any.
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
   * Advances the receipt of each store whose edits were absorbed since its last. A backup that
   * lacks them then lacks the receipt too, and cannot be restored unnoticed.
   */
  public void advanceStaleReceipts(Collection<String> stores) {
    for (String store : stores) {
      MappingSide mappingSide = stale.get(store);
      if (mappingSide == null) {
        continue;
      }
      try {
        writeWithReceipt(mappingSide.store(), mappingSide.endpoint()::begin, transaction -> {});
      } catch (StoreRefusedException busy) {
        // It stays unsealed.
      }
      nextAdvance.put(store, scheduler.now().plus(SEAL_EVERY));
    }
  }

  /** Commits work that delivers no record, or throws the store's {@link StoreRefusedException}. */
  public <T extends Transaction> void writeWithReceipt(
      String store, Supplier<T> begin, Consumer<T> work) {
    long batch = beginBatch(store);
    BatchReceipt receipt;
    try (T transaction = begin.get()) {
      work.accept(transaction);
      receipt = transaction.commit(batch, ReceiptBody.encode(List.of()));
    } catch (StoreRefusedException refused) {
      cancelBatch(store);
      throw refused;
    } catch (Problem e) {
      throw e.in(store);
    }
    // This comes after the last call to the store. Otherwise another worker could commit the batch
    // as finalized before the caller has recorded its work as done.
    endBatch(store, receipt.batch());
    stale.remove(store);
  }

  /**
   * Takes up the receipt of each authority that has overtaken the ledger, once {@code recall} has
   * dealt with that.
   */
  public void catchUpWith(Consumer<String> recall) {
    for (String store : List.copyOf(overtaken.keySet())) {
      recall.accept(store);
      note(store, requireNonNull(overtaken.remove(store)), 0);
    }
  }

  /** Nothing was written under the intended number. */
  void cancelBatch(String store) {
    endBatch(store, lastLanded(store));
  }

  private void endBatch(String store, long committed) {
    note(store, committed, 0);
    if (storesWithBatch.remove(store)) {
      scheduler.unlockStore(store);
    }
  }

  private long lastLanded(String store) {
    return keeps.test(store) ? ledger.checkpoints().batches(store).orElseThrow().committed() : 0;
  }

  private void note(String store, long landed, long intended) {
    if (keeps.test(store)) {
      ledger.checkpoints().batches(store, new CheckpointTable.BatchProgress(landed, intended));
    }
  }

  void finalizeBatch(
      MappingSide mappingSide,
      BatchReceipt receipt,
      ReceiptBody body,
      Function<Key, Instant> since) {
    stale.remove(mappingSide.store());
    movedRows.record(mappingSide, finalizeWrite(mappingSide, body, receipt.missed(), since));
    endBatch(mappingSide.store(), receipt.batch());
  }

  /** Returns the rows that the batch has added to records, each with its record. */
  private Map<BackReferences.BackReference, Key> finalizeWrite(
      MappingSide mappingSide,
      ReceiptBody body,
      Set<Integer> missed,
      Function<Key, Instant> since) {
    Map<BackReferences.BackReference, Key> arrivals = new LinkedHashMap<>();
    int index = 0;
    Instant now = scheduler.now();
    long applied = 0;
    Duration delay = Duration.ZERO;
    for (Map.Entry<Key, WriteResult> written : body.results().entrySet()) {
      Key key = written.getKey();
      boolean landed = !missed.contains(index++);
      if (landed) {
        Optional.ofNullable(written.getValue().rowKey())
            .ifPresent(row -> give(mappingSide, key, row));
        RecordState before = recorder.state(mappingSide.running(), key);
        Instant heard = since.apply(key);
        RecordState after = finalizeWrite(mappingSide, key, before, written.getValue(), heard);
        MovedRowTracker.arrivals(mappingSide, key, before, after)
            .forEach(row -> arrivals.put(row, key));
        applied++;
        delay = heard.isBefore(now) ? delay.plus(Duration.between(heard, now)) : delay;
      }
      // Only a read renews a record's links, and without them a change to a new row leads nowhere.
      // An authority does not read back, and its feed leaves out what comes to nothing.
      if (!landed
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
   * A store may give out a deleted row's key again, and the event of that delete would then lead to
   * the new record.
   */
  private void give(MappingSide mappingSide, Key record, Key row) {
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

  /** The side turned out to hold what it was owed, so there is no receipt to wait for. */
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
    MergeResult outcome =
        new RecordWritePlan(mappingSide.running().mapping(), state, mappingSide.side())
            .finalizeWrite(result, scheduler.now());
    if (TrashRestoreMerger.isPending(state) && !TrashRestoreMerger.isPending(outcome.state())) {
      recorder.finishRestore(mappingSide.running(), key, outcome.state());
    }
    recorder.record(mappingSide.running(), key, state, outcome, since);
    return outcome.state();
  }
}
