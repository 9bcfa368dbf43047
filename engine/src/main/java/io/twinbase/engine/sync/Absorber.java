package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.Absorption;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Eviction;
import io.twinbase.core.reconcile.KeyReuse;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Replacement;
import io.twinbase.core.reconcile.Sighting;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Flaws;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Marks;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads marked records, and folds what has changed into the ledger. */
final class Absorber {
  private static final Logger LOG = LoggerFactory.getLogger(Absorber.class);

  /** How long a conflict waits for the feeds to tell when its edits were made. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Intake intake;
  private final Retries retries;
  private final LossGuard lossGuard;
  private final LossRules lossRules;
  private final OwnWrites ownWrites;
  private final EditDating dating;
  private final Receipts receipts;
  private final Evolution evolution;
  private final MissedChangeDetector detector;

  Absorber(
      Ledger ledger,
      Scheduler scheduler,
      Books books,
      Intake intake,
      Retries retries,
      LossGuard lossGuard,
      Receipts receipts,
      Evolution evolution,
      MissedChangeDetector detector) {
    this.detector = detector;
    this.evolution = evolution;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.intake = intake;
    this.retries = retries;
    this.lossGuard = lossGuard;
    lossRules = new LossRules(books);
    ownWrites = new OwnWrites(ledger, scheduler.now());
    dating = new EditDating(ledger, scheduler, books);
    this.receipts = receipts;
  }

  /** Absorbs one batch, and says whether there was one. */
  boolean absorb(Lane lane) {
    List<Marks.Mark> marks = ledger.marks().take(lane.id(), lane.route().batchSize());
    decide(lane, absorb(lane, marks), true);
    return !marks.isEmpty();
  }

  /**
   * Waits for the feeds to catch up with some reads, and then merges those.
   *
   * @param yields whether the deletes that the other side's feed has now reported are merged first.
   *     A record yields only once, so that it cannot starve
   */
  private void decide(Lane lane, List<Read> contested, boolean yields) {
    if (contested.isEmpty()) {
      return;
    }
    boolean scanning = ledger.scans().get(lane.id()).isPresent();
    boolean caughtUp = intake.catchUp(PATIENCE);
    List<Read> ready = new ArrayList<>();
    List<Marks.Mark> lateDeletes = new ArrayList<>();
    List<Marks.Mark> yielding = new ArrayList<>();
    for (Read read : contested) {
      Marks.Mark mark = read.mark();
      Optional<Marks.Mark> opposite = unmergedDeletes(lane.opposite(), mark.key());
      if (!mark.hasDeletes() && unmergedDeletes(lane, mark.key()).isPresent()) {
        // No clock can tell whether the read came before or after that delete, so it is repeated.
        ledger.marks().add(lane.id(), mark);
      } else if (yields && opposite.isPresent() && read.entry().owes(lane.side())) {
        // The pending changes that this read contests may prove to be a new row under an old key.
        lateDeletes.add(opposite.get());
        yielding.add(mark);
      } else {
        ready.add(read);
      }
    }
    List<Marks.Mark> parted = new ArrayList<>();
    for (Read read : dating.withLatestTimes(lane, ready)) {
      if (parted.addAll(AliasRelease.releaseIfDue(lane, read))) {
        continue;
      }
      // A change that the feed missed has no time, like one that a rescan finds.
      boolean missed = caughtUp && detector.isUnannounced(lane, read.mark().key());
      fold(lane, read, scanning || missed, true);
    }
    decide(lane, absorb(lane, parted), yields);
    decide(lane.opposite(), absorb(lane.opposite(), lateDeletes), false);
    decide(lane, absorb(lane, yielding), false);
  }

  private Optional<Marks.Mark> unmergedDeletes(Lane lane, Key key) {
    return ledger.marks().peek(lane.id(), key).filter(Marks.Mark::hasDeletes);
  }

  /**
   * Like {@link #absorb}, and puts back the marks of records that are in doubt or contested. Says
   * whether that was a whole turn's work.
   */
  boolean absorbAhead(Lane lane, Set<Key> inDoubt) {
    List<Marks.Mark> marks = new ArrayList<>();
    for (Marks.Mark mark : ledger.marks().take(lane.id(), lane.route().batchSize())) {
      if (inDoubt.contains(mark.key())) {
        ledger.marks().add(lane.id(), mark);
      } else {
        marks.add(mark);
      }
    }
    List<Read> contested = absorb(lane, marks);
    contested.forEach(read -> ledger.marks().add(lane.id(), read.mark()));
    return contested.isEmpty() && 2 * marks.size() > inDoubt.size();
  }

  /** Returns the records that have to wait for the feeds, as those with a conflict do. */
  private List<Read> absorb(Lane lane, List<Marks.Mark> marks) {
    if (marks.isEmpty()) {
      return List.of();
    }
    long bytesBefore = ledger.records().bytesHandled();
    Map<Key, Reading> readings = read(lane, marks);
    Instant readAt = scheduler.now();
    evolution.consider(lane, readings.values());
    boolean scanning = ledger.scans().get(lane.id()).isPresent();
    Map<Key, Entry> entries = ledger.records().getAll(lane.route().id(), readings.keySet());
    detector.observe(lane, marks, readings, entries);
    noteFlaws(lane, readings);
    relink(lane, readings);
    List<Read> contested = new ArrayList<>();
    for (Marks.Mark mark : marks) {
      Reading reading = readings.get(mark.key());
      if (reading instanceof Reading.Unreadable unreadable) {
        ledger.marks().holdUnreadable(lane.id(), mark, unreadable.reason());
      } else if (reading instanceof Reading.Found found) {
        Entry entry = requireNonNull(entries.get(mark.key()));
        if (entry.seen(lane.side()).exists() && !found.content().exists()) {
          intake.rowLost(new Place(lane.store(), lane.endpoint().dataset().name()), mark.key());
        }
        if (LossGuard.isUnexplained(lane, mark, entry, found, scanning)) {
          ledger.marks().holdMissing(lane.id(), mark);
          continue;
        }
        Read read = new Read(mark, found, lossRules.beforeMerge(lane, mark, entry, found), readAt);
        if (!fold(lane, read, scanning, false)) {
          contested.add(read);
        }
      }
    }
    lane.route().weigh(readings.size(), ledger.records().bytesHandled() - bytesBefore);
    return contested;
  }

  /** Puts back the marks of the records that it does not get to. */
  private Map<Key, Reading> read(Lane lane, List<Marks.Mark> marks) {
    Map<Key, Reading> readings =
        lane.ask(
                () -> lane.endpoint().readSome(marks.stream().map(Marks.Mark::key).toList()),
                scheduler)
            .orElse(Map.of());
    marks.stream()
        .filter(mark -> !readings.containsKey(mark.key()))
        .forEach(mark -> ledger.marks().add(lane.id(), mark));
    return readings;
  }

  private void noteFlaws(Lane lane, Map<Key, Reading> readings) {
    List<Flaws.Flaw> flaws = new ArrayList<>();
    readings
        .values()
        .forEach(
            reading ->
                flaws.addAll(reading instanceof Reading.Found found ? found.flaws() : List.of()));
    int fresh = ledger.flaws().replace(lane.id(), readings.keySet(), flaws, scheduler.now());
    if (fresh > 0) {
      LOG.warn(
          "Mapping {}: {} value(s) of {} do not convert; see 'twinbase invalid'",
          lane.route().mapping().name(),
          fresh,
          lane.place());
    }
  }

  /**
   * Comes before any further event is traced, since tracing relies on the links of every earlier
   * read.
   */
  private void relink(Lane lane, Map<Key, Reading> readings) {
    if (lane.endpoint().isLinked() && lane.sends()) {
      Map<Key, Set<Links.Link>> links = new LinkedHashMap<>();
      readings.forEach(
          (key, reading) -> {
            if (reading instanceof Reading.Found found) {
              links.put(key, found.links());
            }
          });
      ledger.links().replace(lane.id(), links).stream()
          .filter(link -> !link.cascades())
          .forEach(link -> intake.rowLost(new Place(lane.store(), link.table()), link.row()));
    }
  }

  /** Unless {@code decide}, a record that has to wait for the feeds is left as it is. */
  private boolean fold(Lane lane, Read read, boolean scanning, boolean decide) {
    Route route = lane.route();
    Marks.Mark mark = read.mark();
    Entry entry = read.entry();
    if (entry.isSpent() && read.found().outside()) {
      return true;
    }
    AliasRelease.releaseIfPurged(lane, read);
    Sighting sighting = EditDating.sighting(lane, read, scanning);
    KeyReuse reuse = new KeyReuse(route.mapping(), entry, sighting);
    if (!decide && AliasRelease.isDue(lane, read, reuse)) {
      return false;
    }
    if (entry.seen(lane.side()).sameAs(sighting.content()) && reuse.replacedRows().isEmpty()) {
      Entry noted = reuse.acknowledge(entry);
      Entry next =
          reviewed(lane, read, EditDating.redated(lane, mark, noted, read.found().locator()));
      // This also queues the record again if delivery found it marked.
      if (next.exempt() != entry.exempt()
          || !next.elementIds().equals(entry.elementIds())
          || entry.owesAny()
          || next.owesAny()
          || reuse.hasNewDeletes()) {
        books.enter(route, mark.key(), entry, new Outcome(next, List.of()), mark.since());
      }
      return true;
    }
    if (!decide && lane.sends() && mayShowANewRow(lane, mark, reuse, scanning)) {
      return false;
    }
    Outcome outcome =
        ownWrites.discount(lane, entry, Absorption.absorb(route.mapping(), entry, sighting));
    if (lane.opposite().holdsRows()) {
      outcome = Replacement.follow(route.mapping(), reuse, outcome, lane.side().other());
    }
    if (!decide
        && lane.sends()
        && !outcome.conflicts().isEmpty()
        && outcome.conflicts().stream()
            .anyMatch(conflict -> conflict.kind() != Conflict.Kind.READ_ONLY)) {
      return false;
    }
    books.enter(
        route,
        mark.key(),
        entry,
        new Outcome(reviewed(lane, read, outcome.entry()), outcome.conflicts()),
        mark.since());
    retries.changed(lane.store());
    retries.changed(lane.opposite().store());
    receipts.absorbed(lane);
    lane.route().mentionUnmapped(read.found().unmapped());
    if (entry.isSpent() && !scanning) {
      lossGuard.born(lane, mark.key());
    }
    return true;
  }

  /**
   * Whether the read may show a new row whose delete the feed has yet to report, and merging it as
   * an edit would hand the new row a pending change or a document's id.
   */
  private static boolean mayShowANewRow(
      Lane lane, Marks.Mark mark, KeyReuse reuse, boolean scanning) {
    return reuse.endangersPendingChanges()
        || (!scanning
            && mark.editedAt().equals(Debt.UNKNOWN)
            && reuse.changesRoot()
            && AliasRelease.isAtStake(lane, mark.key()));
  }

  /** Notes what a read shows beside its content: the filter's verdict, or the elements' ids. */
  private static Entry reviewed(Lane lane, Read read, Entry entry) {
    Mapping mapping = lane.route().mapping();
    return lane.side() == mapping.columnSide()
        ? Eviction.review(mapping, read.entry(), entry, read.found().outside())
        : entry.withElementIds(read.found().survey().elementIds());
  }
}
