package io.twinbase.engine.simulation;

import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.runtime.ThreadScheduler;
import io.twinbase.kernel.runtime.WorkerThreads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/**
 * Real threads of which only one runs at any moment. Whenever that thread waits or asks for the
 * kernel lock, the seed picks the next, so a run with several workers replays exactly.
 */
final class SimulatedWorkerThreads implements Scheduler, WorkerThreads {
  private static final Duration CLOCK_TICK = Duration.ofNanos(20_000);
  private static final Duration LONGEST_SLEEP = Duration.ofMillis(5);

  /** Runs at every switch between threads. Applications write here. */
  Runnable betweenSteps = () -> {};

  private final Random random;
  private final List<SimulatedThread> threads = new ArrayList<>();
  private final List<BooleanSupplier> feeds = new ArrayList<>();
  private final Signal sessionSignal = newSignal();
  private SimulatedThread running = new SimulatedThread();
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");

  private static final class SimulatedThread {
    final Semaphore turn = new Semaphore(0);
    BooleanSupplier canRun = () -> true;
    BooleanSupplier hasReply = () -> true;
  }

  SimulatedWorkerThreads(Random random) {
    this.random = random;
    threads.add(running);
  }

  /** The call to a store that the running thread is making returns only once this test passes. */
  void delayReplyUntil(BooleanSupplier answered) {
    running.hasReply = answered;
  }

  boolean hasWorkers() {
    return threads.size() > 1;
  }

  @Override
  public void start(String name, Runnable body) {
    SimulatedThread thread = new SimulatedThread();
    threads.add(thread);
    ThreadScheduler.daemon(
            name,
            () -> {
              thread.turn.acquireUninterruptibly();
              body.run();
              threads.remove(thread);
              runNextThread();
            })
        .start();
  }

  @Override
  public void lock() {
    waitUntil(running.hasReply);
    running.hasReply = () -> true;
  }

  /** No other thread runs before this one asks for the lock again, or waits. */
  @Override
  public void unlock() {}

  @Override
  public Signal newSignal() {
    return new Signal() {
      private boolean raised;

      @Override
      public void await(Duration longest) {
        Instant end = now.plus(longest);
        waitUntil(() -> raised || !now.isBefore(end));
        raised = false;
      }

      @Override
      public void raise() {
        raised = true;
      }
    };
  }

  private void waitUntil(BooleanSupplier condition) {
    SimulatedThread self = running;
    self.canRun = condition;
    runNextThread();
    self.turn.acquireUninterruptibly();
  }

  private void runNextThread() {
    while (true) {
      betweenSteps.run();
      feeds.removeIf(feed -> !feed.getAsBoolean());
      List<SimulatedThread> ready =
          threads.stream().filter(thread -> thread.canRun.getAsBoolean()).toList();
      if (!ready.isEmpty()) {
        // A thread often keeps running, because a switch costs the simulation real time.
        running =
            ready.contains(running) && random.nextInt(4) > 0
                ? running
                : ready.get(random.nextInt(ready.size()));
        running.turn.release();
        return;
      }
      now = now.plus(LONGEST_SLEEP);
    }
  }

  @Override
  public Instant now() {
    now = now.plus(CLOCK_TICK);
    return now;
  }

  @Override
  public long nanoTime() {
    return Duration.between(Instant.EPOCH, now).toNanos();
  }

  @Override
  public RandomGenerator random() {
    return random;
  }

  @Override
  public void repeat(String name, BooleanSupplier task) {
    feeds.add(task);
  }

  @Override
  public Task start(Runnable work) {
    work.run();
    return () -> {};
  }

  @Override
  public void pause(Duration longest) {
    sessionSignal.await(longest);
  }

  @Override
  public void wake() {
    sessionSignal.raise();
  }
}
