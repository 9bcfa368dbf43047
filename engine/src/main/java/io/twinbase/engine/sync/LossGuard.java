package io.twinbase.engine.sync;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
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
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Decides about what went missing with no delete in any feed: a file in the middle of a save, an
 * unmounted folder, a gap in a log, a field renamed in every document. A few that stay missing are
 * deletes. Many need a person.
 */
final class LossGuard {
  private static final Duration GRACE = Duration.ofMillis(500);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
  static final int FEW = 10;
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
   */
  static boolean isUnexplained(
      Lane lane, Marks.Mark mark, Entry entry, Reading.Found found, boolean scanning) {
    Mappings.State state = lane.route().state();
    if (LossRules.isDecided(lane)
        || lane.isAuthority()
        || !entry.seen(lane.side()).exists()
        || !lane.sends()
        || mark.explainsLoss()
        || found.departed()) {
      return false;
    }
    Content now = found.content();
    if (!now.exists()
        && lane.route()
            .standing()
            .expiry(lane)
            .filter(expiry -> expiry.wasDue(mark, entry))
            .isPresent()) {
      return false;
    }
    // A document says itself whether an array is empty or gone. For rows, only an event
    // can.

    boolean unannounced = scanning && mark.editedAt().equals(Debt.UNKNOWN) && lane.holdsRows();
    // A column that was dropped and added again blanks the rows that were also edited, too.
    Predicate<Field> blanked =
        field ->
            scanning
                && lane.holdsRows()
                && !state.task().copies()
                && now.get(field) == NULL
                && !Debt.REFILL.equals(entry.view(lane.side()).owed().get(field));
    Predicate<RowPath> suspect =
        row -> row.isRoot() || unannounced || found.missingEmbeds().contains(EmbedPath.of(row));
    for (Field field : entry.seen(lane.side()).differences(now)) {
      boolean lost =
          field.isExistence()
              ? !now.has(field.row()) && suspect.test(field.row())
              : !now.row(field.row()).has(field.column()) || blanked.test(field);
      if (lost && !lane.route().mapping().derives(field)) {
        return true;
      }
    }
    return false;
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
    Optional<ExpiryMonitor> expiry = lane.route().standing().expiry(lane);
    expiry.ifPresent(ExpiryMonitor::refresh);
    boolean expired = expiry.filter(ExpiryMonitor::expiresUnannounced).isPresent();
    // The read may simply have been ahead of the feed, whose events then explain the loss.
    if (!lane.route().isActive()
        || ((expired || missing(lane) > alwaysPlausible)
            && !(intake.catchUp(LONGEST_WAIT) && isRipe(lane)))) {
      return false;
    }
    newborns.keySet().stream()
        .filter(newborn -> newborn.lane().equals(lane))
        .forEach(newborn -> ledger.marks().acceptMissing(lane.id(), newborn.key()));
    long missing = missing(lane);
    long known = missing > alwaysPlausible ? ledger.tallies().of(lane.route().id()) : 0;
    if (!expired && isMassLoss(missing, known, alwaysPlausible)) {
      lane.route()
          .standing()
          .pauseForLoss(
              lane.side(),
              Mappings.Cause.MISSING,
              missing
                  + " of "
                  + known
                  + " records are missing from "
                  + lane.place()
                  + ", or have lost a field or its value.");
    } else {
      ledger.marks().acceptMissing(lane.id());
    }
    return true;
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
