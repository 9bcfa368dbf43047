package io.twinbase.kernel.capture;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.TouchedColumnTimes;
import io.twinbase.records.FeedAffectedRecordSink;
import io.twinbase.spi.FeedEvent;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/** Marks the records of one mapping side dirty, for changes that arrived together. */
final class DirtyKeyMarker implements FeedAffectedRecordSink {
  private final DirtyKeySink sink;
  private final MappingSide mappingSide;
  private final FeedReader reader;
  private final Instant now;
  private final boolean isOwnWrite;
  private final Set<Key> readBack;
  private boolean scanRequested;

  /**
   * The set {@code readBack} names the records that Twinbase's own write changed, whose results the
   * ledger already has.
   */
  DirtyKeyMarker(
      DirtyKeySink sink,
      MappingSide mappingSide,
      FeedReader reader,
      Instant now,
      boolean isOwnWrite,
      Set<Key> readBack) {
    this.isOwnWrite = isOwnWrite;
    this.sink = sink;
    this.mappingSide = mappingSide;
    this.reader = reader;
    this.now = now;
    this.readBack = readBack;
  }

  @Override
  public void record(Key key, FeedEvent.Change change) {
    if (change.kind() == FeedEvent.Kind.REKEYED) {
      sink.rekeyed(mappingSide, key);
    }
    if (!readBack.contains(key)) {
      sink.markDirty(
          mappingSide,
          new DirtyKeys.DirtyKey(
              key,
              now,
              reader.estimateChangeTime(change, now),
              deletedAt(change),
              rootHistory(change)));
    }
  }

  /** A dirty key gets the time of a delete only if that delete can have ended the record. */
  private Instant deletedAt(FeedEvent.Change change) {
    if (change.kind() == FeedEvent.Kind.TOUCHED) {
      return DirtyKeys.NOT_DELETED;
    }
    return change.reinserted() ? PendingChange.UNKNOWN_TIME : reader.earliestChangeTime(change);
  }

  /** Returns an empty history where a history would say no more than the dirty key's own times. */
  private TouchedColumnTimes rootHistory(FeedEvent.Change change) {
    boolean addsDetail =
        change.kind() == FeedEvent.Kind.TOUCHED
            ? change.columns() != null
                || (mappingSide.holdsRows()
                    && !mappingSide.running().mapping().root().embeds().isEmpty())
            : change.reinserted() || !reader.feed().timestampPrecision().isZero();
    return addsDetail
        ? TouchedColumnTimes.NONE.with(
            change(kindOf(change), TouchedColumnTimes.ROOT, Key.NONE, change))
        : TouchedColumnTimes.NONE;
  }

  @Override
  public void parent(Key key, List<FeedEvent.Change> changes) {
    sink.markDirty(mappingSide, embedded(key, changes));
  }

  @Override
  public boolean referencedRow(
      BackReferences.BackReference reference, List<FeedEvent.Change> changes) {
    DirtyKeys.DirtyKey dirtyKey = embedded(reference.row(), changes);
    // No feed says which rows and columns a cascade has changed.
    return sink.markReferencingRecordsDirty(
        mappingSide,
        reference,
        reference.cascades()
            ? new DirtyKeys.DirtyKey(
                reference.row(), now, dirtyKey.editedAt(), PendingChange.UNKNOWN_TIME)
            : dirtyKey);
  }

  private DirtyKeys.DirtyKey embedded(Key key, List<FeedEvent.Change> changes) {
    TouchedColumnTimes history = TouchedColumnTimes.NONE;
    Instant editedAt = PendingChange.UNKNOWN_TIME;
    for (FeedEvent.Change change : changes) {
      // The ledger already shows the rows that Twinbase itself has deleted.
      TouchedColumnTimes.Kind kind =
          readBack.isEmpty() ? kindOf(change) : TouchedColumnTimes.Kind.EDIT;
      TouchedColumnTimes.TimedChange timedChange =
          change(kind, change.dataset(), change.key(), change);
      history = history.with(timedChange);
      editedAt = timedChange.at().isAfter(editedAt) ? timedChange.at() : editedAt;
    }
    return new DirtyKeys.DirtyKey(key, now, editedAt, DirtyKeys.NOT_DELETED, history);
  }

  private static TouchedColumnTimes.Kind kindOf(FeedEvent.Change change) {
    if (change.kind() == FeedEvent.Kind.TOUCHED) {
      return TouchedColumnTimes.Kind.EDIT;
    }
    return change.reinserted() ? TouchedColumnTimes.Kind.REINSERT : TouchedColumnTimes.Kind.DELETE;
  }

  private TouchedColumnTimes.TimedChange change(
      TouchedColumnTimes.Kind kind, String table, Key row, FeedEvent.Change change) {
    // A coarse timestamp must not date Twinbase's delete of a row after its next insert of that
    // row.
    boolean isOwnDelete = isOwnWrite && kind.deletes();
    return new TouchedColumnTimes.TimedChange(
        new TouchedColumnTimes.Target(kind, table, row, change.columns()),
        isOwnDelete ? reader.earliestChangeTime(change) : reader.estimateChangeTime(change, now));
  }

  @Override
  public void scheduleScan() {
    if (!scanRequested) {
      sink.scheduleScan(mappingSide);
    }
    scanRequested = true;
  }
}
