package io.twinbase.kernel.runtime;

import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;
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

  /** Starts some work beside this thread. */
  Task start(Runnable work);

  /** Work that has been started. */
  interface Task {
    /** Waits for its end, and throws what it threw. */
    void await();
  }

  /** Waits for this long at most. */
  void pause(Duration longest);

  /** Ends the present or the next pause. Any thread may call it. */
  void wake();
}
