package io.twinbase.kernel.capture;

import io.twinbase.core.Problem;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.ClockSkew;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads one store's change feed on a background thread, and queues its events for the engine's
 * thread.
 */
public final class FeedReader implements AutoCloseable {
  // When the queue is full the feed waits, so a backlog of any size passes through to the ledger in
  // bounded memory.
  private static final int CAPACITY = 20_000;
  private static final int MAX_QUEUED_BYTES = 2 * ReadSizeLimiter.BATCH_BYTES;

  private static final Duration SNAPSHOT_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration FIRST_PAUSE = Duration.ofNanos(50_000);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(2);
  private static final Logger LOG = LoggerFactory.getLogger(FeedReader.class);

  private final String name;

  private final ChangeFeed feed;
  private final Scheduler scheduler;
  private final BlockingQueue<FeedEvent> events = new LinkedBlockingQueue<>(CAPACITY);
  private final Semaphore freeBytes = new Semaphore(MAX_QUEUED_BYTES);
  private Duration clockAhead = Duration.ZERO;
  private @Nullable String lastDrainedTransaction;
  private volatile @Nullable Throwable fault;
  private volatile boolean closed;

  public FeedReader(String name, ChangeFeed feed, Scheduler scheduler) {
    this.name = name;

    this.feed = feed;
    this.scheduler = scheduler;
  }

  public void setClockOffset(Duration ahead) {
    if (ahead.minus(clockAhead).abs().compareTo(ClockSkew.WARNING_THRESHOLD) > 0) {
      LOG.warn(
          "The clock of store {} is {}. Twinbase corrects the store's timestamps by that amount",
          name,
          ClockSkew.describe(ahead));
    }
    clockAhead = ahead;
  }

  public void start() {
    scheduler.repeat("feed-" + name, this::readOnce);
  }

  /**
   * Returns the exception that ended the feed, unless the store was at fault. The cause may be an
   * event in the store's change log, which a feed at the same position would meet again.
   */
  public Optional<Throwable> crash() {
    return Optional.ofNullable(fault)
        .filter(thrown -> !(thrown instanceof Problem || thrown instanceof StoreRefusedException));
  }

  private boolean readOnce() {
    try {
      if (!closed) {
        feed.awaitEvents(this::offer);
      }
    } catch (RuntimeException | Error e) {
      fault = e;
      scheduler.wake(name);
    }
    return !closed && fault == null;
  }

  private void offer(FeedEvent event) {
    try {
      int weight = weightOf(event);
      while (weight > 0 && !closed && !freeBytes.tryAcquire(weight, 100, TimeUnit.MILLISECONDS)) {
        keepWaiting();
      }
      while (!closed && !events.offer(event, 100, TimeUnit.MILLISECONDS)) {
        keepWaiting();
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(
          "The change feed thread of store " + name + " was interrupted", e);
    }
    // A position alone is saved at the next checkpoint, and is not worth waking the engine for.
    if (!(event instanceof FeedEvent.Position)) {
      scheduler.wake(name);
    }
  }

  private static int weightOf(FeedEvent event) {
    return (int) Math.min(event.estimatedBytes(), MAX_QUEUED_BYTES);
  }

  private void keepWaiting() {
    feed.keepAlive();
    scheduler.wake(name);
  }

  /**
   * Removes and returns the events that have arrived. It throws the store's fault, but not a {@link
   * #crash}.
   */
  public List<FeedEvent> drain() {
    if (fault instanceof RuntimeException failed && crash().isEmpty()) {
      throw failed;
    }
    List<FeedEvent> arrived = new ArrayList<>();
    events.drainTo(arrived);
    freeBytes.release(arrived.stream().mapToInt(FeedReader::weightOf).sum());
    for (int i = arrived.size() - 1; i >= 0; i--) {
      Optional<FeedEvent.Change> change = UndrainedChanges.changeOf(arrived.get(i));
      if (change.isPresent()) {
        lastDrainedTransaction = change.get().transaction();
        break;
      }
    }
    return arrived;
  }

  /** Returns the transaction of the last change that was drained. More of it may follow. */
  @Nullable String lastDrainedTransaction() {
    return lastDrainedTransaction;
  }

  /**
   * Waits until the feed has reported all that the store's held snapshot sees, and returns the
   * events that the next drain will begin with. The result is empty if that takes too long, or if
   * the queue is too small for those events.
   */
  Optional<List<FeedEvent>> peekThroughSnapshot() {
    BooleanSupplier barrier = feed.snapshotBarrier();
    List<FeedEvent> unreported = feed.unreportedChanges(CAPACITY);
    long deadline = scheduler.nanoTime() + SNAPSHOT_TIMEOUT.toNanos();
    Duration pause = FIRST_PAUSE;
    while (!barrier.getAsBoolean()) {
      boolean isFull = events.remainingCapacity() == 0 || freeBytes.hasQueuedThreads();
      if (isFull || fault != null || scheduler.nanoTime() > deadline) {
        return Optional.empty();
      }
      scheduler.pause(pause);
      pause = Collections.min(List.of(pause.plus(pause.dividedBy(4)), LONGEST_PAUSE));
    }
    List<FeedEvent> ahead = new ArrayList<>(events);
    ahead.addAll(unreported);
    return unreported.size() < CAPACITY ? Optional.of(ahead) : Optional.empty();
  }

  /** Returns the earliest time at which a change can have been made, by Twinbase's clock. */
  Instant earliestChangeTime(FeedEvent.Change change) {
    return change.at().minus(clockAhead);
  }

  /**
   * Estimates when a change was made, by Twinbase's clock. A coarse timestamp is refined by the
   * event's arrival time.
   */
  public Instant estimateChangeTime(FeedEvent.Change change, Instant arrived) {
    Instant latest = earliestChangeTime(change).plus(feed.timestampPrecision());
    return latest.isAfter(arrived) ? arrived : latest;
  }

  public ChangeFeed feed() {
    return feed;
  }

  @Override
  public void close() {
    closed = true;
    feed.close();
  }
}
