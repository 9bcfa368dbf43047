package io.twinbase.kernel.runtime;

import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * The engine's only source of time, random numbers and threads. A simulation supplies its own
 * scheduler, and can then replay a run exactly from a seed.
 */
public interface Scheduler {
  Instant now();

  /** Reads a clock that never goes back, for measuring how long something took. */
  long nanoTime();

  /** Returns a generator that any thread may use. */
  RandomGenerator random();

  /** Runs a task over and over in the background, until it returns false. */
  void repeat(String name, BooleanSupplier task);

  /** Starts some work concurrently with this thread. */
  Task start(Runnable work);

  /** Work that has been started. */
  interface Task {
    /** Waits for the work to end, and rethrows its exception if it failed. */
    void await();

    /**
     * Returns what another thread has thrown, so that this thread can throw it. An error is thrown
     * at once.
     */
    static RuntimeException unchecked(Throwable thrown) {
      if (thrown instanceof Error error) {
        throw error;
      }
      return thrown instanceof RuntimeException fault ? fault : new IllegalStateException(thrown);
    }
  }

  /** Waits until woken, but no longer than the given time. */
  void pause(Duration longest);

  /** Ends the present or the next pause. Any thread may call it. */
  void wake();

  // The methods below matter only where several workers share the stores. See WorkerScheduler.

  /** Ends the present or the next pause of each worker that uses a store. */
  default void wake(String store) {
    wake();
  }

  /** Waits until no other worker is using a store, and keeps the others out until the unlock. */
  default void lockStore(String store) {}

  default void unlockStore(String store) {}

  /** Does some work during which no other worker uses a store or drains its change feed. */
  default <T> T withStoreLocked(String store, Supplier<T> work) {
    lockStore(store);
    try {
      return work.get();
    } finally {
      unlockStore(store);
    }
  }

  /** Like {@link #withStoreLocked}, for work that has no result. */
  default void runWithStoreLocked(String store, Runnable work) {
    lockStore(store);
    try {
      work.run();
    } finally {
      unlockStore(store);
    }
  }

  /** Whether more than one worker replicates to or from a store. */
  default boolean isShared(String store) {
    return false;
  }

  /** Wraps a store or its feed, so that other workers can run while a call to it is under way. */
  default <T> T intercept(String store, Class<T> type, T target) {
    return target;
  }
}
