package io.twinbase.kernel.metrics;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.FeedFailureHistory;
import io.twinbase.kernel.store.StoreMeasurement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Counts what a process has done since it started, and holds the latest measurements of its stores.
 * Any thread may read it.
 */
public final class SyncMetrics {
  private static final Duration STALL_THRESHOLD = Duration.ofSeconds(10);

  private final Map<MetricKey, Applied> applied = new ConcurrentHashMap<>();
  private final Map<MetricKey, Long> conflicts = new ConcurrentHashMap<>();
  private final Map<Split, Long> splits = new ConcurrentHashMap<>();
  private final Map<String, StoreMeasurement> stores = new ConcurrentSkipListMap<>();
  private final AtomicLong turns = new AtomicLong();
  public final FeedFailureHistory feedFailures = new FeedFailureHistory();
  private final Scheduler scheduler;
  private volatile long lastAliveAt;
  private volatile boolean standingBy;

  private record MetricKey(String mapping, @Nullable String store) {}

  /**
   * The records that have been applied to a side.
   *
   * @param delay the sum of their delays, each measured from when Twinbase noticed the change
   */
  public record Applied(long records, Duration delay) {
    public static final Applied NONE = new Applied(0, Duration.ZERO);

    private Applied plus(Applied more) {
      return new Applied(records + more.records, delay.plus(more.delay));
    }
  }

  /** Why a source transaction did not arrive whole. */
  public enum SplitCause {
    /** The other side edited one of its records too. */
    CONFLICT,
    PARKED,
    /** It inserted a new record under the key of a record that had to be deleted first. */
    REUSED_KEY
  }

  private record Split(String source, String target, SplitCause cause) {}

  public SyncMetrics(Scheduler scheduler) {
    this.scheduler = scheduler;
    lastAliveAt = scheduler.nanoTime();
  }

  public Applied applied(String mapping, String store) {
    return applied.getOrDefault(new MetricKey(mapping, store), Applied.NONE);
  }

  /**
   * Returns how many conflicts a store has lost, or for a null store, how many conflicts no rule
   * has decided.
   */
  public long conflicts(String mapping, @Nullable String loser) {
    return conflicts.getOrDefault(new MetricKey(mapping, loser), 0L);
  }

  /** Returns how many source transactions from one store to another were split for a cause. */
  public long splitTransactions(String source, String target, SplitCause cause) {
    return splits.getOrDefault(new Split(source, target, cause), 0L);
  }

  public void split(String source, String target, SplitCause cause, long transactions) {
    splits.merge(new Split(source, target, cause), transactions, Long::sum);
  }

  /** Empty until the first session has started. */
  public List<StoreMeasurement> stores() {
    return List.copyOf(stores.values());
  }

  /** Returns the number of turns that had work. */
  public long turns() {
    return turns.get();
  }

  public void applied(MappingSide mappingSide, Applied more) {
    applied.merge(
        new MetricKey(mappingSide.running().mapping().name(), mappingSide.store()),
        more,
        Applied::plus);
  }

  public void conflicted(Mapping mapping, Conflict conflict) {
    Side winner = conflict.winner();
    conflicts.merge(
        new MetricKey(mapping.name(), winner == null ? null : mapping.store(winner.other())),
        1L,
        Long::sum);
  }

  public void measured(StoreMeasurement measurement) {
    stores.put(measurement.store(), measurement);
  }

  /**
   * Returns how long the engine has been blocked, as by a store that hangs. The result is zero
   * until that is longer than any batch should take.
   */
  public Duration stalled() {
    Duration still = Duration.ofNanos(scheduler.nanoTime() - lastAliveAt);
    return still.compareTo(STALL_THRESHOLD) > 0 ? still : Duration.ZERO;
  }

  public boolean isStandingBy() {
    return standingBy;
  }

  /**
   * Notes whether the process is a standby. A standby waits for no store, so this also resets the
   * stall timer.
   */
  public void standingBy(boolean now) {
    standingBy = now;
    markAlive();
  }

  public void markAlive() {
    lastAliveAt = scheduler.nanoTime();
  }

  public void worked() {
    turns.incrementAndGet();
  }
}
