package io.twinbase.kernel.runtime;

import java.time.Duration;

/** A signal that is a scheduler's pause and wake. */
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
