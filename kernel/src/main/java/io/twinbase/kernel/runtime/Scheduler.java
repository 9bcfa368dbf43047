package io.twinbase.kernel.runtime;

import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;

/**
 * Time and threads. The engine has no other source of either, so a simulation can run it on one
 * thread.
 */
public interface Scheduler {
  Instant now();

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
