package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.reconcile.OldMappingWriteRecovery;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.CheckpointParticipant;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.MappingStateTracker;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.merge.MovedRowTracker;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.CheckpointTable;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.ReceiptBatchDescription;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.Store;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Finds out from a store's receipt whether the batch that was in doubt has committed, and finalizes
 * the batch if it has. A receipt that matches no batch of the ledger suggests a restored backup.
 */
public final class InDoubtBatchRecovery {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MergeRecorder recorder;
  private final MovedRowTracker movedRows;
  private final ExactlyOnceBatchTracker receipts;
  private final BatchFinalizer finalizer;
  private final List<CheckpointParticipant> participants;
  private final Map<String, Long> receiptsAheadOfLedger = new LinkedHashMap<>();
  private final Map<MappingSide, Map<BackReferences.BackReference, Key>> deferredMoves =
      new LinkedHashMap<>();

  public InDoubtBatchRecovery(
      Ledger ledger,
      Scheduler scheduler,
      MergeRecorder recorder,
      MovedRowTracker movedRows,
      ExactlyOnceBatchTracker receipts,
      BatchFinalizer finalizer,
      List<CheckpointParticipant> participants) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.recorder = recorder;
    this.movedRows = movedRows;
    this.receipts = receipts;
    this.finalizer = finalizer;
    this.participants = participants;
  }

  /**
   * Fences a store, and finalizes the batch that was in doubt. This must run before any record is
   * merged.
   */
  public void recover(String name, Store store, MappingRegistry registry) {
    BatchReceipt receipt = store.fence();
    if (store.policy().outlivesLedger()) {
      receipts.useUnpredictableNumbers(name);
    }
    if (!receipts.keepsReceipts(name)) {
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
      finalizer.confirmTrash(name, bodies, receipt.missed());
      bodies.forEach(body -> finalizeRecovered(body, receipt.missed(), registry));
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
   * Finalizes one side's part of a recovered batch. The record states are still in the layout under
   * which the batch was planned, because {@code MappingRegistrar.update} runs later. The mapping
   * itself may have changed since, or may be reduced to its key because it no longer fits its
   * tables.
   */
  private void finalizeRecovered(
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
          mappingSide, finalizer.finalizeBatch(mappingSide, body, missed, Map.of(), Set.of()));
      return;
    }
    Map<Key, WriteResult> restated = new LinkedHashMap<>(body.results());
    restated.replaceAll(
        (key, result) ->
            OldMappingWriteRecovery.adjustResult(
                running.mapping(), recorder.state(running, key), mappingSide.side(), result));
    Map<BackReferences.BackReference, Key> arrivals =
        finalizer.finalizeBatch(
            mappingSide,
            new ReceiptBatchDescription(body.sideId(), restated, body.began()),
            missed,
            Map.of(),
            Set.of());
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
        .forEach(MappingStateTracker::pauseForUnfinalizedBatch);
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
   * Adopts the receipt of each store that outlives the ledger and is ahead of it, after {@code
   * recovery} has dealt with that store.
   */
  public void adoptReceiptsAheadOfLedger(Consumer<String> recovery) {
    for (String store : List.copyOf(receiptsAheadOfLedger.keySet())) {
      recovery.accept(store);
      receipts.saveProgress(store, requireNonNull(receiptsAheadOfLedger.remove(store)), 0);
    }
  }
}
