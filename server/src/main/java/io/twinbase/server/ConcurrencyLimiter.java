package io.twinbase.server;

import io.javalin.http.HttpStatus;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Lets only so many costly calls work at a time. */
final class ConcurrencyLimiter {
  private static final int PATIENCE_SECONDS = 10;

  private final Semaphore turns;

  ConcurrencyLimiter(int width) {
    turns = new Semaphore(width, true);
  }

  AuthorizedRouter.Handler limit(AuthorizedRouter.Handler handler) {
    return call -> {
      enter();
      try {
        handler.handle(call);
      } finally {
        turns.release();
      }
    };
  }

  <T> T runLimited(Supplier<T> work) {
    enter();
    try {
      return work.get();
    } finally {
      turns.release();
    }
  }

  private void enter() {
    if (!awaitTurn()) {
      throw new HttpErrorException(
          HttpStatus.TOO_MANY_REQUESTS,
          "Too many such calls are under way.",
          "Try again in a moment.");
    }
  }

  private boolean awaitTurn() {
    try {
      return turns.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
