package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.engine.report.Holdups;
import io.twinbase.engine.sync.Levers;
import io.twinbase.engine.sync.Reopen;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Session;
import io.twinbase.engine.sync.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs session after session, and answers the other commands. It never returns, except by an
 * exception.
 */
final class Service {
  private static final Logger LOG = LoggerFactory.getLogger(Service.class);
  private static final Duration POLL = Duration.ofMillis(50);
  // After a cut connection the store is back at once, and a session without it would only be in the
  // way.
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final Sessions sessions;
  private final Workspace workspace;
  private final Mailbox mailbox;
  private final Threads threads;
  private final Outages outages;
  private final Levers levers;
  private final Reloads reloads;
  private Map<String, Problem> down = Map.of();

  Service(
      Sessions sessions,
      Workspace workspace,
      Mailbox mailbox,
      Threads threads,
      Levers levers,
      Outages outages,
      Reloads reloads) {
    this.levers = levers;
    this.reloads = reloads;
    this.sessions = sessions;
    this.workspace = workspace;
    this.mailbox = mailbox;
    this.threads = threads;
    this.outages = outages;
  }

  void run() {

    while (true) {
      down = outages.down();
      sessions.attempt(down, this::serve, this::endure);
      Instant end = threads.now().plus(GRACE);
      do {
        threads.pause(POLL);
      } while (!down.keySet().containsAll(outages.down().keySet()) && threads.now().isBefore(end));
    }
  }

  private void endure(Problem problem) {
    // Two writers under one name would take the fence from each other for ever.
    if (!sessions.haveBegun()
        || problem.kind() == Problem.Kind.SUPERSEDED
        || problem.kind() == Problem.Kind.LEDGER) {
      throw problem;
    }
    outages.begin(problem);
    workspace.holdups(new Holdups(outages.down(), workspace.holdups().mappings()));
  }

  private void serve(Session session) {
    Desk desk =
        new Desk(mailbox, threads, reloads, session, levers, down.values().stream().findFirst());
    session.start(
        () -> {
          desk.betweenTurns();
          if (!outages.down().keySet().containsAll(down.keySet())) {
            throw new Reopen("A store answers again");
          }
          reloads.lookNowAndThen(threads.now());
        });
    LOG.info(down.isEmpty() ? "Running" : "Running without " + String.join(" and ", down.keySet()));
    session.decide(new Request.Sync());
    session.bringIntoStep();
    outages.caughtUp();
    if (down.isEmpty()) {
      LOG.info("Caught up, and following changes");
    }
    while (true) {
      session.work();
      desk.atLeisure();
    }
  }
}
