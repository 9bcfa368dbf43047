package io.twinbase.gateway.fault;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Lets a statement wait on a monitor until a deadline. */
public final class StatementDeadlineWaiter {
  private StatementDeadlineWaiter() {}

  /**
   * Waits until the monitor is notified or the deadline passes, and returns whether any time was
   * left before the wait. The caller must hold the monitor, and must check its condition again
   * afterwards.
   */
  @SuppressWarnings("WaitNotInLoop")
  public static boolean until(Instant deadline, Object monitor) {
    long left = Duration.between(Instant.now(), deadline).toNanos();
    try {
      TimeUnit.NANOSECONDS.timedWait(monitor, left);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GatewayStatementException("08S01", 1053, "Twinbase is stopping.");
    }
    return left > 0;
  }
}
