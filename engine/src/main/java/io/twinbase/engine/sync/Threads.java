package io.twinbase.engine.sync;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** The system's clock and threads. */
public final class Threads implements Scheduler {
  private final Semaphore wakes = new Semaphore(0);
  private volatile boolean stopping;

  /** Unwinds the engine from a pause, where no batch is under way. */
  public static final class Stopped extends RuntimeException {
    private Stopped() {
      super(null, null, false, false);
    }
  }

  /** Makes every pause from now on throw {@link Stopped}. */
  public void stop() {
    stopping = true;
    wake();
  }

  @Override
  public Instant now() {
    return Instant.now();
  }

  @Override
  public void repeat(String name, BooleanSupplier task) {
    Thread thread =
        new Thread(
            () -> {
              boolean again = true;
              while (again) {
                again = task.getAsBoolean();
              }
            },
            "twinbase-" + name);
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void pause(Duration longest) {
    try {
      if (!stopping && wakes.tryAcquire(longest.toNanos(), TimeUnit.NANOSECONDS)) {
        wakes.drainPermits();
      }
    } catch (InterruptedException e) {
      stopping = true;
    }
    if (stopping) {
      throw new Stopped();
    }
  }

  @Override
  public void wake() {
    if (wakes.availablePermits() == 0) {
      wakes.release();
    }
  }
}
