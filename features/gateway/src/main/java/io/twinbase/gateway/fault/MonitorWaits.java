package io.twinbase.gateway.fault;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Waits on a monitor, for a statement. */
public final class MonitorWaits {
  private MonitorWaits() {}

  /**
   * The caller holds the monitor, and asks again what it waits for. It says whether there was any
   * time left.
   */
  @SuppressWarnings("WaitNotInLoop")
  public static boolean until(Instant deadline, Object monitor) {
    long left = Duration.between(Instant.now(), deadline).toNanos();
    try {
      TimeUnit.NANOSECONDS.timedWait(monitor, left);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SqlStatementException("08S01", 1053, "Twinbase is stopping.");
    }
    return left > 0;
  }
}
