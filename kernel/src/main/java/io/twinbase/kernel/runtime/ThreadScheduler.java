package io.twinbase.kernel.runtime;

import static java.util.Objects.requireNonNull;

import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/** Implements the scheduler with the system's clock and threads. */
public final class ThreadScheduler implements Scheduler {
  private final Semaphore wakes = new Semaphore(0);
  private final ExecutorService writer =
      Executors.newCachedThreadPool(task -> daemon("writer", task));
  // Some of the random numbers become the UUID keys of users' rows, which must not be guessable.
  private final RandomGenerator random = new SecureRandom();
  private volatile boolean stopping;

  /** Unwinds the engine from a pause, where no batch is under way. */
  public static final class Stopped extends RuntimeException {
    private Stopped() {
      super(null, null, false, false);
    }
  }

  public boolean isStopping() {
    return stopping;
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
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public RandomGenerator random() {
    return random;
  }

  @Override
  public void repeat(String name, BooleanSupplier task) {
    daemon(
            name,
            () -> {
              boolean again = true;
              while (again) {
                again = task.getAsBoolean();
              }
            })
        .start();
  }

  /** A thread that does not keep the process alive. */
  public static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(task, "twinbase-" + name);
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public Task start(Runnable work) {
    CompletableFuture<Void> done = CompletableFuture.runAsync(work, writer);
    return () -> {
      try {
        done.join();
      } catch (CompletionException e) {
        throw Task.unchecked(requireNonNull(e.getCause()));
      }
    };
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
