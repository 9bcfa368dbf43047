package io.twinbase.kernel.merge;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.FilterEviction;
import io.twinbase.core.reconcile.RecordMergeResult;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.reconcile.ReusedKeyDeleteInsertPlanner;
import io.twinbase.core.reconcile.UndeletePlanner;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.CrossPartitionCoordinator;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.transaction.TransactionFlows;
import io.twinbase.ledger.ConflictLog;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.Trash;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Stores each new record state in the ledger, and keeps the pending write queue and the conflict
 * log consistent with it.
 */
public final class MergeRecorder {
  /** How long a removed row waits for another parent to claim it. */
  public static final Duration CLAIM_GRACE = Duration.ofMillis(500);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final SyncMetrics metrics;
  private final CrossPartitionCoordinator partitions;
  private final TransactionFlows flows;
  private final ParkedWriteWaker waker;

  public MergeRecorder(
      Ledger ledger,
      Scheduler scheduler,
      SyncMetrics metrics,
      CrossPartitionCoordinator partitions,
      TransactionFlows flows) {
    this.flows = flows;
    this.partitions = partitions;
    this.metrics = metrics;
    this.ledger = ledger;
    waker = new ParkedWriteWaker(ledger);
    this.scheduler = scheduler;
  }

  public RecordState state(RunningMapping running, Key key) {
    return ledger.records().get(running.id(), key);
  }

  /** Like {@link #state}, for a record that may be another partition's. */
  public RecordState stateInAnyPartition(RunningMapping running, Key key) {
    RecordState own = state(running, key);
    return own.isGoneEverywhere()
        ? partitions.states(running, List.of(key)).getOrDefault(key, own)
        : own;
  }

  /**
   * Stores the outcome of a merge or a write. The time {@code since} is when Twinbase noticed the
   * change behind it.
   */
  public void record(
      RunningMapping running,
      Key key,
      RecordState before,
      RecordMergeResult outcome,
      Instant since) {
    RecordState state = FilterEviction.afterTransition(running.mapping(), outcome.state());
    waker.beforeTransition(running, key, before, state);
    ledger.records().put(running.id(), key, state);
    ledger.recordCounts().update(running.id(), before, state);
    // References still lead to a row that has only left the filter, or is only soft-deleted.
    if (outcome.state().isGoneEverywhere()
        && !before.isGoneEverywhere()
        && before.evicted() == null) {
      AliasReleaser.afterDelete(running, key, ledger.dirtyKeys(), scheduler.now());
    }
    Side columns = running.mapping().columnSide();
    if (ReusedKeyDeleteInsertPlanner.isPending(before, columns)
        && !state.lastRead(columns).exists()) {
      AliasReleaser.afterReplacement(running, key, ledger.dirtyKeys(), scheduler.now());
    }
    if (UndeletePlanner.isPending(before) && !UndeletePlanner.isPending(state)) {
      ledger.trash().abandonRestore(running.id(), key);
    }
    outcome.conflicts().forEach(conflict -> log(running, key, conflict));
    if (!before.openConflicts().isEmpty() || !state.openConflicts().isEmpty()) {
      logOpenConflicts(running, key, state);
    }
    Side documents = running.mapping().columnSide().other();
    // Now that the rows are known, elements without keys may prove to match them.
    if (before.openConflicts().isEmpty()
        && !state.openConflicts().isEmpty()
        && state.lastRead(documents).hasPlaceholderKeys()) {
      markDirty(running.side(documents), key);
    }
    if (FilterEviction.needsReview(running.mapping(), before, outcome.state())) {
      markDirty(running.side(running.mapping().columnSide()), key);
    }
    for (MappingSide mappingSide : running.sides()) {
      // While a replacement is pending, the read-only fields in the tables are the old record's.
      if (state.hasPending(mappingSide.side())
          && !ReusedKeyDeleteInsertPlanner.isPending(state, mappingSide.side().other())
          && !UndeletePlanner.awaitsTables(running.mapping(), state, mappingSide.side())) {
        queue(mappingSide, key, state, since);
      } else if (before.hasPending(mappingSide.side())) {
        ledger.pendingWrites().remove(mappingSide.id(), key);
      }
    }
  }

  /**
   * Removes the items of the trash that a record's last write has restored. An item stays if it has
   * rows that the mapping no longer writes.
   */
  public void finishRestore(RunningMapping running, Key key, RecordState restored) {
    for (Trash.Item item : ledger.trash().of(running.id(), key)) {
      if (item.restoring() && item.isWhole()) {
        ledger.deletedKeys().restored(item.id(), scheduler.now());
      }
      if (item.restoring()
          && ledger
              .trash()
              .content(item.id())
              .filter(
                  deleted ->
                      Stream.concat(deleted.paths().stream(), deleted.originals().keySet().stream())
                          .allMatch(restored.lastRead(deleted.side())::has))
              .isPresent()) {
        ledger.trash().remove(item.id());
      }
    }
  }

  private void queue(MappingSide mappingSide, Key key, RecordState state, Instant since) {
    RecordWritePlan.Phase phase =
        new RecordWritePlan(mappingSide.running().mapping(), state, mappingSide.side()).phase();
    boolean waits = phase != RecordWritePlan.Phase.UPSERT && mappingSide.endpoint().movesRows();
    ledger
        .pendingWrites()
        .add(
            mappingSide.id(),
            key,
            phase,
            since,
            waits ? scheduler.now().plus(CLAIM_GRACE) : Instant.EPOCH);
  }

  /** Asks for a record to be read again. */
  public void markDirty(MappingSide mappingSide, Key key) {
    ledger.dirtyKeys().add(mappingSide.id(), new DirtyKeys.DirtyKey(key, scheduler.now()));
  }

  private void log(RunningMapping running, Key key, Conflict conflict) {
    ledger.conflicts().add(running.id(), running.mapping(), key, conflict, scheduler.now());
    metrics.conflicted(running.mapping(), conflict);
    flows.noteConflict(running, key, conflict);
  }

  /**
   * Updates the conflict log. An open conflict shows what the sides hold now, and a settled
   * conflict keeps what they held last.
   */
  private void logOpenConflicts(RunningMapping running, Key key, RecordState state) {
    Set<FieldPath> unlogged = new TreeSet<>(state.openConflicts().keySet());
    for (ConflictLog.LoggedConflict logged : ledger.conflicts().open(running.id(), key)) {
      FieldPath field = logged.conflict().field();
      boolean open = unlogged.remove(field);
      ledger
          .conflicts()
          .update(
              logged.id(),
              open ? state.openConflict(running.mapping(), field) : logged.conflict(),
              open,
              scheduler.now());
    }
    unlogged.forEach(field -> log(running, key, state.openConflict(running.mapping(), field)));
  }
}
