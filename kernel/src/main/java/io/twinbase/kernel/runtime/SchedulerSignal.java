package io.twinbase.kernel.runtime;

import java.time.Duration;

/** Implements a signal with a scheduler's {@code pause} and {@code wake}. */
record SchedulerSignal(Scheduler scheduler) implements WorkerThreads.Signal {
  @Override
  public void await(Duration longest) {
    scheduler.pause(longest);
  }

  @Override
  public void raise() {
    scheduler.wake();
  }
}
