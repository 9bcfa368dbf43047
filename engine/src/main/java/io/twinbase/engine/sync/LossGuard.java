package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.Content;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Scans;
import io.twinbase.engine.ledger.Share;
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
final class LossGuard {
  private static final Duration GRACE = Duration.ofMillis(500);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
  static final int FEW = 10;
  private static final int SEVERAL = 2;
  private static final int PAGE = 100;
  private static final Duration INFANCY = Duration.ofSeconds(30);
  private static final int MOST_NEWBORNS = 100_000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Intake intake;
  private final int alwaysPlausible;
  private final Map<Newborn, Instant> newborns = new LinkedHashMap<>();

  private final Map<Lane, Instant> behindAt = new HashMap<>();

  private record Newborn(Lane lane, Key key) {}

  LossGuard(Ledger ledger, Scheduler scheduler, Intake intake, Share share) {
    alwaysPlausible = FEW / share.partitions();
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.intake = intake;
  }

  /**
   * Whether a reading lacks a record, a field or rows, and nobody has said that they were deleted.
   * The caller has to hold such a record back.
   */
  static boolean isUnexplained(
      Lane lane, Marks.Mark mark, Entry entry, Reading.Found found, boolean scanning) {
    Loss loss =
        isExplained(lane, mark, entry, found)
            ? Loss.NONE
            : Loss.of(
                lane,
                entry,
                found,
                scanning && mark.editedAt().equals(Debt.UNKNOWN),
                scanning && !lane.route().state().task().copies());
    held(lane).note(mark.key(), loss);
    return !loss.isEmpty();
  }

  private static boolean isExplained(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    return LossRules.acceptsDeletes(lane)
        || lane.isAuthority()
        || !entry.seen(lane.side()).exists()
        || !lane.sends()
        || mark.explainsLoss()
        || found.departed()
        || RestorePlan.of(lane, mark, entry, found).isPresent()
        || (!found.content().exists()
            && lane.route()
                .standing()
                .expiry(lane)
                .filter(expiry -> expiry.wasDue(mark, entry))
                .isPresent());
  }

  private static HeldLosses held(Lane lane) {
    return lane.route().standing().heldLosses(lane.side());
  }

  /** A record was made on this side. If it goes again at once, that only undoes its making. */
  void born(Lane lane, Key key) {
    if (newborns.size() < MOST_NEWBORNS) {
      newborns.putIfAbsent(new Newborn(lane, key), scheduler.now());
    }
  }

  /** Says whether it decided anything. */
  boolean review(List<Lane> lanes) {
    forgetGrownUps();
    boolean any = false;
    for (Lane lane : lanes) {
      any |= review(lane);
    }
    return any;
  }

  private boolean review(Lane lane) {
    if (!isRipe(lane)) {
      return false;
    }
    if (held(lane).records() < Math.min(missing(lane), HeldLosses.MOST_RECORDS)) {
      ledger.marks().retryMissing(lane.id());
      return true;
    }
    Optional<ExpiryMonitor> expiry = lane.route().standing().expiry(lane);
    expiry.ifPresent(ExpiryMonitor::refresh);
    boolean expired = expiry.filter(ExpiryMonitor::expiresUnannounced).isPresent();
    boolean grave =
        expired || missing(lane) > alwaysPlausible || describeMassLoss(lane).isPresent();
    // The read may simply have been ahead of the feed, whose events then explain the loss.
    if (!lane.route().isActive()
        || (grave && !(intake.catchUp(LONGEST_WAIT) && isRipe(lane) && !isBeingReread(lane)))) {
      return false;
    }
    for (Newborn newborn : newborns.keySet()) {
      if (newborn.lane().equals(lane)) {
        ledger.marks().acceptMissing(lane.id(), newborn.key());
        held(lane).release(newborn.key());
      }
    }
    Optional<String> massLoss = grave && !expired ? describeMassLoss(lane) : Optional.empty();
    if (massLoss.isPresent()) {
      lane.route()
          .standing()
          .pauseForLoss(lane.side(), Mappings.Cause.MISSING, massLoss.get(), held(lane).parts());
    } else {
      ledger.marks().acceptMissing(lane.id());
    }
    held(lane).clear();
    return true;
  }

  /** Whether events have released some held records, whose losses still count until their read. */
  private boolean isBeingReread(Lane lane) {
    return ledger.marks().oldest(lane.id()).isPresent()
        && ledger
            .marks()
            .missing(lane.id())
            .filter(missing -> missing.count() < held(lane).records())
            .filter(missing -> scheduler.now().isBefore(missing.first().plus(LONGEST_WAIT)))
            .isPresent();
  }

  /** Empty if the held losses are few enough to be meant. */
  private Optional<String> describeMassLoss(Lane lane) {
    long missing = missing(lane);
    long known = ledger.tallies().of(lane.route().id());
    if (isMassLoss(missing, known, alwaysPlausible)) {
      return Optional.of(
          "%d of %d records are missing from %s, or have lost a field or its value."
              .formatted(missing, known, lane.place()));
    }
    long vanished = Math.min(missing, held(lane).vanishedRecords());
    if (vanished >= SEVERAL
        && lastRead(lane).allMatch(record -> isVanishedOrNew(lane, record.getKey()))) {
      return Optional.of("All %d records are missing from %s.".formatted(vanished, lane.place()));
    }
    long rows = held(lane).rows();
    if (rows <= alwaysPlausible) {
      return Optional.empty();
    }
    // No more rows are counted than it takes to show that the loss is a small share.
    long knownRows = 0;
    Iterator<Map.Entry<Key, Content>> records = lastRead(lane).iterator();
    while (isMassLoss(rows, knownRows, alwaysPlausible) && records.hasNext()) {
      knownRows += Loss.countRows(lane.route().mapping(), records.next().getValue());
    }
    return isMassLoss(rows, knownRows, alwaysPlausible)
        ? Optional.of(
            "%d of %d rows, embedded ones included, are missing from %s."
                .formatted(rows, knownRows, lane.place()))
        : Optional.empty();
  }

  private boolean isVanishedOrNew(Lane lane, Key record) {
    return held(lane).hasVanished(record) || newborns.containsKey(new Newborn(lane, record));
  }

  /** The records that a side held when each was last merged. They are read as they are needed. */
  private Stream<Map.Entry<Key, Content>> lastRead(Lane lane) {
    int mapping = lane.route().id();
    return Stream.iterate(
            ledger.records().keysAfter(mapping, null, PAGE),
            page -> !page.isEmpty(),
            page -> ledger.records().keysAfter(mapping, page.get(page.size() - 1), PAGE))
        .flatMap(List::stream)
        .map(key -> Map.entry(key, ledger.records().get(mapping, key).seen(lane.side())))
        .filter(record -> record.getValue().exists());
  }

  static boolean isMassLoss(long lost, long known, int alwaysPlausible) {
    return lost > alwaysPlausible && lost * 10 > known;
  }

  private long missing(Lane lane) {
    return ledger.marks().missing(lane.id()).map(Marks.Missing::count).orElse(0L);
  }

  private void forgetGrownUps() {
    Instant cutoff = scheduler.now().minus(INFANCY);
    Iterator<Instant> births = newborns.values().iterator();
    while (births.hasNext() && births.next().isBefore(cutoff)) {
      births.remove();
    }
  }

  /** Whether the losses have stopped coming, and all that was marked until then has been read. */
  private boolean isRipe(Lane lane) {
    Marks.Missing missing = ledger.marks().missing(lane.id()).orElse(null);
    if (missing == null) {
      return false;
    }
    Instant deadline = missing.first().plus(LONGEST_WAIT);
    Instant lull = Collections.min(List.of(missing.last().plus(GRACE), deadline));
    Stream<Optional<Instant>> unread =
        Stream.of(
            ledger.marks().oldest(lane.id()), ledger.scans().get(lane.id()).map(Scans.Scan::since));
    if (unread.flatMap(Optional::stream).anyMatch(lull::isAfter)) {
      // Behind a backlog, the grace starts when the files are read, and not when they were marked.
      behindAt.put(lane, scheduler.now());
      return false;
    }
    Instant now = scheduler.now();
    Instant graceEnds = behindAt.getOrDefault(lane, Instant.EPOCH).plus(GRACE);
    return now.isAfter(lull) && (now.isAfter(graceEnds) || now.isAfter(deadline));
  }
}
