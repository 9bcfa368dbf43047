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
 * What a process has done since it started, and last found of its stores. Any thread may read it.
 */
public final class SyncMetrics {
  private static final Duration LONGEST_TURN = Duration.ofSeconds(10);

  private final Map<At, Applied> applied = new ConcurrentHashMap<>();
  private final Map<At, Long> conflicts = new ConcurrentHashMap<>();
  private final Map<String, StoreMeasurement> stores = new ConcurrentSkipListMap<>();
  private final AtomicLong turns = new AtomicLong();
  public final FeedFailureHistory feedFailures = new FeedFailureHistory();
  private final Scheduler scheduler;
  private volatile long stirredAt;
  private volatile boolean standingBy;

  private record At(String mapping, @Nullable String store) {}

  /**
   * The records that a side has taken.
   *
   * @param delay the sum of how long each took, from when its change was heard of
   */
  public record Applied(long records, Duration delay) {
    public static final Applied NONE = new Applied(0, Duration.ZERO);

    private Applied plus(Applied more) {
      return new Applied(records + more.records, delay.plus(more.delay));
    }
  }

  public SyncMetrics(Scheduler scheduler) {
    this.scheduler = scheduler;
    stirredAt = scheduler.nanoTime();
  }

  public Applied applied(String mapping, String store) {
    return applied.getOrDefault(new At(mapping, store), Applied.NONE);
  }

  /** How many conflicts a store has lost. With none, how many no rule has decided. */
  public long conflicts(String mapping, @Nullable String loser) {
    return conflicts.getOrDefault(new At(mapping, loser), 0L);
  }

  /** Empty until the first session has started. */
  public List<StoreMeasurement> stores() {
    return List.copyOf(stores.values());
  }

  /** Grows whenever there was work. */
  public long turns() {
    return turns.get();
  }

  public void applied(MappingSide mappingSide, Applied more) {
    applied.merge(
        new At(mappingSide.running().mapping().name(), mappingSide.store()), more, Applied::plus);
  }

  public void conflicted(Mapping mapping, Conflict conflict) {
    Side winner = conflict.winner();
    conflicts.merge(
        new At(mapping.name(), winner == null ? null : mapping.store(winner.other())),
        1L,
        Long::sum);
  }

  public void measured(StoreMeasurement measurement) {
    stores.put(measurement.store(), measurement);
  }

  /**
   * How long the engine has been held up, as by a store that hangs. Zero until that is longer than
   * any batch should take.
   */
  public Duration stalled() {
    Duration still = Duration.ofNanos(scheduler.nanoTime() - stirredAt);
    return still.compareTo(LONGEST_TURN) > 0 ? still : Duration.ZERO;
  }

  public boolean isStandingBy() {
    return standingBy;
  }

  /** A process that stands by has nothing to wait for. */
  public void standingBy(boolean now) {
    standingBy = now;
    markAlive();
  }

  public void markAlive() {
    stirredAt = scheduler.nanoTime();
  }

  public void worked() {
    turns.incrementAndGet();
  }
}
