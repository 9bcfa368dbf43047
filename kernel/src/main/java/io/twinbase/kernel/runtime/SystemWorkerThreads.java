package io.twinbase.kernel.runtime;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Runs workers on the system's threads. */
public final class SystemWorkerThreads implements WorkerThreads {
  // The lock is fair, so that a worker with a backlog cannot starve a worker with a single change.
  private final Lock lock = new ReentrantLock(true);

  @Override
  public void start(String name, Runnable body) {
    ThreadScheduler.daemon(name, body).start();
  }

  @Override
  public void lock() {
    lock.lock();
  }

  @Override
  public void unlock() {
    lock.unlock();
  }

  @Override
  public Signal newSignal() {
    return new SchedulerSignal(new ThreadScheduler());
  }
}
