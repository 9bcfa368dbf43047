package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.journal.Journals;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Scans;
import io.twinbase.engine.ledger.Share;
import io.twinbase.engine.ledger.Waits;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Imaging;
import io.twinbase.spi.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The engine between a start and a fault. One thread works in turns: take in the feeds, absorb,
 * deliver, rescan. Any exception ends the session with nothing more committed, and the next one
 * recovers exactly as after a kill, so there is one way back from every fault.
 */
public final class Session implements AutoCloseable {
  private static final Duration WITHOUT_END = Duration.ofDays(365);
  private static final Duration SHORT_PAUSE = Duration.ofMillis(5);
  private static final Duration IDLE_PAUSE = Duration.ofMillis(250);
  // Under live writes there is no end to wait for, so a sync gives their after-effects this long.
  private static final int ROUNDS = 5;
  private static final Duration OVERRUN = Duration.ofSeconds(1);

  private final Stores stores;
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final CopyProgress copyProgress;
  private final Traffic traffic;
  private final Role role;
  private final Peers peers;
  private final Wiring wiring;
  private final Roster roster;
  private final Enrolment enrolment;
  private final Rescanner rescanner;
  private final Retries retries;
  private final Receipts receipts;
  private final Moves moves;
  private final Intake intake;
  private final Absorber absorber;
  private final Lookahead lookahead;
  private final Deliverer deliverer;
  private final Knots knots;
  private final Replicas replicas;
  private final Recall recall;
  private final Renumbering renumbering;
  private final LossGuard lossGuard;
  private final Requests requests;
  private final Vigil vigil;
  private final Journaling journaling;
  private final Sweeps sweeps;
  private final Timetable timetable;
  private final Handover handover;
  private final MissedChangeDetector detector;
  private final Auditor auditor;
  private Predicate<Route> onDuty = route -> true;
  private Runnable meanwhile = () -> {};

  /** Checks the stores and the mappings, and creates the missing tables. */
  public Session(
      Config config,
      Stores stores,
      Ledger ledger,
      Scheduler scheduler,
      Progress progress,
      Traffic traffic,
      Role role) {
    this.role = role;
    this.traffic = traffic;
    this.stores = stores;
    this.ledger = ledger;
    this.scheduler = scheduler;
    wiring = Inspection.fit(config, stores, ledger).createMissing();
    Partners partners =
        role instanceof Role.Partition partition
            ? new Partners(ledger, scheduler, partition)
            : null;
    peers = requireNonNullElse(partners, Peers.NONE);
    Books books = new Books(ledger, scheduler, traffic, peers);
    Journals journals = Journaling.enrol(wiring, stores, ledger, scheduler);
    moves = new Moves(ledger, scheduler, books, peers, role.share());
    receipts =
        new Receipts(ledger, scheduler, books, moves, traffic, journals, stores::keepsReceipts);
    rescanner = new Rescanner(ledger, scheduler, role.share());
    retries = new Retries(ledger, scheduler, peers, books);
    enrolment = new Enrolment(ledger, scheduler, books, rescanner, role);
    roster = enrolment.enrol(wiring.config(), stores, wiring);
    Echoes echoes = new Echoes();
    Parts parts =
        new Parts(ledger, scheduler, stores, echoes, journals, this::fence, traffic.feedFailures);
    intake = Intake.of(role, parts, roster, rescanner, partners);
    detector = new MissedChangeDetector(parts, intake, rescanner, peers);
    boolean audits = config.audits() && !role.share().equals(Share.NONE);
    auditor =
        new Auditor(
            parts, intake, detector, role.share(), audits ? roster.lanes().toList() : List.of());
    copyProgress = new CopyProgress(rescanner, roster, progress);
    journaling = new Journaling(journals, stores, roster, receipts, intake);
    lossGuard = new LossGuard(ledger, scheduler, intake, role.share());
    absorber =
        new Absorber(
            ledger,
            scheduler,
            books,
            intake,
            retries,
            lossGuard,
            receipts,
            new Evolution(stores),
            detector);
    TrashKeeper trash = new TrashKeeper(ledger, scheduler, peers, roster, config.trashRetention());
    Courier courier =
        new Courier(ledger, books, receipts, retries, echoes, detector, trash, scheduler);
    lookahead = new Lookahead(ledger, scheduler, rescanner, absorber);
    replicas = new Replicas(roster, books);
    deliverer =
        new Deliverer(
            ledger,
            scheduler,
            books,
            courier,
            retries,
            lookahead,
            replicas,
            new Prunings(peers, moves, retries));
    knots = new Knots(ledger, scheduler, courier, retries);
    recall = new Recall(ledger, scheduler, books, receipts, absorber, roster);
    renumbering = new Renumbering(ledger, scheduler, receipts, progress);
    Resumptions resumptions = new Resumptions(ledger, rescanner, roster, wiring);
    requests =
        new Requests(
            ledger,
            scheduler,
            books,
            rescanner,
            roster,
            resumptions,
            new Parking(ledger, scheduler, books, retries, roster, resumptions),
            new RecordSeparator(ledger, receipts, roster),
            new TrashRestorer(
                ledger, scheduler, books, roster, resumptions, new DeletedParents(ledger, peers)));
    vigil = new Vigil(ledger, scheduler, stores, wiring, intake, roster, traffic);
    sweeps = new Sweeps(ledger, scheduler, stores, intake, rescanner);
    timetable = new Timetable(config, scheduler.now());
    handover = new Handover(ledger, scheduler, roster, wiring, intake, sweeps, retries, books);
  }

  Handover handover() {
    return handover;
  }

  /** By mapping, why it does not fit its tables. */
  public Map<String, Problem> unfit() {
    return wiring.unfit();
  }

  /**
   * Installs what is missing, and recovers from whatever ended the last session. {@code
   * betweenTurns} runs during all long work.
   */
  public void start(Runnable betweenTurns) {
    replicas.prepare(stores);
    stores.all().keySet().forEach(name -> Stores.on(name, () -> connect(name)));
    roster.routes().stream().filter(Enrolment::hasChanged).forEach(enrolment::update);
    receipts.enterDeferredMoves();
    vigil.measureStores();
    meanwhile = betweenTurns;
    intake.testFeeds(lanesOnDuty());
    // With the backlog marked first, no write can blur the times of older edits.
    catchUp();
    recall.performIfDue();
    if (role instanceof Role.Partition) {
      receipts.stampBlank(roster.activeLanes());
    }
    intake.checkpoint();
  }

  /**
   * The fence's own commit comes second, and so proves that all before the feed's start is visible.
   */
  private void connect(String name) {
    if (role.succeeds()) {
      stores.get(name).supplant();
    }
    Usage usage = wiring.usage(name);
    if (usage.watched().isEmpty()) {
      intake.leave(name);
    } else {
      if (stores.get(name) instanceof Imaging imaging && !usage.imaged().isEmpty()) {
        imaging.showImages(usage.imaged());
      } else if (stores.get(name) instanceof DocumentStore documents
          && roster.sharesNothingIn(name)
          && !usage.written().isEmpty()) {
        documents.mute();
      }
      intake.follow(
          name,
          usage,
          roster.lanes().filter(lane -> lane.sends() && lane.store().equals(name)).toList());
    }
    fence(name);
  }

  private void fence(String name) {
    if (!wiring.usage(name).written().isEmpty()
        || ledger
            .checkpoints()
            .batches(name)
            .filter(batches -> batches.intended() > 0)
            .isPresent()) {
      receipts.recover(name, stores.get(name), roster);
    }
  }

  private void catchUp() {
    intake.catchUp(
        WITHOUT_END,
        () -> {
          intake.commit();
          lookAround();
        });
  }

  private void lookAround() {
    traffic.stirred();
    vigil.keep();
    intake.testFeeds(lanesOnDuty());
    meanwhile.run();
  }

  private List<Lane> workingLanes() {
    Instant now = scheduler.now();
    return roster.lanesOf(route -> route.isActive() && onDuty.test(route) && !route.isResting(now));
  }

  private List<Lane> lanesOnDuty() {
    return roster.lanesOf(route -> route.isActive() && onDuty.test(route));
  }

  /**
   * Takes one turn, then waits a little if there was nothing to do. A store with a schedule is left
   * out, until its time has come.
   */
  public void work() {
    Set<String> due = timetable.takeDue(scheduler.now());
    onDuty = route -> timetable.admits(route, due);
    try {
      if (!due.isEmpty()) {
        Predicate<Route> scheduled = onDuty.and(route -> !timetable.admits(route, Set.of()));
        sweeps.now(roster.lanesOf(scheduled.and(Route::isActive)));
        bringIntoStep();
        audit(scheduled);
        return;
      }
      sweeps.whenDue(lanesOnDuty());
      boolean worked = turn();
      auditor.workWhenDue(onDuty);
      scheduler.pause(
          worked ? Duration.ZERO : oldestWork(true).isPresent() ? SHORT_PAUSE : IDLE_PAUSE);
    } finally {
      onDuty = route -> true;
    }
  }

  private boolean turn() {
    boolean worked = intake.drain();
    recall.performIfDue();
    Instant began = scheduler.now();
    Set<Lane> ahead = lookahead.take();
    List<Lane> lanes = workingLanes();
    copyProgress.measure(lanes);
    worked |= rescanner.advance(lanes, ahead);
    worked |= renumbering.perform(lanes);
    lanes.forEach(moves::takeUp);
    for (Lane lane : lanes) {
      worked |= ahead.contains(lane) || (lane.route().isActive() && absorber.absorb(lane));
    }
    worked |= detector.review(lanesOnDuty());
    worked |=
        deliverer.deliver(
            workingLanes().stream().filter(lane -> !lane.route().isDumping()).toList(), began);
    worked |= journaling.work(onDuty);
    lanes = workingLanes();
    worked |= lossGuard.review(lanes);
    retries.review(workingLanes(), !worked, knots::untangle);
    receipts.sealNowAndThen();
    intake.commit();
    peers.report(lanes, roster);
    if (worked) {
      traffic.worked();
    }
    copyProgress.report();
    lookAround();
    return worked;
  }

  /** When the oldest work that will be done without a person began to wait. */
  private Optional<Instant> oldestWork(boolean withScans) {
    Optional<Instant> oldest =
        Waits.earlier(retries.hopefulSince(), journaling.oldestWork(onDuty, withScans));
    for (Lane lane : lanesOnDuty()) {
      if (withScans && detector.hasWork(lane)) {
        return Optional.of(Instant.EPOCH);
      }
      oldest = Waits.earlier(oldest, ledger.marks().oldest(lane.id()));
      oldest = Waits.earlier(oldest, ledger.marks().missing(lane.id()).map(Marks.Missing::first));
      oldest = Waits.earlier(oldest, ledger.outbox().oldest(lane.id()));
      oldest =
          Waits.earlier(
              oldest,
              ledger.scans().get(lane.id()).filter(scan -> withScans).map(Scans.Scan::since));
    }
    return oldest;
  }

  /** Enters a person's decision in the ledger. Parked records get another try with it. */
  public void decide(Request request) {
    if (!request.isUrgent()) {
      vigil.lookAtTables();
      sweeps.now(roster.activeLanes());
    }
    requests.decide(request, this::bringIntoStep);
    if (!request.isUrgent() && !(request instanceof Request.CatchUp)) {
      retries.retryAll(roster.activeLanes());
    }
    ledger.commit();
  }

  /**
   * Like {@link #decide}, between the turns of other work. It waits for the changes so far, and for
   * no copy.
   */
  public void interpose(Request request) {
    requests.decide(request, this::passOnChanges);
    ledger.commit();
  }

  /** Like {@link #bringIntoStep}, and does not wait for a copy or a rescan. */
  public void passOnChanges() {
    Predicate<Route> before = onDuty;
    onDuty = route -> true;
    try {
      workOff(2, Duration.ZERO, false);
    } finally {
      onDuty = before;
    }
  }

  /** Works until all that was committed before this call has crossed, or is parked. */
  public void bringIntoStep() {
    do {
      workOff(ROUNDS, OVERRUN, true);
    } while (requests.settlePreferred());
    retries.parkBlocked(roster.activeLanes());
    receipts.seal();
    intake.checkpoint();
  }

  /** Audits for about a second, and repairs what that finds. It follows {@link #bringIntoStep}. */
  public void audit() {
    audit(onDuty);
  }

  private void audit(Predicate<Route> routes) {
    auditor.workNow(routes, this::turnOrPause);
    // A feed that has stalled in the meantime gets the time to recover.
    if (oldestWork(true).isPresent() || !ledger.feedFaults().all().isEmpty()) {
      bringIntoStep();
    } else {
      receipts.seal();
      intake.checkpoint();
    }
  }

  private void turnOrPause() {
    scheduler.pause(turn() ? Duration.ZERO : SHORT_PAUSE);
  }

  /** Like {@link #bringIntoStep}, and does not wait for after-effects. */
  public void catchUpOnce() {
    workOff(1, Duration.ZERO, true);
  }

  private void workOff(int rounds, Duration overrun, boolean withScans) {
    for (int round = 0; round < rounds; round++) {
      catchUp();
      if (oldestWork(withScans).isEmpty()) {
        break;
      }
      Instant enough = scheduler.now().plus(overrun);
      while (oldestWork(withScans).filter(enough::isAfter).isPresent()) {
        turnOrPause();
      }
    }
  }

  @Override
  public void close() {
    intake.close();
  }
}
