package io.twinbase.engine.sync;

import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Marks;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Decides about records that went missing with no delete in any feed: a file in the middle of a
 * save, an unmounted folder, a gap in a log. A few that stay missing are deletes. Many need a
 * person.
 */
final class LossGuard {
  private static final Duration GRACE = Duration.ofMillis(500);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
  private static final int ALWAYS_PLAUSIBLE = 10;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Intake intake;

  LossGuard(Ledger ledger, Scheduler scheduler, Intake intake) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.intake = intake;
  }

  /** Says whether it decided anything. */
  boolean review(Lane lane) {
    // The read may simply have been ahead of the feed, whose events then explain the loss.
    if (!isRipe(lane) || !intake.catchUp(LONGEST_WAIT) || !isRipe(lane)) {
      return false;
    }
    long missing = ledger.marks().missing(lane.id()).orElseThrow().count();
    long known = missing > ALWAYS_PLAUSIBLE ? ledger.records().count(lane.route().id()) : 0;
    if (missing > ALWAYS_PLAUSIBLE && missing * 10 > known) {
      lane.route()
          .pause(
              missing
                  + " of "
                  + known
                  + " records are missing from "
                  + lane.place()
                  + ". "
                  + lane.route().adviceOnLoss());
    } else {
      ledger.marks().acceptMissing(lane.id());
    }
    return true;
  }

  /** Whether the losses have stopped coming, so that they can be counted. */
  private boolean isRipe(Lane lane) {
    Instant now = scheduler.now();
    Optional<Marks.Missing> missing = ledger.marks().missing(lane.id());
    return missing.isPresent()
        && ledger.scans().get(lane.id()).isEmpty()
        && ledger.marks().oldest(lane.id()).filter(missing.get().last()::isAfter).isEmpty()
        && (missing.get().last().plus(GRACE).isBefore(now)
            || missing.get().first().plus(LONGEST_WAIT).isBefore(now));
  }
}
