package io.twinbase.kernel.runtime;

import java.time.Duration;

/**
 * The threads of a session's workers, and the one lock under which they run. A simulation replaces
 * these, so that its seed decides which worker runs next.
 */
public interface WorkerThreads {
  /** Starts a thread, which does not hold the lock yet. */
  void start(String name, Runnable body);

  void lock();

  void unlock();

  Signal newSignal();

  /** Lets one thread sleep until another thread has work for it. */
  interface Signal {
    /** Returns when the signal is raised, or has been since the last wait, or after a timeout. */
    void await(Duration longest);

    void raise();
  }
}
