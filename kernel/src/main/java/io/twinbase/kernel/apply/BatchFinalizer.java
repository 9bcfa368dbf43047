package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordMergeResult;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.reconcile.UndeletePlanner;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.merge.MovedRowTracker;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.ReceiptBatchDescription;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Records in the ledger what a committed batch has written. It clears the pending changes, and
 * brings the side's last-read versions up to date.
 */
public final class BatchFinalizer {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final MergeRecorder recorder;
  private final SyncMetrics metrics;

  public BatchFinalizer(
      Ledger ledger, Scheduler scheduler, MergeRecorder recorder, SyncMetrics metrics) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.recorder = recorder;
    this.metrics = metrics;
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
   * Finalizes each write of a batch, and returns the rows that the batch has added to records, each
   * with its record.
   *
   * @param sent the writes as they were sent, which a recovery does not have
   * @param verified the records whose back-references the caller has from the write itself
   */
  Map<BackReferences.BackReference, Key> finalizeBatch(
      MappingSide mappingSide,
      ReceiptBatchDescription body,
      Set<Integer> missed,
      Map<Key, BatchWriter.PendingWrite> sent,
      Set<Key> verified) {
    Map<BackReferences.BackReference, Key> arrivals = new LinkedHashMap<>();
    int index = 0;
    Instant now = scheduler.now();
    long applied = 0;
    long delayMicros = 0;
    // Without its back-references, a change to a new row cannot be traced to the record. A store
    // that does not read writes back needs a read too, because its feed omits writes that change
    // nothing.
    boolean readsAgain =
        mappingSide.sends()
            && (mappingSide.endpoint().usesBackReferences()
                || !mappingSide.policy().readsBackWrites());
    mappingSide
        .running()
        .plan()
        .keyResolver()
        .preloadRows(
            () ->
                body.results().values().stream()
                    .map(WriteResult::rowKey)
                    .filter(Objects::nonNull)
                    .toList());
    for (Map.Entry<Key, WriteResult> written : body.results().entrySet()) {
      Key key = written.getKey();
      boolean committed = !missed.contains(index++);
      if (committed) {
        Key rowKey = written.getValue().rowKey();
        if (rowKey != null) {
          assignGeneratedKey(mappingSide, key, rowKey);
        }
        RecordState before = recorder.state(mappingSide.running(), key);
        BatchWriter.PendingWrite write = sent.get(key);
        Instant since = write == null ? now : write.item().since();
        RecordWritePlan plan =
            write != null && write.write().isFor(before)
                ? write.write()
                : planOf(mappingSide, before);
        RecordState after =
            record(
                mappingSide,
                key,
                before,
                plan.finalizeWrite(written.getValue(), body.began(), now),
                since);
        MovedRowTracker.addedRows(mappingSide, key, before, after)
            .forEach(row -> arrivals.put(row, key));
        applied++;
        delayMicros += Math.max(0, ChronoUnit.MICROS.between(since, now));
      }
      if (!committed || (readsAgain && !verified.contains(key))) {
        recorder.markDirty(mappingSide, key);
      }
    }
    metrics.applied(
        mappingSide, new SyncMetrics.Applied(applied, Duration.of(delayMicros, ChronoUnit.MICROS)));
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
    RecordState state = recorder.state(mappingSide.running(), key);
    Instant now = scheduler.now();
    record(
        mappingSide,
        key,
        state,
        planOf(mappingSide, state).finalizeWrite(WriteResult.AS_PLANNED, now, now),
        since);
  }

  private static RecordWritePlan planOf(MappingSide mappingSide, RecordState state) {
    return new RecordWritePlan(mappingSide.running().mapping(), state, mappingSide.side());
  }

  private RecordState record(
      MappingSide mappingSide,
      Key key,
      RecordState state,
      RecordMergeResult outcome,
      Instant since) {
    ledger.pendingWrites().remove(mappingSide.id(), key);
    ledger.pendingWrites().wakeAwaiting(mappingSide.id(), key);
    if (UndeletePlanner.isPending(state) && !UndeletePlanner.isPending(outcome.state())) {
      recorder.finishRestore(mappingSide.running(), key, outcome.state());
    }
    recorder.record(mappingSide.running(), key, state, outcome, since);
    return outcome.state();
  }
}
