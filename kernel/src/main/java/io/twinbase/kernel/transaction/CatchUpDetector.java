package io.twinbase.kernel.transaction;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.Ledger;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a flow that has applied transactions in parts is consistent again. Nothing ties the
 * missing parts to their transactions, so every one of those parts has to arrive first.
 */
public final class CatchUpDetector {
  private final Ledger ledger;
  private final TransactionFlow flow;

  /** Since when nothing has been left out, or null if parts are still being applied. */
  private @Nullable Instant wholeSince;

  public CatchUpDetector(Ledger ledger, TransactionFlow flow) {
    this.ledger = ledger;
    this.flow = flow;
  }

  /** Notes that this turn may leave a record of some transaction unwritten. */
  public void noteParts() {
    wholeSince = null;
  }

  /** Marks the flow as consistent, if its last round has left the target at a snapshot. */
  public void afterRound(Instant now) {
    if (flow.partialApplyReason().isEmpty()) {
      wholeSince = null;
    } else if (!flow.hasFallenBack() && flow.covered().equals(flow.sides())) {
      Instant since = wholeSince == null ? now : wholeSince;
      wholeSince = since;
      if (flow.sides().stream().allMatch(source -> hasEverything(source.opposite(), since))) {
        flow.markConsistent();
      }
    }
  }

  /**
   * Two kinds of change are not in the queue yet. One is data that a scan has found missing in the
   * source. The other is a stale write, until the target's own edit has been merged.
   */
  private boolean hasEverything(MappingSide target, Instant since) {
    return ledger.pendingWrites().oldest(target.id()).isEmpty()
        && ledger.dirtyKeys().missing(target.opposite().id()).isEmpty()
        && ledger.dirtyKeys().oldestWithoutFanOuts(target.id()).map(since::isBefore).orElse(true);
  }
}
