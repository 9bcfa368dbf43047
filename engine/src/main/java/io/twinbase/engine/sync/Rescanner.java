package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Write;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Scans;
import io.twinbase.spi.KeyScan;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Marks every record of a lane, a page at a time: first those that the ledger knows, which finds
 * edits and deletes, then those that only the store has. The first copy is such a rescan. The next
 * page is marked only when the last is through, so live changes never queue behind a whole table.
 */
final class Rescanner {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Map<Lane, KeyScan> open = new HashMap<>();
  private Instant lastPage = Instant.EPOCH;

  Rescanner(Ledger ledger, Scheduler scheduler) {
    this.ledger = ledger;
    this.scheduler = scheduler;
  }

  /** Starts a lane's rescan from the beginning. */
  void schedule(Lane lane) {
    if (lane.sends()) {
      boolean knowsNone = ledger.records().keysAfter(lane.route().id(), null, 1).isEmpty();
      // Only a copy shows its progress, and a side that it is filling has nothing to count.
      long total =
          lane.route().state().task() != Mappings.Task.COPY
              ? 0
              : ledger
                  .scans()
                  .get(lane.id())
                  .map(Scans.Scan::total)
                  .orElseGet(() -> lane.endpoint().store().estimate(lane.endpoint().dataset()));
      ledger.scans().put(lane.id(), new Scans.Scan(knowsNone, null, 0, total));
      open.remove(lane);
    }
  }

  /** Takes the first rescan one page further, and says whether it did. */
  boolean advance(List<Lane> lanes) {
    for (Lane lane : lanes) {
      Optional<Scans.Scan> scan = ledger.scans().get(lane.id());
      if (scan.isPresent()) {
        boolean through =
            Stream.of(
                    ledger.marks().oldest(lane.id()),
                    ledger.outbox().oldestUntried(lane.opposite().id(), Write.Phase.UPSERT))
                .flatMap(Optional::stream)
                .allMatch(lastPage::isBefore);
        if (through) {
          markPage(lane, scan.get());
        }
        return through;
      }
    }
    return false;
  }

  private void markPage(Lane lane, Scans.Scan scan) {
    lastPage = scheduler.now();
    Route route = lane.route();
    Endpoint endpoint = lane.endpoint();
    List<Key> page =
        scan.inStore()
            ? open.computeIfAbsent(
                    lane, unused -> endpoint.store().scan(endpoint.dataset(), scan.last()))
                .next(route.batchSize())
            : ledger.records().keysAfter(route.id(), scan.last(), route.batchSize());
    for (Key listed : page) {
      Key key = scan.inStore() ? endpoint.recordKey(listed) : listed;
      if (!scan.inStore() || !ledger.records().has(route.id(), key)) {
        ledger.marks().add(lane.id(), new Marks.Mark(key, lastPage));
      }
    }
    if (!page.isEmpty()) {
      ledger
          .scans()
          .put(
              lane.id(),
              new Scans.Scan(
                  scan.inStore(),
                  page.get(page.size() - 1),
                  scan.done() + (scan.inStore() ? page.size() : 0),
                  scan.total()));
    } else if (!scan.inStore()) {
      // A record that was parked as unreadable has no entry, and may be gone by now.
      ledger.marks().retryUnreadable(lane.id(), lastPage);
      ledger.scans().put(lane.id(), new Scans.Scan(true, null, 0, scan.total()));
    } else {
      finish(lane);
    }
  }

  private void finish(Lane lane) {
    open.remove(lane);
    ledger.scans().remove(lane.id());
    if (ledger.scans().get(lane.opposite().id()).isEmpty()) {
      lane.route().become(lane.route().state().with(Mappings.Task.FOLLOW));
    }
  }

  /** How many records the copies under way have yet to pass. */
  long left(List<Lane> lanes) {
    return lanes.stream()
        .flatMap(lane -> ledger.scans().get(lane.id()).stream())
        .mapToLong(scan -> Math.max(0, scan.total() - scan.done()))
        .sum();
  }
}
