package io.twinbase.engine;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.sync.Progress;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.SchemaChanged;
import io.twinbase.engine.sync.Session;
import io.twinbase.engine.sync.Stores;
import io.twinbase.engine.sync.Threads;
import io.twinbase.spi.Refusal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Works on a sync, once or without end, on the calling thread. It is used once. */
public final class Runner {
  private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
  private static final Duration POLL = Duration.ofMillis(50);
  // Another command may hold the lock for a moment, only to see whether it is free.
  private static final int LOCK_TRIES = 20;
  private static final Duration FIRST_BACKOFF = Duration.ofMillis(250);
  private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(15);

  private final Config config;
  private final Stores.Opener opener;
  private final Workspace workspace;
  private final Mailbox mailbox;
  private final Progress progress;
  private final Threads threads = new Threads();
  private Duration backoff = FIRST_BACKOFF;
  private boolean everStarted;

  Runner(Config config, Stores.Opener opener, Workspace workspace, Progress progress) {
    this.config = config;
    this.opener = opener;
    this.workspace = workspace;
    this.progress = progress;
    mailbox = new Mailbox(workspace);
  }

  /** Makes the working thread return after its present batch. Any thread may call it. */
  public void stop() {
    threads.stop();
  }

  /** Carries out a request, or has the process that is running the sync do so. */
  public void perform(Request request) {
    String posted = null;
    try {
      while (posted == null || !mailbox.isDone(posted)) {
        Optional<Workspace.Lock> lock = workspace.tryLock();
        if (lock.isPresent()) {
          performHere(request, lock.get());
          return;
        }
        // A process that has just started drops the requests that it finds.
        if (posted == null || !(mailbox.isWaiting(posted) || mailbox.isDone(posted))) {
          posted = mailbox.post(request);
        }
        threads.pause(POLL);
      }
    } catch (Threads.Stopped e) {
      LOG.info("Stopped before the sides were in step; the next start carries on");
    } finally {
      Optional.ofNullable(posted).ifPresent(mailbox::withdraw);
    }
  }

  private void performHere(Request request, Workspace.Lock lock) {
    try (lock) {
      workspace.fault(null);
      inSession(session -> session.perform(request));
    }
  }

  /**
   * Keeps the sides in step until {@link #stop}. Once it has started, it waits out every fault of a
   * store.
   */
  public void run() {
    try {
      run(awaitLock());
    } catch (Threads.Stopped e) {
      LOG.info("Stopped");
    }
  }

  private void run(Workspace.Lock lock) {
    try (lock) {
      mailbox.clear();
      workspace.fault(null);
      while (true) {
        try {
          inSession(this::serve);
        } catch (Problem problem) {
          waitOut(problem);
        }
      }
    }
  }

  private Workspace.Lock awaitLock() {
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
      Optional<Workspace.Lock> lock = workspace.tryLock();
      if (lock.isPresent()) {
        return lock.get();
      }
      threads.pause(POLL);
    }
    throw Problem.setup(
        "Another process is already working on " + config.name() + ".",
        "Stop it first. Every other command works beside it.");
  }

  private void serve(Session session) {
    everStarted = true;
    workspace.fault(null);
    LOG.info("Running {} with {} mapping(s)", config.name(), config.mappings().size());
    session.perform(new Request.Sync(null));
    LOG.info("Caught up, and following changes");
    backoff = FIRST_BACKOFF;
    while (true) {
      session.work();
      mailbox.answer(request -> attempt(session, request));
    }
  }

  /** A request that makes no sense is the sender's problem. Any other ends the session. */
  private static Optional<Problem> attempt(Session session, Request request) {
    try {
      session.perform(request);
      return Optional.empty();
    } catch (Request.Declined declined) {
      return Optional.of(declined.problem());
    }
  }

  private void waitOut(Problem problem) {
    // Two writers under one name would take the fence from each other for ever.
    if (!everStarted || problem.kind() == Problem.Kind.SUPERSEDED) {
      throw problem;
    }
    LOG.warn("{} Trying again in {} ms.", problem.getMessage(), backoff.toMillis());
    workspace.fault(problem);
    for (Instant end = threads.now().plus(backoff);
        threads.now().isBefore(end);
        threads.pause(POLL)) {
      mailbox.answer(request -> Optional.of(problem));
    }
    backoff = Collections.min(List.of(backoff.multipliedBy(2), LONGEST_BACKOFF));
  }

  private void inSession(Consumer<Session> work) {
    while (true) {
      try (Stores stores = new Stores(config, opener);
          Ledger ledger = Ledger.open(workspace.ledger());
          Session session = new Session(config, stores, ledger, threads, progress)) {
        work.accept(session);
        return;
      } catch (SchemaChanged e) {
        LOG.info("A table has changed its structure; reading the mappings again");
      } catch (Request.Declined declined) {
        throw declined.problem();
      } catch (Refusal e) {
        throw Problem.unreachable(
            "A store refused a read: " + e.reason() + ".",
            "Try again once the long transaction or schema change there is over.",
            e);
      }
    }
  }
}
