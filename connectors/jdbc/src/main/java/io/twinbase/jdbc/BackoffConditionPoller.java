package io.twinbase.jdbc;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Polls a condition with exponential backoff. The waits that it serves usually take microseconds,
 * but now and then take minutes.
 */
public final class BackoffConditionPoller {
  public static final Duration LONGEST_PAUSE = Duration.ofMillis(100);
  private static final Duration FIRST_PAUSE = Duration.ofNanos(200_000);

  private BackoffConditionPoller() {}

  public static void until(BooleanSupplier done, Runnable refresh) {
    for (long pause = 0;
        !done.getAsBoolean();
        pause = Math.min(2 * pause + FIRST_PAUSE.toNanos(), LONGEST_PAUSE.toNanos())) {
      LockSupport.parkNanos(pause);
      refresh.run();
    }
  }
}
