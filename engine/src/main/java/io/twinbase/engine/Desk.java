package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.engine.sync.Levers;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Session;
import io.twinbase.engine.sync.Threads;
import java.util.Optional;

/** Answers the requests that reach a running sync, each at its {@link Request.Pace}. */
final class Desk {
  private final Mailbox mailbox;
  private final Threads threads;
  private final Reloads reloads;
  private final Session session;
  private final Levers levers;
  private final Optional<Problem> outage;
  private boolean interposing;

  /** {@code outage} is that of a store which the session lacks. */
  Desk(
      Mailbox mailbox,
      Threads threads,
      Reloads reloads,
      Session session,
      Levers levers,
      Optional<Problem> outage) {
    this.levers = levers;
    this.mailbox = mailbox;
    this.threads = threads;
    this.reloads = reloads;
    this.session = session;
    this.outage = outage;
  }

  void betweenTurns() {
    levers.serve(session);
    mailbox.forEach(
        errand -> {
          Request.Pace pace = errand.request.pace();
          if (errand.request instanceof Request.Stop) {
            threads.stop();
            mailbox.answer(errand, Optional.empty());
          } else if (pace == Request.Pace.URGENT) {
            reloadFor(errand);
            mailbox.answer(errand, errand.runIn(session));
          } else if (pace == Request.Pace.ASIDE) {
            Optional<Problem> refused = errand.isDecided() ? Optional.empty() : reloadFor(errand);
            if (refused.isPresent() || errand.aside(levers).isDone()) {
              mailbox.answer(errand, refused.or(() -> errand.aside(levers).join()));
            }
          } else if (pace == Request.Pace.BRIEF && !interposing) {
            mailbox.answer(errand, reloadFor(errand).or(() -> interpose(errand)));
          } else if (pace == Request.Pace.PROMPT && !errand.isDecided()) {
            reloads
                .lookAtOnce()
                .or(() -> errand.decide(session::decide))
                .ifPresent(problem -> mailbox.answer(errand, Optional.of(problem)));
          }
        });
  }

  private Optional<Problem> interpose(Errand errand) {
    interposing = true;
    try {
      return errand
          .decide(session::interpose)
          .or(
              () -> {
                session.passOnChanges();
                return Optional.empty();
              });
    } finally {
      interposing = false;
    }
  }

  /** For when no longer work is under way. */
  void atLeisure() {
    mailbox.forEach(
        errand -> {
          Request.Pace pace = errand.request.pace();
          if (pace == Request.Pace.PATIENT) {
            mailbox.answer(
                errand, reloadFor(errand).or(() -> errand.runIn(session)).or(() -> outage));
          } else if (pace == Request.Pace.PROMPT && errand.isDecided()) {
            mailbox.answer(errand, errand.runIn(session));
          }
        });
  }

  private Optional<Problem> reloadFor(Errand errand) {
    return errand.origin == Errand.Origin.COMMAND ? reloads.lookAtOnce() : Optional.empty();
  }
}
