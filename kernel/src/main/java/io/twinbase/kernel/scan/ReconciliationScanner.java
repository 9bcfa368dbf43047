package io.twinbase.kernel.scan;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.PartitionKeyFilter;
import io.twinbase.ledger.ScanProgressTable;
import io.twinbase.records.Endpoint;
import io.twinbase.spi.KeyScan;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Marks every record of a lane, a page at a time: first those that the ledger knows, which finds
 * edits and deletes, then those that only the store has. The first copy is such a rescan. The next
 * page is marked only when the last is through, so live changes never queue behind a whole table.
 */
public final class ReconciliationScanner {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final PartitionKeyFilter keyFilter;
  private final Map<Integer, KeyScan> open;
  private Instant lastPage = Instant.EPOCH;
  private int lastSide = -1;
  private boolean advancedEarly;

  public ReconciliationScanner(Ledger ledger, Scheduler scheduler, PartitionKeyFilter keyFilter) {
    this(ledger, scheduler, keyFilter, new HashMap<>());
  }

  private ReconciliationScanner(
      Ledger ledger,
      Scheduler scheduler,
      PartitionKeyFilter keyFilter,
      Map<Integer, KeyScan> open) {
    this.open = open;
    this.keyFilter = keyFilter;
    this.ledger = ledger;
    this.scheduler = scheduler;
  }

  /** A scanner for one pipeline, which shares this one's cursors but keeps a pace of its own. */
  public ReconciliationScanner withOwnPace() {
    return new ReconciliationScanner(ledger, scheduler, keyFilter, open);
  }

  /**
   * Asks for a whole rescan. One under way is finished first, so that frequent doubts cannot starve
   * its end.
   */
  public void schedule(MappingSide mappingSide) {
    Optional<ScanProgressTable.ScanProgress> present = ledger.scans().get(mappingSide.id());
    if (present.isPresent() && present.get().keysOnly()) {
      restart(mappingSide.id());
    } else if (present.isPresent() && present.get().stage() != ScanProgressTable.Stage.NEW) {
      ledger.scans().put(mappingSide.id(), present.get().toBeRepeated());
    } else if (present.isEmpty() && mappingSide.sends()) {
      boolean copies = mappingSide.running().state().task().copies();
      // Only a copy shows its progress, and a side that it is filling has nothing to count.
      begin(
          mappingSide,
          copies
              ? mappingSide
                      .ask(
                          () ->
                              mappingSide
                                  .endpoint()
                                  .store()
                                  .estimate(mappingSide.endpoint().dataset()),
                          scheduler)
                      .orElse(0L)
                  / keyFilter.partitions()
              : 0);
    }
  }

  /** Asks for a pass over the keys alone, which finds rows and documents that have come or gone. */
  public void scheduleKeyOnly(MappingSide mappingSide) {
    Optional<ScanProgressTable.ScanProgress> present = ledger.scans().get(mappingSide.id());
    if (present.isEmpty() || present.get().keysOnly()) {
      ledger
          .scans()
          .put(
              mappingSide.id(),
              new ScanProgressTable.ScanProgress(
                  false, null, 0, 0, scheduler.now(), ScanProgressTable.Stage.NEW, true));
      open.remove(mappingSide.id());
    }
  }

  /** Has a lane read from its start, even if it is a one-way target or cannot be reached now. */
  public void restart(int sideId) {
    ledger
        .scans()
        .put(
            sideId,
            new ScanProgressTable.ScanProgress(
                false, null, 0, 0, scheduler.now(), ScanProgressTable.Stage.NEW, false));
    open.remove(sideId);
  }

  private void begin(MappingSide mappingSide, long total) {
    boolean knowsNone = ledger.records().isEmpty(mappingSide.running().id());
    ledger
        .scans()
        .put(
            mappingSide.id(),
            new ScanProgressTable.ScanProgress(
                knowsNone, null, 0, total, scheduler.now(), ScanProgressTable.Stage.NEW, false));
    open.remove(mappingSide.id());
  }

  /**
   * Takes the oldest rescan one page further, unless its lane is {@code ahead}, and says whether it
   * did.
   */
  public boolean advance(List<MappingSide> sides, Set<MappingSide> ahead) {
    if (advancedEarly) {
      advancedEarly = false;
      return true;
    }
    MappingSide oldest = null;
    for (MappingSide mappingSide : sides) {
      if (ledger.scans().get(mappingSide.id()).isPresent()
          && (oldest == null || scanOf(mappingSide).since().isBefore(scanOf(oldest).since()))) {
        oldest = mappingSide;
      }
    }
    if (oldest == null || ahead.contains(oldest) || !isThrough(oldest)) {
      return false;
    }
    if (lastSide != oldest.id()) {
      MappingSide opposite = oldest.opposite();
      scheduler.runWithStoreLocked(opposite.store(), () -> finishIfEmpty(opposite));
    }
    lastSide = oldest.id();
    advance(oldest);
    return true;
  }

  /**
   * Like {@link #advance}, if it is this side's turn, and in place of the next advance. It uses no
   * other store, and says whether it took the scan further.
   */
  public boolean continueScan(MappingSide mappingSide) {
    boolean continues =
        mappingSide.id() == lastSide
            && ledger.scans().get(mappingSide.id()).isPresent()
            && isThrough(mappingSide);
    if (continues) {
      advance(mappingSide);
      advancedEarly = true;
    }
    return continues;
  }

  private ScanProgressTable.ScanProgress scanOf(MappingSide mappingSide) {
    return ledger.scans().get(mappingSide.id()).orElseThrow();
  }

  /** The lock keeps another worker from scheduling a scan of this side in the middle of a page. */
  private void advance(MappingSide mappingSide) {
    scheduler.runWithStoreLocked(mappingSide.store(), () -> scanPage(mappingSide));
  }

  private void scanPage(MappingSide mappingSide) {
    ScanProgressTable.ScanProgress scan = scanOf(mappingSide);
    mappingSide
        .ask(() -> nextPage(mappingSide, scan), scheduler)
        .ifPresent(
            page ->
                mappingSide
                    .ask(() -> toRead(mappingSide, scan, page), scheduler)
                    .ifPresentOrElse(
                        records -> mark(mappingSide, scan, page, records),
                        () -> open.remove(mappingSide.id())));
  }

  /** Scanned after the copy, a side that began empty would show only what that had written. */
  private void finishIfEmpty(MappingSide mappingSide) {
    if (ledger
            .scans()
            .get(mappingSide.id())
            .filter(scan -> scan.inStore() && scan.stage() == ScanProgressTable.Stage.NEW)
            .isPresent()
        && ledger.records().isEmpty(mappingSide.running().id())
        && mappingSide
            .ask(
                () ->
                    mappingSide
                        .endpoint()
                        .store()
                        .scan(mappingSide.endpoint().dataset(), null)
                        .next(1)
                        .isEmpty(),
                scheduler)
            .orElse(false)) {
      finish(mappingSide);
    }
  }

  /** The last page must have been read, and the one before it written. */
  private boolean isThrough(MappingSide mappingSide) {
    return ledger
            .dirtyKeys()
            .oldestMarked(mappingSide.id())
            .filter(since -> !since.isAfter(lastPage))
            .isEmpty()
        && (mappingSide.running().isDumping()
            || ledger
                .pendingWrites()
                .oldestUntried(mappingSide.opposite().id(), RecordWritePlan.Phase.UPSERT)
                .filter(lastPage::isAfter)
                .isEmpty());
  }

  private List<Key> nextPage(MappingSide mappingSide, ScanProgressTable.ScanProgress scan) {
    int size = mappingSide.running().backgroundPageSize();
    if (!scan.inStore()) {
      return ledger.records().keysAfter(mappingSide.running().id(), scan.last(), size);
    }
    // What only a one-way target has is none of our business.
    if (!mappingSide.sends() || keyFilter.equals(PartitionKeyFilter.NONE)) {
      return List.of();
    }
    KeyScan cursor = open.get(mappingSide.id());
    if (cursor == null) {
      Endpoint endpoint = mappingSide.endpoint();
      cursor =
          canLeap(mappingSide)
              ? new PartitionKeyScan(endpoint, keyFilter, scan.last())
              : endpoint.store().scan(endpoint.dataset(), scan.last());
      open.put(mappingSide.id(), cursor);
    }
    return cursor.next(size);
  }

  /**
   * Only if the store's keys are the records' own, and are integers that it lists in their order.
   */
  private boolean canLeap(MappingSide mappingSide) {
    return keyFilter.partitions() > 1
        && mappingSide.endpoint().store().listsNumbersInOrder()
        && mappingSide.running().plan().keyResolver().arePlainIntegers();
  }

  private Collection<Key> toRead(
      MappingSide mappingSide, ScanProgressTable.ScanProgress scan, List<Key> page) {
    RunningMapping running = mappingSide.running();
    if (scan.inStore()) {
      return ledger
          .records()
          .unknownKeys(
              running.id(),
              mappingSide.endpoint().recordKeys(page).stream().filter(keyFilter::owns).toList());
    } else if (!scan.keysOnly() || page.isEmpty()) {
      return page;
    }
    Map<Key, Set<BackReferences.BackReference>> linked = new LinkedHashMap<>();
    Map<Key, Set<BackReferences.BackReference>> known =
        mappingSide.endpoint().usesBackReferences()
            ? ledger.backReferences().of(mappingSide.id(), page)
            : Map.of();
    page.forEach(key -> linked.put(key, known.getOrDefault(key, Set.of())));
    return mappingSide.endpoint().recordsWithMissingRows(linked);
  }

  private void mark(
      MappingSide mappingSide,
      ScanProgressTable.ScanProgress scan,
      List<Key> page,
      Collection<Key> records) {
    lastPage = scheduler.now();
    RunningMapping running = mappingSide.running();
    records.forEach(
        key -> ledger.dirtyKeys().add(mappingSide.id(), new DirtyKeys.DirtyKey(key, lastPage)));
    if (!page.isEmpty()) {
      ledger
          .scans()
          .put(
              mappingSide.id(),
              scan.at(
                  scan.inStore(),
                  page.get(page.size() - 1),
                  scan.done() + (scan.inStore() ? page.size() : 0)));
    } else if (!scan.inStore()) {
      // A record that was parked as unreadable has no entry, and may be gone by now.
      ledger.dirtyKeys().retryUnreadable(mappingSide.id(), lastPage);
      ledger.scans().put(mappingSide.id(), scan.at(true, null, 0));
    } else {
      // A person's choice for lost records holds for one pass, however many doubts follow.
      if (scan.stage() != ScanProgressTable.Stage.AGAIN
          || !(running.state().task().copies()
              || running.state().task() == MappingStateTable.Task.FILL)) {
        finish(mappingSide);
      }
      if (scan.stage() == ScanProgressTable.Stage.AGAIN) {
        begin(mappingSide, 0);
      }
    }
  }

  private void finish(MappingSide mappingSide) {
    if (mappingSide.holdsRows()) {
      mappingSide.running().dumping(false);
    }
    open.remove(mappingSide.id());
    ledger.scans().remove(mappingSide.id());
    if (ledger.scans().get(mappingSide.opposite().id()).isEmpty()
        && mappingSide.running().state().task().preferred().isEmpty()) {
      mappingSide
          .running()
          .update(mappingSide.running().state().with(MappingStateTable.Task.FOLLOW));
    }
  }

  /** How many records the copies under way have yet to pass. */
  long left(List<MappingSide> sides) {
    return sides.stream()
        .flatMap(mappingSide -> ledger.scans().get(mappingSide.id()).stream())
        .mapToLong(scan -> Math.max(0, scan.total() - scan.done()))
        .sum();
  }
}
