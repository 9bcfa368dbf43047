package io.twinbase.kernel.merge;

import io.twinbase.core.reconcile.DuplicateEditFilter;
import io.twinbase.core.reconcile.MergeResult;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.ledger.Ledger;
import java.time.Instant;

/**
 * Tells an application's edit from one of Twinbase's own writes that the ledger does not know as
 * such. Both look like an edit that equals the other side's, but only the first can have lost an
 * increment.
 */
final class FalseConflictFilter {
  private final Ledger ledger;
  private final Instant sessionBegan;

  FalseConflictFilter(Ledger ledger, Instant sessionBegan) {
    this.ledger = ledger;
    this.sessionBegan = sessionBegan;
  }

  /** The outcome of merging a lane's reading, without the conflicts that an own write explains. */
  MergeResult discount(MappingSide mappingSide, RecordState before, MergeResult outcome) {
    RunningMapping running = mappingSide.running();
    return DuplicateEditFilter.dismiss(
        running.mapping(),
        before,
        outcome,
        field -> mayHaveLanded(mappingSide, before) || running.isInRing(field));
  }

  /**
   * Without receipts, a write that committed just before a fault is found again as an edit. Each
   * fault ends its session, so that write can only be of an edit which an earlier session read.
   */
  private boolean mayHaveLanded(MappingSide mappingSide, RecordState before) {
    return before.sideState(mappingSide.side().other()).lastReadAt().isBefore(sessionBegan)
        && ledger.checkpoints().batches(mappingSide.store()).isEmpty();
  }
}
