package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.EqualEdits;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.engine.ledger.Ledger;
import java.time.Instant;

/**
 * Tells an application's edit from one of Twinbase's own writes that the ledger does not know as
 * such. Both look like an edit that equals the other side's, but only the first can have lost an
 * increment.
 */
final class OwnWrites {
  private final Ledger ledger;
  private final Instant sessionBegan;

  OwnWrites(Ledger ledger, Instant sessionBegan) {
    this.ledger = ledger;
    this.sessionBegan = sessionBegan;
  }

  /** The outcome of merging a lane's reading, without the conflicts that an own write explains. */
  Outcome discount(Lane lane, Entry before, Outcome outcome) {
    Route route = lane.route();
    return EqualEdits.dismiss(
        route.mapping(),
        before,
        outcome,
        field -> mayHaveLanded(lane, before) || route.isInRing(field));
  }

  /**
   * Without receipts, a write that committed just before a fault is found again as an edit. Each
   * fault ends its session, so that write can only be of an edit which an earlier session read.
   */
  private boolean mayHaveLanded(Lane lane, Entry before) {
    return before.view(lane.side().other()).seenAt().isBefore(sessionBegan)
        && ledger.checkpoints().batches(lane.store()).isEmpty();
  }
}
