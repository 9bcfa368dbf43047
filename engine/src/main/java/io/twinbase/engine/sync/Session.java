package io.twinbase.engine.sync;

import io.twinbase.config.Config;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Scans;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Usage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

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

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Progress progress;
  private final Rescanner rescanner;
  private final Retries retries;
  private final Receipts receipts;
  private final Intake intake;
  private final Absorber absorber;
  private final Deliverer deliverer;
  private final LossGuard lossGuard;
  private final Requests requests;
  private final List<Route> routes;
  private long toCopy;

  /**
   * Checks the stores, installs what is missing, and recovers from whatever ended the last session.
   */
  public Session(
      Config config, Stores stores, Ledger ledger, Scheduler scheduler, Progress progress) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.progress = progress;
    Wiring wiring = prepare(config, stores);
    Books books = new Books(ledger, scheduler);
    receipts = new Receipts(ledger, scheduler, books);
    rescanner = new Rescanner(ledger, scheduler);
    retries = new Retries(ledger, scheduler);
    Enrolment enrolment = new Enrolment(ledger, scheduler, books, rescanner);
    routes = enrolment.enrol(wiring);
    intake =
        new Intake(
            ledger,
            scheduler,
            wiring,
            rescanner,
            name -> fence(name, stores.get(name), wiring.usage(name)));
    lossGuard = new LossGuard(ledger, scheduler, intake);
    absorber = new Absorber(ledger, scheduler, books, intake, retries, lossGuard, receipts);
    deliverer = new Deliverer(ledger, scheduler, books, receipts, retries);
    requests = new Requests(ledger, scheduler, books, rescanner, routes);
    boolean started = false;
    try {
      stores.all().forEach((name, store) -> connect(name, store, wiring.usage(name)));
      routes.stream().filter(Enrolment::hasChanged).forEach(enrolment::update);
      // With the backlog marked first, no write can blur the times of older edits.
      intake.catchUp(WITHOUT_END);
      intake.checkpoint();
      started = true;
    } finally {
      if (!started) {
        intake.close();
      }
    }
  }

  private static Wiring prepare(Config config, Stores stores) {
    Wiring wiring = new Wiring(config, stores, Stores::fail);
    wiring.problems().forEach(Stores::fail);
    boolean created = false;
    for (Map.Entry<String, Store> store : stores.all().entrySet()) {
      if (store.getValue() instanceof TableStore tables) {
        wiring.missing(store.getKey()).forEach(tables::create);
        created |= !wiring.missing(store.getKey()).isEmpty();
      }
    }
    return created ? new Wiring(config, stores, Stores::fail) : wiring;
  }

  /**
   * The fence's own commit comes second, and so proves that all before the feed's start is visible.
   */
  private void connect(String name, Store store, Usage usage) {
    if (!usage.watched().isEmpty()) {
      intake.follow(
          name,
          store,
          routes.stream()
              .flatMap(route -> route.lanes().stream())
              .filter(lane -> lane.sends() && lane.store().equals(name))
              .toList());
    }
    fence(name, store, usage);
  }

  private void fence(String name, Store store, Usage usage) {
    if (!usage.written().isEmpty()
        || ledger
            .checkpoints()
            .batches(name)
            .filter(batches -> batches.intended() > 0)
            .isPresent()) {
      receipts.recover(name, store, routes);
    }
  }

  private List<Lane> activeLanes() {
    return routes.stream()
        .filter(Route::isActive)
        .flatMap(route -> route.lanes().stream())
        .toList();
  }

  /** Takes one turn, then waits a little if there was nothing to do. */
  public void work() {
    boolean worked = turn();
    scheduler.pause(worked ? Duration.ZERO : oldestWork().isPresent() ? SHORT_PAUSE : IDLE_PAUSE);
  }

  private boolean turn() {
    boolean worked = intake.drain();
    Instant began = scheduler.now();
    for (Lane lane : activeLanes()) {
      worked |= lane.route().isActive() && absorber.absorb(lane);
    }
    worked |= deliverer.deliver(activeLanes(), began);
    List<Lane> lanes = activeLanes();
    toCopy = Math.max(toCopy, rescanner.left(lanes));
    worked |= rescanner.advance(lanes);
    for (Lane lane : lanes) {
      worked |= lossGuard.review(lane);
    }
    retries.review(lanes, !worked);
    receipts.sealNowAndThen();
    intake.commit();
    reportProgress(lanes);
    return worked;
  }

  private void reportProgress(List<Lane> lanes) {
    if (toCopy > 0) {
      long left = rescanner.left(lanes);
      progress.copied(Math.max(0, toCopy - left), toCopy);
      toCopy = left == 0 ? 0 : toCopy;
    }
  }

  /** When the oldest work that will be done without a person began to wait. */
  private Optional<Instant> oldestWork() {
    List<Optional<Instant>> waiting = new ArrayList<>();
    for (Lane lane : activeLanes()) {
      waiting.add(ledger.marks().oldest(lane.id()));
      waiting.add(ledger.marks().missing(lane.id()).map(Marks.Missing::first));
      waiting.add(ledger.outbox().oldest(lane.id()));
      waiting.add(ledger.scans().get(lane.id()).map(Scans.Scan::since));
    }
    waiting.add(retries.hopefulSince());
    return waiting.stream().flatMap(Optional::stream).min(Comparator.naturalOrder());
  }

  /** Carries out a request. Parked records get another try with it. */
  public void perform(Request request) {
    retries.retryAll(activeLanes());
    requests.perform(request, this::bringIntoStep);
  }

  /** Works until all that was committed before this call has crossed, or is parked. */
  private void bringIntoStep() {
    for (int round = 0; round < ROUNDS; round++) {
      intake.catchUp(WITHOUT_END);
      if (oldestWork().isEmpty()) {
        break;
      }
      Instant enough = scheduler.now().plus(OVERRUN);
      while (oldestWork().filter(enough::isAfter).isPresent()) {
        scheduler.pause(turn() ? Duration.ZERO : SHORT_PAUSE);
      }
    }
    retries.parkBlocked(activeLanes());
    receipts.seal();
    intake.checkpoint();
  }

  @Override
  public void close() {
    intake.close();
  }
}
