package io.twinbase.kernel.merge;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.mapping.DocumentExpiryClassifier;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.SuspectedDataLoss;
import io.twinbase.kernel.mapping.UnconfirmedDeleteCounter;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides whether to replicate data that went missing with no delete event in any feed. The cause
 * may be a file in the middle of a save, an unmounted folder, lost history, or a field renamed in
 * every document.
 *
 * <p>A few records that stay missing are deletes. The mapping pauses instead if a large share of
 * its records or of its rows is missing, or if it has at least two records and all are missing.
 */
public final class MassDeleteGuard {
  private static final Duration GRACE_PERIOD = Duration.ofMillis(500);
  private static final Duration MAX_WAIT = Duration.ofSeconds(10);
  public static final int MAX_PLAUSIBLE_LOSS = 10;
  private static final int MIN_TOTAL_LOSS = 2;
  private static final int PAGE_SIZE = 100;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final ChangeCapture capture;
  private final int alwaysPlausible;
  private final RecentInserts recentInserts = new RecentInserts();

  private final Map<MappingSide, Instant> behindAt = new HashMap<>();

  public MassDeleteGuard(
      Ledger ledger, Scheduler scheduler, ChangeCapture capture, PartitionKeyFilter keyFilter) {
    alwaysPlausible = MAX_PLAUSIBLE_LOSS / keyFilter.partitions();
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.capture = capture;
  }

  /**
   * Whether a read lacks a record, a field or rows, and nothing has reported them as deleted. The
   * caller has to hold such a record back.
   */
  static boolean isUnexplained(
      MappingSide mappingSide,
      DirtyKeys.DirtyKey dirtyKey,
      RecordState state,
      RecordReadResult.Found found,
      boolean scanning) {
    SuspectedDataLoss loss =
        isExplained(mappingSide, dirtyKey, state, found)
            ? SuspectedDataLoss.NONE
            : SuspectedDataLoss.of(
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
    return MissingDataDeleteDecider.acceptsDeletes(mappingSide)
        || mappingSide.policy().absenceMeansDelete()
        || !state.lastRead(mappingSide.side()).exists()
        || !mappingSide.sends()
        || dirtyKey.explainsLoss()
        || found.departed()
        || MissingDataRestorePlan.of(mappingSide, dirtyKey, state, found).isPresent()
        || (!found.content().exists()
            && mappingSide
                .running()
                .status()
                .expiry(mappingSide)
                .filter(expiry -> expiry.wasDue(dirtyKey, state))
                .isPresent());
  }

  private static UnconfirmedDeleteCounter held(MappingSide mappingSide) {
    return mappingSide.running().status().heldLosses(mappingSide.side());
  }

  /**
   * Notes that a record was inserted on this side. If the record vanishes again soon, that only
   * undoes the insert and is no loss.
   */
  void noteInsert(MappingSide mappingSide, Key key, Instant readAt) {
    recentInserts.add(mappingSide, key, readAt);
  }

  /**
   * Accepts the held losses that are due as deletes, or pauses their mapping. Returns whether it
   * decided anything.
   */
  public boolean review(List<MappingSide> sides) {
    recentInserts.forgetOld(scheduler.now());
    boolean any = false;
    for (MappingSide mappingSide : sides) {
      any |= review(mappingSide);
    }
    return any;
  }

  private boolean review(MappingSide mappingSide) {
    if (!isReadyToDecide(mappingSide)) {
      return false;
    }
    if (held(mappingSide).records()
        < Math.min(missing(mappingSide), UnconfirmedDeleteCounter.MAX_RECORDS)) {
      ledger.dirtyKeys().retryMissing(mappingSide.id());
      return true;
    }
    Optional<DocumentExpiryClassifier> expiry = mappingSide.running().status().expiry(mappingSide);
    expiry.ifPresent(DocumentExpiryClassifier::refresh);
    boolean expired = expiry.filter(DocumentExpiryClassifier::expiresUnannounced).isPresent();
    boolean needsCatchUp =
        expired
            || missing(mappingSide) > alwaysPlausible
            || describeMassLoss(mappingSide).isPresent();
    // The read may simply have been ahead of the feed, whose events then explain the loss.
    if (!mappingSide.running().isActive()
        || (needsCatchUp
            && !(capture.catchUp(mappingSide.running(), MAX_WAIT)
                && isReadyToDecide(mappingSide)
                && !isBeingReread(mappingSide)))) {
      return false;
    }
    for (Key inserted : recentInserts.of(mappingSide)) {
      ledger.dirtyKeys().acceptMissing(mappingSide.id(), inserted);
      held(mappingSide).release(inserted);
    }
    Optional<String> massLoss =
        needsCatchUp && !expired ? describeMassLoss(mappingSide) : Optional.empty();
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
    return ledger.dirtyKeys().oldestWithoutFanOuts(mappingSide.id()).isPresent()
        && ledger
            .dirtyKeys()
            .missing(mappingSide.id())
            .filter(missing -> missing.count() < held(mappingSide).records())
            .filter(missing -> scheduler.now().isBefore(missing.first().plus(MAX_WAIT)))
            .isPresent();
  }

  /** Describes the held losses, or returns empty if they are few enough to be intended. */
  private Optional<String> describeMassLoss(MappingSide mappingSide) {
    long missing = missing(mappingSide);
    long known = ledger.recordCounts().of(mappingSide.running().id());
    if (isMassLoss(missing, known, alwaysPlausible)) {
      return Optional.of(
          "%d of %d records are missing from %s, or have lost a field or a field's value."
              .formatted(missing, known, mappingSide.place()));
    }
    long vanished = Math.min(missing, held(mappingSide).vanishedRecords());
    if (vanished >= MIN_TOTAL_LOSS && areAllVanishedOrNew(mappingSide)) {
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
      knownRows +=
          SuspectedDataLoss.countRows(mappingSide.running().mapping(), records.next().getValue());
    }
    return isMassLoss(rows, knownRows, alwaysPlausible)
        ? Optional.of(
            "%d of %d rows, embedded ones included, are missing from %s."
                .formatted(rows, knownRows, mappingSide.place()))
        : Optional.empty();
  }

  private boolean areAllVanishedOrNew(MappingSide mappingSide) {
    Set<Key> inserted = recentInserts.of(mappingSide);
    return lastRead(mappingSide)
        .map(Map.Entry::getKey)
        .allMatch(key -> held(mappingSide).hasVanished(key) || inserted.contains(key));
  }

  /** Returns the last-read version of each record of a side. The ledger is read lazily. */
  private Stream<Map.Entry<Key, RecordContent>> lastRead(MappingSide mappingSide) {
    int mapping = mappingSide.running().id();
    return Stream.iterate(
            ledger.records().keysAfter(mapping, null, PAGE_SIZE),
            page -> !page.isEmpty(),
            page -> ledger.records().keysAfter(mapping, page.get(page.size() - 1), PAGE_SIZE))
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

  /**
   * Whether new losses have stopped arriving, and every key that was dirty until then has been
   * read.
   */
  private boolean isReadyToDecide(MappingSide mappingSide) {
    DirtyKeys.Missing missing = ledger.dirtyKeys().missing(mappingSide.id()).orElse(null);
    if (missing == null) {
      return false;
    }
    Instant deadline = missing.first().plus(MAX_WAIT);
    Instant quietAt = Collections.min(List.of(missing.last().plus(GRACE_PERIOD), deadline));
    Stream<Optional<Instant>> unread =
        Stream.of(
            ledger.dirtyKeys().oldestWithoutFanOuts(mappingSide.id()),
            ledger.scans().get(mappingSide.id()).map(ScanProgressTable.ScanProgress::since));
    if (unread.flatMap(Optional::stream).anyMatch(quietAt::isAfter)) {
      // Behind a backlog, the grace period starts when the records are read, and not when they were
      // marked dirty.
      behindAt.put(mappingSide, scheduler.now());
      return false;
    }
    Instant now = scheduler.now();
    Instant graceEnds = behindAt.getOrDefault(mappingSide, Instant.EPOCH).plus(GRACE_PERIOD);
    return now.isAfter(quietAt) && (now.isAfter(graceEnds) || now.isAfter(deadline));
  }
}
