package io.twinbase.engine.sync;

import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.spi.Refusal;
import java.util.HashSet;
import java.util.Set;

/**
 * Reads a lane's next batch while its last is being written to the other side. That is the same as
 * having read it just before: it leaves out the records in doubt, uses only the other store, and
 * hears no feed.
 */
final class Lookahead implements Courier.Escort {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Rescanner rescanner;
  private final Absorber absorber;
  private Set<Lane> ahead = new HashSet<>();

  Lookahead(Ledger ledger, Scheduler scheduler, Rescanner rescanner, Absorber absorber) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.rescanner = rescanner;
    this.absorber = absorber;
  }

  @Override
  public void during(Runnable writing, Lane written, Set<Key> inDoubt) {
    Lane lane = written.opposite();
    Scheduler.Task write = scheduler.start(writing);
    try {
      rescanner.carryOn(lane);
      if (absorber.absorbAhead(lane, inDoubt)) {
        ahead.add(lane);
        ledger.records().tidy();
      }
    } catch (RuntimeException fault) {
      try {
        write.await();
      } catch (RuntimeException also) {
        fault.addSuppressed(also);
      }
      // It ends the session, and must not pass for a refusal of the write.
      throw fault instanceof Refusal refusal ? Stores.refused(refusal).in(lane.store()) : fault;
    }
    write.await();
  }

  /** A mapping that evolves may have to alter the table that is being written. */
  @Override
  public boolean hasWork(Lane written) {
    Lane lane = written.opposite();
    return lane.sends()
        && !lane.route().standing().spec().evolves()
        && !lane.store().equals(lane.opposite().store())
        && (ledger.scans().get(lane.id()).isPresent()
            || ledger.marks().oldest(lane.id()).isPresent());
  }

  /** The lanes that have had their next turn already. */
  Set<Lane> take() {
    Set<Lane> taken = ahead;
    ahead = new HashSet<>();
    return taken;
  }
}
