package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.MissedChangeDetector;
import io.twinbase.kernel.capture.OwnWriteRereadSkipper;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.merge.MovedRowTracker;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.ledger.ReceiptBatchDescription;
import io.twinbase.records.CycleMember;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes one batch to a store together with its receipt, and records the outcome of each record in
 * the ledger.
 */
public final class BatchWriter {
  private final Ledger ledger;
  private final MergeRecorder recorder;
  private final ExactlyOnceBatchTracker receipts;
  private final BatchFinalizer finalizer;
  private final MovedRowTracker movedRows;
  private final RefusedWriteRetryScheduler retries;
  private final OwnWriteRereadSkipper ownWrites;
  private final MissedChangeDetector detector;
  private final TrashRecorder trash;
  private final Scheduler scheduler;

  /** Work that runs while a batch is being written. */
  interface ConcurrentWork {
    /** Whether there is anything to do while the given side is being written. */
    boolean hasWork(MappingSide written);

    /**
     * Starts {@code writing}, which writes the records {@code inDoubt} to a side. Meanwhile it
     * commits the ledger and then does its own work, and it returns once the write has ended.
     */
    void during(
        Runnable writing,
        SharedLedgerCommit ledgerCommit,
        MappingSide mappingSide,
        Set<Key> inDoubt);
  }

  /** A queued record, with the plan for writing its pending changes. */
  public record PendingWrite(PendingWriteQueue.Item item, RecordWritePlan write) {}

  public BatchWriter(
      Ledger ledger,
      MergeRecorder recorder,
      ExactlyOnceBatchTracker receipts,
      BatchFinalizer finalizer,
      MovedRowTracker movedRows,
      RefusedWriteRetryScheduler retries,
      OwnWriteRereadSkipper ownWrites,
      MissedChangeDetector detector,
      TrashRecorder trash,
      Scheduler scheduler) {
    this.scheduler = scheduler;
    this.trash = trash;
    this.detector = detector;
    this.ownWrites = ownWrites;
    this.ledger = ledger;
    this.recorder = recorder;
    this.receipts = receipts;
    this.finalizer = finalizer;
    this.movedRows = movedRows;
    this.retries = retries;
  }

  PendingWrite pendingWrite(MappingSide mappingSide, PendingWriteQueue.Item item) {
    return new PendingWrite(
        item,
        new RecordWritePlan(
            mappingSide.running().mapping(),
            recorder.state(mappingSide.running(), item.key()),
            mappingSide.side()));
  }

  /** Writes a batch, and returns the store's refusal if the store accepted none of the records. */
  Optional<StoreRefusedException> send(MappingSide mappingSide, List<PendingWrite> pendingWrites) {
    Batch batch = new Batch(Map.of(mappingSide, pendingWrites), /* concurrent= */ false);
    return reportRejectedRecords(
        mappingSide, pendingWrites, batch, batch.send(members -> write(members.get(0))));
  }

  /**
   * Writes a batch on another thread, while this thread does the concurrent work. A batch that
   * deletes anything has to add to the trash before it commits, which cannot be done beside that
   * work, so such a batch is written on this thread.
   */
  Optional<StoreRefusedException> send(
      MappingSide mappingSide, List<PendingWrite> pendingWrites, ConcurrentWork concurrentWork) {
    if (!concurrentWork.hasWork(mappingSide)
        || pendingWrites.get(0).write().phase() != RecordWritePlan.Phase.UPSERT) {
      return send(mappingSide, pendingWrites);
    }
    Batch batch = new Batch(Map.of(mappingSide, pendingWrites), /* concurrent= */ true);
    Optional<StoreRefusedException> refusal =
        batch.send(
            members ->
                concurrentWork.during(
                    () -> write(members.get(0)),
                    batch.ledgerCommit,
                    mappingSide,
                    members.get(0).writes().keySet()));
    return batch.needsTrash
        ? send(mappingSide, pendingWrites)
        : reportRejectedRecords(mappingSide, pendingWrites, batch, refusal);
  }

  private static void write(CycleMember member) {
    member.endpoint().write(member.writes(), member.attempt());
  }

  private Optional<StoreRefusedException> reportRejectedRecords(
      MappingSide mappingSide,
      List<PendingWrite> pendingWrites,
      Batch batch,
      Optional<StoreRefusedException> refusal) {
    Map<Key, StoreRefusedException> rejected =
        requireNonNull(batch.outcomesBySide.get(mappingSide)).rejectedAfterWrite;
    pendingWrites.forEach(
        pending ->
            Optional.ofNullable(rejected.get(pending.item().key()))
                .ifPresent(its -> retries.refused(mappingSide, pending.item(), its)));
    // If the records at fault are known, the others stay queued, and the caller need not search the
    // batch.
    return refusal.filter(unused -> rejected.isEmpty());
  }

  /** Like {@link #send}, for the records of one write cycle, which are all in one store. */
  Optional<StoreRefusedException> sendCycle(Map<MappingSide, List<PendingWrite>> writesBySide) {
    return new Batch(writesBySide, /* concurrent= */ false)
        .send(members -> members.get(0).endpoint().writeCycle(members));
  }

  private final class Batch {
    private final Map<MappingSide, List<PendingWrite>> writesBySide;
    private final Map<MappingSide, BatchOutcomeCollector> outcomesBySide = new LinkedHashMap<>();
    private final String store;
    private final long number;
    private final boolean concurrent;
    private @Nullable BatchReceipt receipt;
    private final SharedLedgerCommit ledgerCommit = new SharedLedgerCommit(ledger::commit);
    private boolean needsTrash;
    private boolean addedToTrash;

    Batch(Map<MappingSide, List<PendingWrite>> writesBySide, boolean concurrent) {
      this.concurrent = concurrent;
      this.writesBySide = writesBySide;
      store = writesBySide.keySet().iterator().next().store();
      number = receipts.beginBatch(store);
      // A batch of deletes commits the ledger later, together with its copies for the trash.
      if (!concurrent
          && writesBySide.values().iterator().next().get(0).write().phase()
              != RecordWritePlan.Phase.DELETE) {
        ledgerCommit.await();
      }
    }

    Optional<StoreRefusedException> send(Consumer<List<CycleMember>> writing) {
      List<CycleMember> members = new ArrayList<>();
      writesBySide.forEach(
          (mappingSide, its) -> {
            Map<Key, RecordWritePlan> writes = new LinkedHashMap<>();
            its.forEach(pending -> writes.put(pending.item().key(), pending.write()));
            BatchOutcomeCollector outcomes =
                new BatchOutcomeCollector(
                    recorder, mappingSide, trash.begin(mappingSide), scheduler, this::commit);
            outcomesBySide.put(mappingSide, outcomes);
            members.add(new CycleMember(mappingSide.endpoint(), writes, outcomes));
          });
      try {
        writing.accept(members);
      } catch (StoreRefusedException refusal) {
        receipts.cancelBatch(store);
        return Optional.of(refusal);
      } catch (Problem e) {
        throw e.in(store);
      }
      if (addedToTrash) {
        finalizer.confirmTrash(store, bodies(), requireNonNull(receipt).missed());
      }
      outcomesBySide.forEach(this::recordOutcomes);
      return Optional.empty();
    }

    private List<ReceiptBatchDescription> bodies() {
      return outcomesBySide.values().stream()
          .map(BatchOutcomeCollector::body)
          .filter(body -> !body.results().isEmpty())
          .toList();
    }

    private void commit(Transaction transaction) {
      List<ReceiptBatchDescription> bodies = bodies();
      if (bodies.isEmpty()) {
        return;
      }
      addedToTrash =
          outcomesBySide.values().stream().anyMatch(outcomes -> outcomes.trash.hasAdditions());
      if (addedToTrash) {
        addToTrash();
      } else {
        ledgerCommit.await();
      }
      try {
        receipt = transaction.commit(number, ReceiptBatchDescription.encode(bodies));
      } catch (StoreRefusedException refusal) {
        if (addedToTrash) {
          ledger.trash().withdraw(store);
        }
        throw refusal;
      }
    }

    /**
     * Commits the trash's copies before the store commits the deletes, so that a crash cannot lose
     * the deleted data.
     */
    private void addToTrash() {
      if (concurrent) {
        needsTrash = true;
        throw new StoreRefusedException(
            StoreRefusedException.Kind.BUSY,
            "its deleted rows have not been copied to the trash yet");
      }
      outcomesBySide.values().forEach(outcomes -> outcomes.trash.addInDoubt());
      ledger.commit();
    }

    private void recordOutcomes(MappingSide mappingSide, BatchOutcomeCollector outcomes) {
      Map<Key, PendingWrite> sent = new HashMap<>(2 * outcomes.body().results().size());
      for (PendingWrite pending : requireNonNull(writesBySide.get(mappingSide))) {
        Key key = pending.item().key();
        sent.put(key, pending);
        StoreRefusedException refusal = outcomes.refused.get(key);
        if (refusal != null) {
          retries.refused(mappingSide, pending.item(), refusal);
          Optional.ofNullable(outcomes.awaited.get(key))
              .ifPresent(other -> ledger.pendingWrites().await(mappingSide.id(), key, other));
        } else if (outcomes.stale.contains(key)) {
          ledger.pendingWrites().remove(mappingSide.id(), key);
          recorder.markDirty(mappingSide, key);
          detector.writeWasStale(mappingSide, key);
        } else if (outcomes.unchanged.contains(key)) {
          finalizer.finalizeUnwritten(mappingSide, key, pending.item().since());
        }
      }
      if (receipt == null) {
        receipts.cancelBatch(store);
      } else {
        Map<Key, Set<BackReferences.BackReference>> verified =
            mappingSide.sends()
                    && mappingSide.policy().readsBackWrites()
                    && receipt.missed().isEmpty()
                ? outcomes.backReferences
                : Map.of();
        movedRows.record(
            mappingSide,
            finalizer.finalizeBatch(
                mappingSide, outcomes.body(), receipt.missed(), sent, verified.keySet()));
        ledger.backReferences().replace(mappingSide.id(), verified);
        receipts.completeBatch(store, receipt);
        outcomes.trash.removeReclaimed();
        retries.changed(store);
        if (mappingSide.sends()) {
          ownWrites.expect(
              new OwnWriteRereadSkipper.Batch(mappingSide, number),
              new OwnWriteRereadSkipper.Written(
                  outcomes.body().results().keySet(),
                  verified.isEmpty() ? Set.of() : outcomes.verifiedRows));
        }
      }
    }
  }
}
