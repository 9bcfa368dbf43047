package io.twinbase.kernel.capture;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.TouchedColumnTimes;
import io.twinbase.spi.FeedEvent;
import java.time.Instant;
import java.util.List;

/**
 * Builds the dirty keys of one mapping side, for changes that arrived together.
 *
 * @param now when the changes arrived
 * @param wasReadBack whether the changes are those of a write whose results the ledger already has
 */
record DirtyKeyBuilder(
    MappingSide mappingSide,
    FeedReader reader,
    Instant now,
    boolean isOwnWrite,
    boolean wasReadBack) {
  /** Returns the dirty key for a change to a record's own row or document. */
  DirtyKeys.DirtyKey ofRoot(Key key, FeedEvent.Change change) {
    return new DirtyKeys.DirtyKey(
        key, now, reader.estimateChangeTime(change, now), deletedAt(change), rootHistory(change));
  }

  /** Returns the dirty key, under the row's own key, for the records that depend on a row. */
  DirtyKeys.DirtyKey ofReferenced(
      BackReferences.BackReference reference, List<FeedEvent.Change> changes) {
    DirtyKeys.DirtyKey dirtyKey = ofEmbedded(reference.row(), changes);
    // No feed says which rows and columns a cascade has changed.
    return reference.cascades()
        ? new DirtyKeys.DirtyKey(
            reference.row(), now, dirtyKey.editedAt(), PendingChange.UNKNOWN_TIME)
        : dirtyKey;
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

  /** Returns the dirty key for changes to rows that are embedded in a record. */
  DirtyKeys.DirtyKey ofEmbedded(Key key, List<FeedEvent.Change> changes) {
    TouchedColumnTimes history = TouchedColumnTimes.NONE;
    Instant editedAt = PendingChange.UNKNOWN_TIME;
    for (FeedEvent.Change change : changes) {
      // The ledger already shows the rows that Twinbase itself has deleted.
      TouchedColumnTimes.Kind kind = wasReadBack ? TouchedColumnTimes.Kind.EDIT : kindOf(change);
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
}
