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
import io.twinbase.records.BatchPart;
import io.twinbase.records.WriteContention;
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
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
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

  /** Some writes to one side. */
  record Part(MappingSide side, List<PendingWrite> writes, WriteContention contention) {
    Part(MappingSide side, List<PendingWrite> writes) {
      this(side, writes, WriteContention.NONE);
    }
  }

  /**
   * What became of parts that were written together.
   *
   * @param ended whether the outcome of every record is in the ledger. If not, nothing was written
   *     or recorded
   * @param refusal the store's refusal of the whole transaction, if no record is known to be at
   *     fault
   */
  record Attempt(
      boolean ended, List<WriteFailure> failures, @Nullable StoreRefusedException refusal) {}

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
    Batch batch =
        new Batch(List.of(new Part(mappingSide, pendingWrites)), /* concurrent= */ false, null);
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
    Batch batch =
        new Batch(List.of(new Part(mappingSide, pendingWrites)), /* concurrent= */ true, null);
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

  private static void write(BatchPart member) {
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
    List<Part> parts =
        writesBySide.entrySet().stream()
            .map(its -> new Part(its.getKey(), its.getValue()))
            .toList();
    return new Batch(parts, /* concurrent= */ false, null)
        .send(members -> members.get(0).endpoint().writeCycle(members));
  }

  /**
   * Writes parts in one transaction, which commits only if every record that fails may be left out.
   */
  Attempt sendTogether(List<Part> parts, Predicate<WriteFailure> mayLeaveOut) {
    Batch batch = new Batch(parts, /* concurrent= */ false, mayLeaveOut);
    StoreRefusedException refusal =
        batch.send(members -> members.get(0).endpoint().writeTogether(members)).orElse(null);
    if (refusal == null) {
      return new Attempt(!batch.rolledBack, batch.failures(), null);
    }
    List<WriteFailure> culprits = batch.culpritsOf(refusal);
    return new Attempt(false, culprits, culprits.isEmpty() ? refusal : null);
  }

  /** Has a record that was not written merged again, or retried later. */
  void recordFailure(WriteFailure failure, PendingWriteQueue.Item item) {
    MappingSide side = failure.side();
    if (failure.refusal() == null) {
      ledger.pendingWrites().remove(side.id(), failure.key());
      markStale(failure);
    } else {
      retries.refused(side, item, failure.refusal());
      Optional.ofNullable(failure.awaited())
          .ifPresent(other -> ledger.pendingWrites().await(side.id(), failure.key(), other));
    }
  }

  /** Has the edit merged that made a write stale. */
  void markStale(WriteFailure failure) {
    recorder.markDirty(failure.side(), failure.key());
    detector.writeWasStale(failure.side(), failure.key());
  }

  private final class Batch implements BatchOutcomeCollector.Batch {
    private final List<Part> parts;
    private final Map<MappingSide, BatchOutcomeCollector> outcomesBySide = new LinkedHashMap<>();
    private final String store;
    private final long number;
    private final boolean concurrent;

    /** Null if any record may be left out, because the records are not written together. */
    private final @Nullable Predicate<WriteFailure> mayLeaveOut;

    private @Nullable BatchReceipt receipt;
    private final SharedLedgerCommit ledgerCommit = new SharedLedgerCommit(ledger::commit);
    private boolean needsTrash;
    private boolean addedToTrash;
    private boolean rolledBack;

    Batch(List<Part> parts, boolean concurrent, @Nullable Predicate<WriteFailure> mayLeaveOut) {
      this.parts = parts;
      this.concurrent = concurrent;
      this.mayLeaveOut = mayLeaveOut;
      store = parts.get(0).side().store();
      number = receipts.beginBatch(store);
      // A batch with deletes commits the ledger later, together with its copies for the trash.
      if (!concurrent
          && parts.stream()
              .noneMatch(
                  part -> part.writes().get(0).write().phase() == RecordWritePlan.Phase.DELETE)) {
        ledgerCommit.await();
      }
    }

    Optional<StoreRefusedException> send(Consumer<List<BatchPart>> writing) {
      List<BatchPart> members = new ArrayList<>();
      for (Part part : parts) {
        Map<Key, RecordWritePlan> writes = new LinkedHashMap<>();
        part.writes().forEach(pending -> writes.put(pending.item().key(), pending.write()));
        BatchOutcomeCollector outcomes =
            outcomesBySide.computeIfAbsent(
                part.side(),
                side ->
                    new BatchOutcomeCollector(recorder, side, trash.begin(side), scheduler, this));
        members.add(new BatchPart(part.side().endpoint(), writes, outcomes, part.contention()));
      }
      try {
        writing.accept(members);
      } catch (StoreRefusedException refusal) {
        receipts.cancelBatch(store);
        return Optional.of(refusal);
      } catch (Problem e) {
        throw e.in(store);
      } finally {
        outcomesBySide.values().forEach(BatchOutcomeCollector::endTransaction);
      }
      if (addedToTrash) {
        finalizer.confirmTrash(store, bodies(), requireNonNull(receipt).missed());
      }
      if (!rolledBack) {
        outcomesBySide.forEach(this::recordOutcomes);
      }
      if (receipt == null) {
        receipts.cancelBatch(store);
      } else {
        receipts.completeBatch(store, receipt);
      }
      return Optional.empty();
    }

    List<WriteFailure> failures() {
      return outcomesBySide.values().stream().flatMap(each -> each.failures().stream()).toList();
    }

    /**
     * Returns the records for which the whole transaction was refused, as far as they are known.
     */
    List<WriteFailure> culpritsOf(StoreRefusedException refusal) {
      List<WriteFailure> culprits = new ArrayList<>();
      outcomesBySide.forEach(
          (side, outcomes) -> {
            Map<Key, StoreRefusedException> rejected = new TreeMap<>(outcomes.rejectedAfterWrite);
            refusal
                .culprit()
                .filter(culprit -> culprit.dataset().equals(side.endpoint().dataset().name()))
                .filter(culprit -> outcomes.body().results().containsKey(culprit.key()))
                .ifPresent(culprit -> rejected.put(culprit.key(), refusal));
            rejected.forEach((key, why) -> culprits.add(new WriteFailure(side, key, why, null)));
          });
      return culprits;
    }

    @Override
    public boolean isWrittenTogether() {
      return mayLeaveOut != null;
    }

    @Override
    public boolean mayCommit() {
      rolledBack = mayLeaveOut != null && !failures().stream().allMatch(mayLeaveOut);
      return !rolledBack;
    }

    private List<ReceiptBatchDescription> bodies() {
      return outcomesBySide.values().stream()
          .map(BatchOutcomeCollector::body)
          .filter(body -> !body.results().isEmpty())
          .toList();
    }

    @Override
    public void commit(Transaction transaction) {
      List<ReceiptBatchDescription> bodies = bodies();
      if (!mayCommit() || bodies.isEmpty()) {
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
          // The endpoint may start over, and need not get as far as another commit.
          addedToTrash = false;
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
      for (Part part : parts) {
        for (PendingWrite pending :
            part.side().equals(mappingSide) ? part.writes() : List.<PendingWrite>of()) {
          Key key = pending.item().key();
          sent.put(key, pending);
          if (outcomes.unchanged.contains(key)) {
            finalizer.finalizeUnwritten(mappingSide, key, pending.item().since());
          }
        }
      }
      for (WriteFailure failure : outcomes.failures()) {
        recordFailure(failure, requireNonNull(sent.get(failure.key())).item());
      }
      if (receipt != null) {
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
