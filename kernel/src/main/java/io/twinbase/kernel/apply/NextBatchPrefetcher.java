package io.twinbase.kernel.apply;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.ChangeMerger;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.scan.ReconciliationScanner;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.StoreRefusedException;
import java.util.HashSet;
import java.util.Set;

/**
 * Reads a lane's next batch while its last is being written to the other side. That is the same as
 * having read it just before: it leaves out the records in doubt, uses only the other store, and
 * hears no feed.
 */
public final class NextBatchPrefetcher implements BatchWriter.ConcurrentWork {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final ReconciliationScanner scanner;
  private final ChangeMerger merger;
  private Set<MappingSide> ahead = new HashSet<>();

  public NextBatchPrefetcher(
      Ledger ledger, Scheduler scheduler, ReconciliationScanner scanner, ChangeMerger merger) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.scanner = scanner;
    this.merger = merger;
  }

  @Override
  public void during(Runnable writing, MappingSide written, Set<Key> inDoubt) {
    MappingSide mappingSide = written.opposite();
    Scheduler.Task write = scheduler.start(writing);
    try {
      boolean scanned = scanner.continueScan(mappingSide);
      if (merger.mergeAhead(mappingSide, inDoubt)) {
        // If only a scan's page was waiting, what the next turn finds is live and is read at once.
        if (!scanned || ledger.dirtyKeys().oldestMarked(mappingSide.id()).isPresent()) {
          ahead.add(mappingSide);
        }
        ledger.records().flushWhileIdle();
      }
    } catch (RuntimeException fault) {
      try {
        write.await();
      } catch (RuntimeException also) {
        fault.addSuppressed(also);
      }
      // It ends the session, and must not pass for a refusal of the write.
      throw fault instanceof StoreRefusedException refusal
          ? OpenStores.refused(refusal).in(mappingSide.store())
          : fault;
    }
    write.await();
  }

  /** A mapping that evolves may have to alter the table that is being written. */
  @Override
  public boolean hasWork(MappingSide written) {
    MappingSide mappingSide = written.opposite();
    // Other workers must not wait for the written store while this one waits for the other store.
    return mappingSide.sends()
        && !scheduler.isShared(written.store())
        && !mappingSide.running().status().spec().evolves()
        && !mappingSide.store().equals(mappingSide.opposite().store())
        && (ledger.scans().get(mappingSide.id()).isPresent()
            || ledger.dirtyKeys().oldestMarked(mappingSide.id()).isPresent());
  }

  /** The lanes that have had their next turn already. */
  public Set<MappingSide> take() {
    Set<MappingSide> taken = ahead;
    ahead = new HashSet<>();
    return taken;
  }
}
