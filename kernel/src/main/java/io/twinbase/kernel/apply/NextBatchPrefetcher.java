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
 * Reads and merges a side's next batch while the previous batch is being written to the other side.
 * This is equivalent to reading just before the write, because the prefetch skips the records in
 * doubt, does not use the store being written, and drains no change feed.
 */
public final class NextBatchPrefetcher implements BatchWriter.ConcurrentWork {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final ReconciliationScanner scanner;
  private final ChangeMerger merger;
  private Set<MappingSide> prefetched = new HashSet<>();

  public NextBatchPrefetcher(
      Ledger ledger, Scheduler scheduler, ReconciliationScanner scanner, ChangeMerger merger) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.scanner = scanner;
    this.merger = merger;
  }

  @Override
  public void during(
      Runnable writing, SharedLedgerCommit ledgerCommit, MappingSide written, Set<Key> inDoubt) {
    MappingSide mappingSide = written.opposite();
    Scheduler.Task write = scheduler.start(writing);
    try {
      ledgerCommit.await();
      boolean scanned = scanner.continueScan(mappingSide);
      if (merger.mergeAhead(mappingSide, inDoubt)) {
        // If only a scan's page was waiting, anything that the next turn finds is a live change,
        // and is read at once.
        if (!scanned || ledger.dirtyKeys().oldestWithoutFanOuts(mappingSide.id()).isPresent()) {
          prefetched.add(mappingSide);
        }
        ledger.records().flushIfNearlyFull();
      }
    } catch (RuntimeException fault) {
      try {
        write.await();
      } catch (RuntimeException also) {
        if (!also.equals(fault)) {
          fault.addSuppressed(also);
        }
      }
      // The read's failure ends the session, and must not be mistaken for a refusal of the write.
      throw fault instanceof StoreRefusedException refusal
          ? OpenStores.refused(mappingSide.store(), refusal).in(mappingSide.store())
          : fault;
    }
    write.await();
  }

  /**
   * Whether there is a batch to prefetch. A mapping that evolves its schema never prefetches,
   * because it may have to alter the table that is being written.
   */
  @Override
  public boolean hasWork(MappingSide written) {
    MappingSide mappingSide = written.opposite();
    // Other workers must not wait for the written store while this one waits for the other store.
    return mappingSide.sends()
        && !scheduler.isShared(written.store())
        && !mappingSide.running().status().spec().evolves()
        && !mappingSide.store().equals(mappingSide.opposite().store())
        && (ledger.scans().get(mappingSide.id()).isPresent()
            || ledger.dirtyKeys().oldestWithoutFanOuts(mappingSide.id()).isPresent());
  }

  /** Whether the next turn begins with a batch that is ready to be written. */
  public boolean hasPrefetched() {
    return !prefetched.isEmpty();
  }

  /** Returns and forgets the sides whose batch for the next turn has been merged already. */
  public Set<MappingSide> take() {
    Set<MappingSide> taken = prefetched;
    prefetched = new HashSet<>();
    return taken;
  }
}
