package io.twinbase.engine;

import io.twinbase.core.Problem;
import io.twinbase.engine.request.Request;
import io.twinbase.engine.session.Session;
import io.twinbase.kernel.runtime.ThreadScheduler;
import java.util.Optional;

/** Answers the requests that reach a running sync, each at its {@link Request.Pace}. */
final class RequestDispatcher {
  private final RequestMailbox mailbox;
  private final ThreadScheduler threads;
  private final ConfigReloader reloader;
  private final Session session;
  private final GatewayRequestRunner gateway;
  private final Optional<Problem> outage;
  private boolean interposing;

  /** {@code outage} is that of a store which the session lacks. */
  RequestDispatcher(
      RequestMailbox mailbox,
      ThreadScheduler threads,
      ConfigReloader reloader,
      Session session,
      GatewayRequestRunner gateway,
      Optional<Problem> outage) {
    this.gateway = gateway;
    this.mailbox = mailbox;
    this.threads = threads;
    this.reloader = reloader;
    this.session = session;
    this.outage = outage;
  }

  void dispatchBetweenTurns() {
    gateway.serve(session);
    mailbox.forEach(
        pendingRequest -> {
          Request.Pace pace = pendingRequest.request.pace();
          if (pendingRequest.request instanceof Request.Stop) {
            threads.stop();
            mailbox.answer(pendingRequest, Optional.empty());
          } else if (pace == Request.Pace.URGENT) {
            reloadFor(pendingRequest);
            mailbox.answer(pendingRequest, pendingRequest.runIn(session));
          } else if (pace == Request.Pace.ASIDE) {
            Optional<Problem> refused =
                pendingRequest.isDecided() ? Optional.empty() : reloadFor(pendingRequest);
            if (refused.isPresent() || pendingRequest.startInGateway(gateway).isDone()) {
              mailbox.answer(
                  pendingRequest, refused.or(() -> pendingRequest.startInGateway(gateway).join()));
            }
          } else if (pace == Request.Pace.BRIEF && !interposing) {
            mailbox.answer(
                pendingRequest, reloadFor(pendingRequest).or(() -> interpose(pendingRequest)));
          } else if (pace == Request.Pace.PROMPT && !pendingRequest.isDecided()) {
            reloader
                .checkNow()
                .or(() -> pendingRequest.decide(session::execute))
                .ifPresent(problem -> mailbox.answer(pendingRequest, Optional.of(problem)));
          }
        });
  }

  private Optional<Problem> interpose(PendingRequest pendingRequest) {
    interposing = true;
    try {
      return pendingRequest
          .decide(session::executeBetweenTurns)
          .or(
              () -> {
                session.replicateLiveChanges();
                return Optional.empty();
              });
    } finally {
      interposing = false;
    }
  }

  /** For when no longer work is under way. */
  void dispatchWhenIdle() {
    mailbox.forEach(
        pendingRequest -> {
          Request.Pace pace = pendingRequest.request.pace();
          if (pace == Request.Pace.PATIENT) {
            mailbox.answer(
                pendingRequest,
                reloadFor(pendingRequest).or(() -> pendingRequest.runIn(session)).or(() -> outage));
          } else if (pace == Request.Pace.PROMPT && pendingRequest.isDecided()) {
            mailbox.answer(pendingRequest, pendingRequest.runIn(session));
          }
        });
  }

  private Optional<Problem> reloadFor(PendingRequest pendingRequest) {
    return pendingRequest.origin == PendingRequest.Origin.COMMAND
        ? reloader.checkNow()
        : Optional.empty();
  }
}
