package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Marker;
import io.twinbase.engine.ledger.ChangeHistory;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.spi.FeedEvent;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/** Marks one lane's records for the changes that arrived together. */
final class LaneMarker implements Marker {
  private final Hearer hearer;
  private final Lane lane;
  private final FeedPump pump;
  private final Instant now;
  private final Set<Key> readBack;
  private boolean rescanning;

  /** {@code readBack} are the records that the ledger already has as these changes left them. */
  LaneMarker(Hearer hearer, Lane lane, FeedPump pump, Instant now, Set<Key> readBack) {
    this.hearer = hearer;
    this.lane = lane;
    this.pump = pump;
    this.now = now;
    this.readBack = readBack;
  }

  @Override
  public void record(Key key, FeedEvent.Change change) {
    if (change.kind() == FeedEvent.Kind.REKEYED) {
      hearer.rekeyed(lane, key);
    }
    if (!readBack.contains(key)) {
      hearer.mark(
          lane,
          new Marks.Mark(
              key, now, pump.estimate(change, now), deletedAt(change), rootHistory(change)));
    }
  }

  /** A mark has the time of a delete only if that delete can have ended the record. */
  private Instant deletedAt(FeedEvent.Change change) {
    if (change.kind() == FeedEvent.Kind.TOUCHED) {
      return Marks.NOT_DELETED;
    }
    return change.reinserted() ? Debt.UNKNOWN : pump.earliest(change);
  }

  /** A history is left out where it would say no more than the mark's own times. */
  private ChangeHistory rootHistory(FeedEvent.Change change) {
    boolean addsDetail =
        change.kind() == FeedEvent.Kind.TOUCHED
            ? change.columns() != null
                || (lane.holdsRows() && !lane.route().mapping().root().embeds().isEmpty())
            : change.reinserted() || !pump.feed().grain().isZero();
    return addsDetail
        ? ChangeHistory.NONE.with(touch(kindOf(change), ChangeHistory.ROOT, Key.NONE, change))
        : ChangeHistory.NONE;
  }

  @Override
  public void parent(Key key, List<FeedEvent.Change> changes) {
    hearer.mark(lane, embedded(key, changes));
  }

  @Override
  public boolean linked(Links.Link link, List<FeedEvent.Change> changes) {
    Marks.Mark mark = embedded(link.row(), changes);
    // No feed says which rows and columns a cascade has changed.
    return hearer.markLinked(
        lane,
        link,
        link.cascades() ? new Marks.Mark(link.row(), now, mark.editedAt(), Debt.UNKNOWN) : mark);
  }

  private Marks.Mark embedded(Key key, List<FeedEvent.Change> changes) {
    ChangeHistory history = ChangeHistory.NONE;
    Instant editedAt = Debt.UNKNOWN;
    for (FeedEvent.Change change : changes) {
      // The ledger already shows the rows that Twinbase itself has deleted.
      ChangeHistory.Kind kind = readBack.isEmpty() ? kindOf(change) : ChangeHistory.Kind.EDIT;
      ChangeHistory.Touch touch = touch(kind, change.dataset(), change.key(), change);
      history = history.with(touch);
      editedAt = touch.at().isAfter(editedAt) ? touch.at() : editedAt;
    }
    return new Marks.Mark(key, now, editedAt, Marks.NOT_DELETED, history);
  }

  private static ChangeHistory.Kind kindOf(FeedEvent.Change change) {
    if (change.kind() == FeedEvent.Kind.TOUCHED) {
      return ChangeHistory.Kind.EDIT;
    }
    return change.reinserted() ? ChangeHistory.Kind.REINSERT : ChangeHistory.Kind.DELETE;
  }

  private ChangeHistory.Touch touch(
      ChangeHistory.Kind kind, String table, Key row, FeedEvent.Change change) {
    return new ChangeHistory.Touch(
        new ChangeHistory.Target(kind, table, row, change.columns()), pump.estimate(change, now));
  }

  @Override
  public void rescan() {
    if (!rescanning) {
      hearer.rescan(lane);
    }
    rescanning = true;
  }
}
