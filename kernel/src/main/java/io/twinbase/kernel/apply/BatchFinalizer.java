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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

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
   */
  Map<BackReferences.BackReference, Key> finalizeBatch(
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
        RecordState after =
            finalizeWrite(mappingSide, key, before, written.getValue(), body.began(), noticedAt);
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
        PendingChange.UNKNOWN_TIME,
        since);
  }

  private RecordState finalizeWrite(
      MappingSide mappingSide,
      Key key,
      RecordState state,
      WriteResult result,
      Instant began,
      Instant since) {
    ledger.pendingWrites().remove(mappingSide.id(), key);
    ledger.pendingWrites().wakeAwaiting(mappingSide.id(), key);
    RecordMergeResult outcome =
        new RecordWritePlan(mappingSide.running().mapping(), state, mappingSide.side())
            .finalizeWrite(result, began, scheduler.now());
    if (UndeletePlanner.isPending(state) && !UndeletePlanner.isPending(outcome.state())) {
      recorder.finishRestore(mappingSide.running(), key, outcome.state());
    }
    recorder.record(mappingSide.running(), key, state, outcome, since);
    return outcome.state();
  }
}
