package io.twinbase.kernel.merge;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.mapping.DocumentExpiryMonitor;
import io.twinbase.kernel.mapping.HeldLossCounter;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RecordLoss;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.PartitionKeyFilter;
import io.twinbase.ledger.ScanProgressTable;
import io.twinbase.records.RecordReadResult;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides about what went missing with no delete in any feed: a file in the middle of a save, an
 * unmounted folder, a gap in a log, a field renamed in every document. A few that stay missing are
 * deletes. The mapping pauses for a large share of its records or of its rows, and for all of
 * several records, however few they are.
 */
public final class MassLossGuard {
  private static final Duration GRACE = Duration.ofMillis(500);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
  public static final int FEW = 10;
  private static final int SEVERAL = 2;
  private static final int PAGE = 100;
  private static final Duration INFANCY = Duration.ofSeconds(30);
  private static final int MOST_NEWBORNS = 100_000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final ChangeCapture capture;
  private final int alwaysPlausible;
  private final Map<Newborn, Instant> newborns = new LinkedHashMap<>();

  private final Map<MappingSide, Instant> behindAt = new HashMap<>();

  private record Newborn(MappingSide mappingSide, Key key) {}

  public MassLossGuard(
      Ledger ledger, Scheduler scheduler, ChangeCapture capture, PartitionKeyFilter keyFilter) {
    alwaysPlausible = FEW / keyFilter.partitions();
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.capture = capture;
  }

  /**
   * Whether a reading lacks a record, a field or rows, and nobody has said that they were deleted.
   * The caller has to hold such a record back.
   */
  static boolean isUnexplained(
      MappingSide mappingSide,
      DirtyKeys.DirtyKey dirtyKey,
      RecordState state,
      RecordReadResult.Found found,
      boolean scanning) {
    RecordLoss loss =
        isExplained(mappingSide, dirtyKey, state, found)
            ? RecordLoss.NONE
            : RecordLoss.of(
                mappingSide,
                state,
                found,
                scanning && dirtyKey.editedAt().equals(PendingChange.UNKNOWN_TIME),
                scanning && !mappingSide.running().state().task().copies());
    held(mappingSide).note(dirtyKey.key(), loss);
    return !loss.isEmpty();
  }

  private static boolean isExplained(
      MappingSide mappingSide,
      DirtyKeys.DirtyKey dirtyKey,
      RecordState state,
      RecordReadResult.Found found) {
    return MissingDataRules.acceptsDeletes(mappingSide)
        || mappingSide.policy().absenceMeansDelete()
        || !state.lastRead(mappingSide.side()).exists()
        || !mappingSide.sends()
        || dirtyKey.explainsLoss()
        || found.departed()
        || LossRestorePlan.of(mappingSide, dirtyKey, state, found).isPresent()
        || (!found.content().exists()
            && mappingSide
                .running()
                .status()
                .expiry(mappingSide)
                .filter(expiry -> expiry.wasDue(dirtyKey, state))
                .isPresent());
  }

  private static HeldLossCounter held(MappingSide mappingSide) {
    return mappingSide.running().status().heldLosses(mappingSide.side());
  }

  /** A record was made on this side. If it goes again at once, that only undoes its making. */
  void born(MappingSide mappingSide, Key key) {
    if (newborns.size() < MOST_NEWBORNS) {
      newborns.putIfAbsent(new Newborn(mappingSide, key), scheduler.now());
    }
  }

  /** Says whether it decided anything. */
  public boolean review(List<MappingSide> sides) {
    forgetGrownUps();
    boolean any = false;
    for (MappingSide mappingSide : sides) {
      any |= review(mappingSide);
    }
    return any;
  }

  private boolean review(MappingSide mappingSide) {
    if (!isRipe(mappingSide)) {
      return false;
    }
    if (held(mappingSide).records()
        < Math.min(missing(mappingSide), HeldLossCounter.MOST_RECORDS)) {
      ledger.dirtyKeys().retryMissing(mappingSide.id());
      return true;
    }
    Optional<DocumentExpiryMonitor> expiry = mappingSide.running().status().expiry(mappingSide);
    expiry.ifPresent(DocumentExpiryMonitor::refresh);
    boolean expired = expiry.filter(DocumentExpiryMonitor::expiresUnannounced).isPresent();
    boolean grave =
        expired
            || missing(mappingSide) > alwaysPlausible
            || describeMassLoss(mappingSide).isPresent();
    // The read may simply have been ahead of the feed, whose events then explain the loss.
    if (!mappingSide.running().isActive()
        || (grave
            && !(capture.catchUp(mappingSide.running(), LONGEST_WAIT)
                && isRipe(mappingSide)
                && !isBeingReread(mappingSide)))) {
      return false;
    }
    for (Newborn newborn : newborns.keySet()) {
      if (newborn.mappingSide().equals(mappingSide)) {
        ledger.dirtyKeys().acceptMissing(mappingSide.id(), newborn.key());
        held(mappingSide).release(newborn.key());
      }
    }
    Optional<String> massLoss =
        grave && !expired ? describeMassLoss(mappingSide) : Optional.empty();
    if (massLoss.isPresent()) {
      mappingSide
          .running()
          .status()
          .pauseForLoss(
              mappingSide.side(),
              MappingStateTable.Cause.MISSING,
              massLoss.get(),
              held(mappingSide).parts());
    } else {
      ledger.dirtyKeys().acceptMissing(mappingSide.id());
    }
    held(mappingSide).clear();
    return true;
  }

  /** Whether events have released some held records, whose losses still count until their read. */
  private boolean isBeingReread(MappingSide mappingSide) {
    return ledger.dirtyKeys().oldestMarked(mappingSide.id()).isPresent()
        && ledger
            .dirtyKeys()
            .missing(mappingSide.id())
            .filter(missing -> missing.count() < held(mappingSide).records())
            .filter(missing -> scheduler.now().isBefore(missing.first().plus(LONGEST_WAIT)))
            .isPresent();
  }

  /** Empty if the held losses are few enough to be meant. */
  private Optional<String> describeMassLoss(MappingSide mappingSide) {
    long missing = missing(mappingSide);
    long known = ledger.recordCounts().of(mappingSide.running().id());
    if (isMassLoss(missing, known, alwaysPlausible)) {
      return Optional.of(
          "%d of %d records are missing from %s, or have lost a field or its value."
              .formatted(missing, known, mappingSide.place()));
    }
    long vanished = Math.min(missing, held(mappingSide).vanishedRecords());
    if (vanished >= SEVERAL
        && lastRead(mappingSide)
            .allMatch(record -> isVanishedOrNew(mappingSide, record.getKey()))) {
      return Optional.of(
          "All %d records are missing from %s.".formatted(vanished, mappingSide.place()));
    }
    long rows = held(mappingSide).rows();
    if (rows <= alwaysPlausible) {
      return Optional.empty();
    }
    // No more rows are counted than it takes to show that the loss is a small share.
    long knownRows = 0;
    Iterator<Map.Entry<Key, RecordContent>> records = lastRead(mappingSide).iterator();
    while (isMassLoss(rows, knownRows, alwaysPlausible) && records.hasNext()) {
      knownRows += RecordLoss.countRows(mappingSide.running().mapping(), records.next().getValue());
    }
    return isMassLoss(rows, knownRows, alwaysPlausible)
        ? Optional.of(
            "%d of %d rows, embedded ones included, are missing from %s."
                .formatted(rows, knownRows, mappingSide.place()))
        : Optional.empty();
  }

  private boolean isVanishedOrNew(MappingSide mappingSide, Key record) {
    return held(mappingSide).hasVanished(record)
        || newborns.containsKey(new Newborn(mappingSide, record));
  }

  /** The records that a side held when each was last merged. They are read as they are needed. */
  private Stream<Map.Entry<Key, RecordContent>> lastRead(MappingSide mappingSide) {
    int mapping = mappingSide.running().id();
    return Stream.iterate(
            ledger.records().keysAfter(mapping, null, PAGE),
            page -> !page.isEmpty(),
            page -> ledger.records().keysAfter(mapping, page.get(page.size() - 1), PAGE))
        .flatMap(List::stream)
        .map(key -> Map.entry(key, ledger.records().get(mapping, key).lastRead(mappingSide.side())))
        .filter(record -> record.getValue().exists());
  }

  public static boolean isMassLoss(long lost, long known, int alwaysPlausible) {
    return lost > alwaysPlausible && lost * 10 > known;
  }

  private long missing(MappingSide mappingSide) {
    return ledger.dirtyKeys().missing(mappingSide.id()).map(DirtyKeys.Missing::count).orElse(0L);
  }

  private void forgetGrownUps() {
    Instant cutoff = scheduler.now().minus(INFANCY);
    Iterator<Instant> births = newborns.values().iterator();
    while (births.hasNext() && births.next().isBefore(cutoff)) {
      births.remove();
    }
  }

  /** Whether the losses have stopped coming, and all that was marked until then has been read. */
  private boolean isRipe(MappingSide mappingSide) {
    DirtyKeys.Missing missing = ledger.dirtyKeys().missing(mappingSide.id()).orElse(null);
    if (missing == null) {
      return false;
    }
    Instant deadline = missing.first().plus(LONGEST_WAIT);
    Instant lull = Collections.min(List.of(missing.last().plus(GRACE), deadline));
    Stream<Optional<Instant>> unread =
        Stream.of(
            ledger.dirtyKeys().oldestMarked(mappingSide.id()),
            ledger.scans().get(mappingSide.id()).map(ScanProgressTable.ScanProgress::since));
    if (unread.flatMap(Optional::stream).anyMatch(lull::isAfter)) {
      // Behind a backlog, the grace starts when the files are read, and not when they were marked.
      behindAt.put(mappingSide, scheduler.now());
      return false;
    }
    Instant now = scheduler.now();
    Instant graceEnds = behindAt.getOrDefault(mappingSide, Instant.EPOCH).plus(GRACE);
    return now.isAfter(lull) && (now.isAfter(graceEnds) || now.isAfter(deadline));
  }
}
