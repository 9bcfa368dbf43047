package io.twinbase.kernel.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Lets several workers share one ledger, so that a store that hangs holds up only its own workers.
 *
 * <p>Workers take turns. A worker runs only while it holds the <em>kernel lock</em>, and it gives
 * that lock up exactly when it waits: for a call to a store, for a store that another worker has
 * locked, or in a pause. So the kernel's code needs no other synchronization. In return it has to
 * keep two rules:
 *
 * <ul>
 *   <li>The ledger must be fit to commit at every such wait, because another worker may commit it.
 *   <li>A worker that has locked a shared store must not wait for a second store.
 * </ul>
 *
 * <p>The first exception of any worker ends them all, with nothing more committed. A worker whose
 * call is still under way then is abandoned. Its write is in doubt, exactly as after a kill.
 *
 * <p>On a thread that is no worker, this class behaves like the scheduler that it wraps.
 */
public final class TurnTakingWorkerScheduler implements Scheduler {
  private static final Duration SIGNAL_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration UNRESPONSIVE_AFTER = Duration.ofSeconds(2);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

  private final Scheduler base;
  private final WorkerThreads threads;
  private final Worker coordinator;
  private final List<Worker> workers = new CopyOnWriteArrayList<>();
  private final WorkerStoreLocks<Worker> storeLocks = new WorkerStoreLocks<>();
  private final Map<String, Instant> callsSince = new ConcurrentHashMap<>();
  private final Set<String> unresponsive = new ConcurrentSkipListSet<>();

  // This is set only while the thread holds the kernel lock.
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<@Nullable Worker> current = new ThreadLocal<>();

  private volatile @Nullable Throwable failure;
  private volatile boolean stopping;

  /** A worker is known by its signal. A helper thread of a worker counts as that worker. */
  private record Worker(WorkerThreads.Signal signal, Set<String> stores) {}

  /** Unwinds a thread whose session has ended. */
  private static final class SessionEnded extends RuntimeException {
    SessionEnded() {
      super(null, null, false, false);
    }
  }

  public TurnTakingWorkerScheduler(Scheduler base, WorkerThreads threads) {
    this.base = base;
    this.threads = threads;
    coordinator = new Worker(new SchedulerSignal(base), Set.of());
  }

  /** Starts a worker, which is woken by the changes in some stores. */
  public void startWorker(String name, Set<String> stores, Runnable work) {
    Worker worker = new Worker(threads.newSignal(), stores);
    workers.add(worker);
    threads.start(
        name,
        () -> {
          threads.lock();
          current.set(worker);
          try {
            requireNoFailure();
            work.run();
          } catch (RuntimeException | Error e) {
            fail(e);
          } finally {
            workers.remove(worker);
            current.remove();
            threads.unlock();
          }
        });
  }

  /** Runs work under the kernel lock on the session's own thread, and throws a worker's failure. */
  public void coordinate(Runnable work) {
    if (current.get() != null) {
      work.run();
      return;
    }
    threads.lock();
    current.set(coordinator);
    try {
      requireNoFailure();
      work.run();
    } catch (SessionEnded e) {
      throw Task.unchecked(requireNonNullElse(failure, e));
    } finally {
      current.remove();
      threads.unlock();
    }
  }

  /** Runs work without the kernel lock, which that work may take again by {@link #coordinate}. */
  public void runUnlocked(Runnable work) {
    unlocked(
        () -> {
          work.run();
          return true;
        });
  }

  private <T> T unlocked(Supplier<T> work) {
    Worker worker = current.get();
    if (worker == null) {
      return work.get();
    }
    current.remove();
    threads.unlock();
    try {
      return work.get();
    } finally {
      threads.lock();
      current.set(worker);
      requireNoFailure();
    }
  }

  private void requireNoFailure() {
    if (failure != null) {
      throw new SessionEnded();
    }
  }

  /** Ends every worker. No worker touches the ledger again. */
  public void fail(Throwable cause) {
    if (failure == null && !(cause instanceof SessionEnded)) {
      failure = cause;
      wakeAll();
    }
  }

  /**
   * Lets each worker finish its batch, unless a store keeps the worker waiting, and then ends the
   * workers.
   *
   * @return the stores in which a call has not returned
   */
  public Set<String> stop() {
    stopping = true;
    wakeAll();
    WorkerThreads.Signal timer = threads.newSignal();
    threads.lock();
    try {
      Instant began = now();
      while (!workers.isEmpty() && mayFinishSoon(began)) {
        threads.unlock();
        timer.await(POLL_INTERVAL);
        threads.lock();
      }
      unresponsive.addAll(callsSince.keySet());
      failure = requireNonNullElse(failure, new SessionEnded());
    } finally {
      threads.unlock();
    }
    wakeAll();
    return unresponsive;
  }

  private boolean mayFinishSoon(Instant stoppedAt) {
    Instant cutoff = now().minus(UNRESPONSIVE_AFTER);
    boolean onlyHangingCalls =
        !callsSince.isEmpty()
            && callsSince.entrySet().stream()
                .allMatch(call -> hasFailed(call.getKey()) || !cutoff.isBefore(call.getValue()))
            && workers.size() <= storeLocks.countWaitingFor(callsSince.keySet());
    return !onlyHangingCalls && stoppedAt.plus(STOP_TIMEOUT).isAfter(now());
  }

  /** Whether the session has ended because this store could not be reached. */
  private boolean hasFailed(String store) {
    return failure instanceof Problem problem
        && problem.kind() == Problem.Kind.UNREACHABLE
        && problem.store().equals(Optional.of(store));
  }

  /** Makes one call to a store that this worker has locked. */
  <T> T call(String store, Supplier<T> call) {
    Worker worker = current.get();
    if (worker == null) {
      return call.get();
    }
    Supplier<T> timed =
        () ->
            unlocked(
                () -> {
                  callsSince.put(store, now());
                  try {
                    return call.get();
                  } finally {
                    callsSince.remove(store);
                  }
                });
    if (!worker.equals(coordinator)) {
      return timed.get();
    }
    // The session's own thread must be able to end the session, however long the store takes.
    AtomicReference<T> result = new AtomicReference<>();
    start(() -> result.set(timed.get())).await();
    return requireNonNull(result.get());
  }

  /** Closes a store, a feed or a transaction. Nobody waits for a store that is known to hang. */
  void close(String store, Runnable closing) {
    if (current.get() != null) {
      call(
          store,
          () -> {
            closing.run();
            return true;
          });
    } else if (unresponsive.contains(store) || hasFailed(store)) {
      base.start(closing);
    } else {
      closing.run();
    }
  }

  @Override
  public Task start(Runnable work) {
    Worker worker = current.get();
    if (worker == null) {
      return base.start(work);
    }
    AtomicReference<@Nullable Throwable> thrown = new AtomicReference<>();
    AtomicBoolean done = new AtomicBoolean();
    threads.start(
        "writer",
        () -> {
          threads.lock();
          current.set(worker);
          try {
            requireNoFailure();
            work.run();
          } catch (RuntimeException | Error e) {
            thrown.set(e);
          } finally {
            done.set(true);
            current.remove();
            threads.unlock();
            worker.signal().raise();
          }
        });
    return () -> {
      try {
        awaitCondition(worker, done::get);
      } catch (RuntimeException interrupted) {
        // The work is still using its store, which no other worker may therefore be given.
        fail(interrupted);
        throw interrupted;
      }
      Throwable fault = thrown.get();
      if (fault != null) {
        throw Task.unchecked(fault);
      }
    };
  }

  private void awaitCondition(Worker worker, BooleanSupplier condition) {
    if (condition.getAsBoolean()) {
      return;
    }
    do {
      runUnlocked(() -> worker.signal().await(SIGNAL_TIMEOUT));
    } while (!condition.getAsBoolean());
    // This wait may have used up a wake that was meant to end the worker's next pause.
    worker.signal().raise();
  }

  @Override
  public void lockStore(String store) {
    Worker worker = current.get();
    if (worker != null) {
      storeLocks.request(store, worker);
      awaitCondition(worker, () -> storeLocks.isHeldBy(store, worker));
    }
  }

  @Override
  public void unlockStore(String store) {
    Worker worker = current.get();
    if (worker != null) {
      storeLocks.release(store, worker).ifPresent(next -> next.signal().raise());
    }
  }

  @Override
  public boolean isShared(String store) {
    return workers.stream().filter(worker -> worker.stores().contains(store)).count() > 1;
  }

  @Override
  public <T> T intercept(String store, Class<T> type, T target) {
    return type.cast(StoreLockingProxy.wrap(this, store, requireNonNull(target)));
  }

  @Override
  public void pause(Duration longest) {
    Worker worker = requireNonNullElse(current.get(), coordinator);
    runUnlocked(() -> worker.signal().await(longest));
    if (stopping) {
      throw new SessionEnded();
    }
  }

  /** Wakes the session's own thread. */
  @Override
  public void wake() {
    base.wake();
  }

  @Override
  public void wake(String store) {
    boolean any = false;
    for (Worker worker : workers) {
      if (worker.stores().contains(store)) {
        worker.signal().raise();
        any = true;
      }
    }
    if (!any) {
      base.wake();
    }
  }

  public void wakeAll() {
    workers.forEach(worker -> worker.signal().raise());
    base.wake();
  }

  @Override
  public Instant now() {
    return base.now();
  }

  @Override
  public long nanoTime() {
    return base.nanoTime();
  }

  @Override
  public RandomGenerator random() {
    return base.random();
  }

  @Override
  public void repeat(String name, BooleanSupplier task) {
    base.repeat(name, task);
  }
}
