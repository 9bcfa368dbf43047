package io.twinbase.kernel.apply;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.OtherPartitions;
import io.twinbase.kernel.merge.MergeListener;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a refused record is tried again. One that a constraint blocks waits for the rest, is
 * tried whenever its store has changed, and is parked only when nothing is left that could help it.
 */
public final class RetryScheduler implements MergeListener, WriteGate.RefusalListener {
  private static final Logger LOG = LoggerFactory.getLogger(RetryScheduler.class);
  private static final int BUSY_ATTEMPTS = 40;
  private static final long LONGEST_BUSY_WAIT_MILLIS = 1000;

  private static final Duration UNDER_LOAD = Duration.ofSeconds(2);

  /** For what waits on a row that no feed watches. */
  private static final Duration UNPROMPTED = Duration.ofSeconds(30);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final OtherPartitions partitions;

  private final Set<String> changed = new HashSet<>();
  private boolean tangled;
  private boolean awaitsPeers;
  private Instant newlyBlocked = Instant.EPOCH;
  private Instant lastWake;
  private Duration rest = Duration.ZERO;

  public RetryScheduler(Ledger ledger, Scheduler scheduler, OtherPartitions partitions) {
    this.partitions = partitions;
    this.ledger = ledger;
    this.scheduler = scheduler;
    lastWake = scheduler.now();
  }

  @Override
  public void afterMerge(MappingSide mappingSide) {
    changed(mappingSide.store());
    changed(mappingSide.opposite().store());
  }

  public void changed(String store) {
    changed.add(store);
  }

  @Override
  public void refused(
      MappingSide mappingSide, PendingWriteQueue.Item item, StoreRefusedException refusal) {
    if (refusal.kind() == StoreRefusedException.Kind.MISFIT) {
      ledger.pendingWrites().park(mappingSide.id(), item.key(), refusal.reason());
      logParked(mappingSide, item.attempts() == 0 ? 1 : 0);
    } else if (refusal.kind() == StoreRefusedException.Kind.BUSY
        && item.attempts() < BUSY_ATTEMPTS) {
      if (item.attempts() == BUSY_ATTEMPTS / 2) {
        LOG.info(
            "Mapping {}: waiting for a record that another transaction holds in {}",
            mappingSide.running().mapping().name(),
            mappingSide.place());
      }
      long wait = Math.min(1L << (item.attempts() / 2), LONGEST_BUSY_WAIT_MILLIS);
      ledger
          .pendingWrites()
          .postpone(mappingSide.id(), item.key(), scheduler.now().plusMillis(wait));
    } else {
      ledger.pendingWrites().block(mappingSide.id(), item.key(), refusal.reason());
      tangled = true;
      newlyBlocked = item.attempts() == 0 ? scheduler.now() : newlyBlocked;
    }
  }

  /**
   * Wakes or parks blocked records. {@code idle} says that nothing else is left to do, and {@code
   * untangle} sends those that only block each other.
   */
  public void review(List<MappingSide> sides, boolean idle, Consumer<List<MappingSide>> untangle) {
    if (tangled && (idle || scheduler.now().isAfter(lastWake.plus(rest).plus(UNDER_LOAD)))) {
      untangle.accept(sides);
      tangled = false;
    }
    List<MappingSide> blocked =
        sides.stream()
            .filter(mappingSide -> ledger.pendingWrites().hasBlocked(mappingSide.id()))
            .toList();
    // What a record waits for may be another partition's to write.
    awaitsPeers = !blocked.isEmpty() && !partitions.haveCaughtUpTo(newlyBlocked);
    blocked.stream()
        .map(MappingSide::store)
        .distinct()
        .filter(partitions::haveWritten)
        .forEach(changed::add);
    changed.retainAll(blocked.stream().map(MappingSide::store).toList());
    Duration wait = changed.isEmpty() ? UNPROMPTED : idle ? Duration.ZERO : UNDER_LOAD;
    if (!scheduler.now().isBefore(lastWake.plus(rest).plus(wait))) {
      long woken =
          blocked.stream()
              .filter(mappingSide -> changed.isEmpty() || changed.contains(mappingSide.store()))
              .mapToLong(mappingSide -> ledger.pendingWrites().wakeBlocked(mappingSide.id()))
              .sum();
      sides.stream()
          .filter(mappingSide -> !mappingSide.sends())
          .forEach(
              mappingSide -> ledger.dirtyKeys().retryUnreadable(mappingSide.id(), scheduler.now()));
      // Many records that stay blocked must not take all the time from those that flow.
      rest = Duration.ofMillis(10 * woken);
      lastWake = scheduler.now();
      changed.clear();
    } else if (idle && changed.isEmpty() && !awaitsPeers) {
      parkBlocked(blocked);
    }
  }

  public void parkBlocked(List<MappingSide> sides) {
    sides.forEach(
        mappingSide ->
            logParked(mappingSide, ledger.pendingWrites().parkBlocked(mappingSide.id())));
  }

  /** Since when blocked records have been waiting for a try that is still to come. */
  public Optional<Instant> oldestAwaitingRetry() {
    return changed.isEmpty() && !tangled && !awaitsPeers ? Optional.empty() : Optional.of(lastWake);
  }

  /** Has every parked record tried once more. */
  public void retryAll(List<MappingSide> sides) {
    for (MappingSide mappingSide : sides) {
      ledger.pendingWrites().wakeAll(mappingSide.id());
      ledger.dirtyKeys().retryUnreadable(mappingSide.id(), scheduler.now());
    }
  }

  private static void logParked(MappingSide mappingSide, int records) {
    if (records > 0) {
      LOG.warn(
          "Mapping {}: {} cannot take {} record(s); see 'twinbase parked'",
          mappingSide.running().mapping().name(),
          mappingSide.place(),
          records);
    }
  }
}
