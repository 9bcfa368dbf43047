package io.twinbase.engine;

import io.twinbase.config.Config;
import io.twinbase.config.ConfigFile;
import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.engine.ledger.FeedFault;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.LedgerServer;
import io.twinbase.engine.ledger.Share;
import io.twinbase.engine.sync.Levers;
import io.twinbase.engine.sync.Progress;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Role;
import io.twinbase.engine.sync.Session;
import io.twinbase.engine.sync.Standing;
import io.twinbase.engine.sync.Stores;
import io.twinbase.engine.sync.Threads;
import io.twinbase.engine.sync.Traffic;
import io.twinbase.engine.sync.Wildcards;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Works on a sync, once or without end, on the calling thread. */
public final class Runner {
  private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
  private static final Duration POLL = Duration.ofMillis(50);

  private static final Duration STALL_LOOK_EVERY = Duration.ofSeconds(10);
  private static final Duration LONGEST_STALL = Duration.ofSeconds(30);
  private static final int RECONNECTS = 3;

  private final Keeper keeper;
  private final Stores.Opener opener;
  private final Workspace workspace;
  private final Mailbox mailbox;
  private final Threads threads = new Threads();

  private final Traffic traffic = new Traffic();
  private final Sessions sessions;
  private final Levers levers = new Levers(threads);
  private int faults;

  Runner(Config config, Stores.Opener opener, Workspace workspace, Progress progress) {
    keeper = new Keeper(config, opener, workspace, threads, levers, progress, traffic);
    this.opener = opener;
    this.workspace = workspace;
    mailbox = new Mailbox(workspace.shelf(), LedgerServer.MAIN);

    sessions = keeper.sessions(opener, StoreOptions.Purpose.ONCE, null);
  }

  /** Makes the working thread return after its present batch. Any thread may call it. */
  public void stop() {
    threads.stop();
  }

  /** The sync by the configuration that is in use now. Any thread may call it. */
  public Twinbase twinbase() {
    return new Twinbase(keeper.config(), opener, workspace);
  }

  /** Whether it has been told to stop, or its thread was interrupted. */
  public boolean isStopping() {
    return threads.isStopping();
  }

  public Levers levers() {
    return levers;
  }

  public Traffic traffic() {
    return traffic;
  }

  /**
   * Has the thread that is in {@link #run} carry out a request in somebody's name, and waits for
   * that.
   */
  public void submit(Request request, String actor) {
    ActionLog.add(workspace, actor, request);
    try (Posting posting = new Posting(workspace, request, Errand.Origin.SERVER, actor)) {
      while (!posting.pursue()) {
        requireWorkers(posting);
        threads.wake();
        if (Thread.currentThread().isInterrupted()) {
          throw Problem.unreachable(
              "Twinbase is stopping.", "Once it runs again, see whether this has been done.", null);
        }
        LockSupport.parkNanos(POLL.toNanos());
      }
    }
  }

  /**
   * Carries out a request, or has the process that is running the sync do so. False if it was
   * stopped first.
   */
  public boolean perform(Request request) {
    return hand(request, seat -> performHere(request, seat));
  }

  /**
   * Hands a request to the running process, or if there is none holds the lock and does {@code
   * otherwise}.
   */
  boolean hand(Request request, Consumer<Seat> otherwise) {
    ActionLog.add(workspace, ActionLog.localUser(), request);
    Instant nextLook = threads.now().plus(STALL_LOOK_EVERY);
    try (Posting posting =
        new Posting(workspace, request, Errand.Origin.COMMAND, ActionLog.localUser())) {
      while (true) {
        Optional<Workspace.Lock> taken = workspace.tryLock();
        if (taken.isPresent()) {
          try (Seat seat = Seat.whole(workspace, taken.get())) {
            // The process that had it may have answered before it went.
            if (request instanceof Request.Stop || !posting.wasAnswered()) {
              Relocation.requireAtHome(keeper.config(), workspace);
              otherwise.accept(seat);
            }
          }
          return true;
        } else if (posting.pursue() && !(request instanceof Request.Stop)) {
          return true;
        }
        requireWorkers(posting);
        if (threads.now().isAfter(nextLook)) {
          nextLook = threads.now().plus(STALL_LOOK_EVERY);
          requireFeedsToMove(request);
        }
        threads.pause(POLL);
      }
    } catch (Threads.Stopped e) {
      LOG.info("Stopped before the sides were in step; the next start carries on");
      return false;
    } catch (Request.Declined declined) {
      throw declined.problem();
    }
  }

  /** A request that only waits for the feeds would wait as long as one of them is stalled. */
  private void requireFeedsToMove(Request request) {
    if (request instanceof Request.Sync || request instanceof Request.CatchUp) {
      twinbase().feedHealth().faults().stream()
          .filter(fault -> fault.kind() == FeedFault.Kind.STALLED)
          .filter(fault -> fault.since().plus(LONGEST_STALL).isBefore(threads.now()))
          .map(FeedFault::problem)
          .forEach(Stores::fail);
    }
  }

  /** A part may be without a worker for a while, as tasks move. */
  private void requireWorkers(Posting posting) {
    int partitions = workspace.partitions();
    if (workspace instanceof ServerWorkspace shared && partitions > 0) {
      long idle = partitions + 1 - shared.server().leased();
      if (idle > partitions || posting.hasWaitedInVain(idle > 0)) {
        throw Problem.unreachable(
            "The ledger of "
                + keeper.config().name()
                + " is split, and "
                + (idle > partitions
                    ? "no worker of Kafka Connect is at it."
                    : idle + " of its parts have no worker."),
            "See that the tasks of both connectors run. Or stop them, and 'twinbase ledger split 0'"
                + " goes back to one process.",
            null);
      }
    }
  }

  private void performHere(Request request, Seat seat) {
    if (request instanceof Request.Pause pause) {
      // It needs no store, so that it works while one is down.
      try (Ledger ledger = seat.lock().open()) {
        Standing.named(
                pause.mapping(),
                Standing.of(Wildcards.known(keeper.config(), ledger, Set.of()), ledger))
            .forEach(Standing::pauseAsAsked);
        ledger.commit();
      }
      return;
    }
    mailbox.clear();
    Errand errand = new Errand(request, Errand.Origin.COMMAND);
    Consumer<Session> work =
        session -> {
          session.start(
              () -> {
                seat.lock().require();
                levers.serve(session);
                mailbox.forEach(
                    other -> {
                      if (other.request instanceof Request.Pause) {
                        mailbox.answer(other, other.runIn(session));
                      }
                    });
              });
          (request.pace() == Request.Pace.ASIDE ? attend(errand, session) : errand.runIn(session))
              .ifPresent(
                  declined -> {
                    throw new Request.Declined(declined);
                  });
        };
    while (!sessions.attempt(seat, Map.of(), work, this::reconnect)) {
      threads.pause(POLL);
    }
  }

  private Optional<Problem> attend(Errand errand, Session session) {
    while (!errand.aside(levers).isDone()) {
      session.work();
    }
    return errand.aside(levers).join();
  }

  /** A long copy should outlast a cut connection, or a table that is altered under it. */
  private void reconnect(Problem problem) {
    if (!sessions.haveBegun()
        || problem.kind() != Problem.Kind.UNREACHABLE
        || ++faults > RECONNECTS) {
      throw problem;
    }
    LOG.warn("{} Trying again.", problem.getMessage());
  }

  /**
   * Keeps the sides in step until {@link #stop}. Once it has started, it waits out every fault of a
   * store, and takes up each edit to the file that its configuration came from. With a ledger in
   * PostgreSQL, it stands by whenever another process has that.
   *
   * @param begun runs once this is the one process that works on the sync, or one that may stand by
   */
  public void run(ConfigFile file, Runnable begun) {
    untilStopped(() -> keeper.run(file, begun));
  }

  /**
   * Like {@link #run}, as the relay of a split ledger. It takes that part from any process that has
   * it.
   */
  public void relay(ConfigFile file, Role.Outlet outlet) {
    untilStopped(
        () ->
            keeper.runPart(
                file, LedgerServer.MAIN, (split, board) -> new Role.Relay(split, board, outlet)));
  }

  /** Like {@link #relay}, as one partition. */
  public void reconcile(ConfigFile file, int partition, Role.Inbox inbox) {
    untilStopped(
        () ->
            keeper.runPart(
                file,
                partition,
                (split, board) ->
                    new Role.Partition(
                        new Share(partition, split.partitions()), split.era(), board, inbox)));
  }

  private static void untilStopped(Runnable work) {
    try {
      work.run();
    } catch (Threads.Stopped e) {
      LOG.info("Stopped");
    }
  }
}
