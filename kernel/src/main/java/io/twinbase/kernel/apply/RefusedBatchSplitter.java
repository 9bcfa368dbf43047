package io.twinbase.kernel.apply;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Halves a batch that a store has refused as a whole, until the records at fault are alone. This is
 * the fallback for stores without savepoints, for deferred constraints and for lock waits.
 *
 * <p>Each half costs a transaction, so a search gets only a slice of a turn. The records that it
 * does not reach go behind the first attempts of other records, and the side's next retry starts
 * with the batch size at which the search stopped.
 */
final class RefusedBatchSplitter {
  private static final Duration SLICE = Duration.ofMillis(150);
  private static final int MAX_RETRIES = 500;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final BatchWriter writer;
  private final RefusedWriteRetryScheduler retries;
  private final Map<MappingSide, Integer> retrySizes = new HashMap<>();

  RefusedBatchSplitter(
      Ledger ledger, Scheduler scheduler, BatchWriter writer, RefusedWriteRetryScheduler retries) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.writer = writer;
    this.retries = retries;
  }

  /** How many records a batch of retries may have. */
  int retrySize(MappingSide mappingSide) {
    return Math.min(
        retrySizes.getOrDefault(mappingSide, MAX_RETRIES), mappingSide.running().batchSize());
  }

  /** Notes that a batch of retries has gone through whole, so that retries may grow again. */
  void accepted(MappingSide mappingSide, int records) {
    retrySizes.computeIfPresent(
        mappingSide, (unused, size) -> Math.min(MAX_RETRIES, Math.max(size, 2 * records)));
  }

  /** Searches a refused batch whose write began at the given time. */
  void split(
      MappingSide mappingSide,
      List<BatchWriter.PendingWrite> writes,
      StoreRefusedException refusal,
      Instant began) {
    new Search(mappingSide, began.plus(SLICE)).halve(writes, refusal);
  }

  private final class Search {
    private final MappingSide mappingSide;
    private final Instant deadline;

    Search(MappingSide mappingSide, Instant deadline) {
      this.mappingSide = mappingSide;
      this.deadline = deadline;
    }

    void halve(List<BatchWriter.PendingWrite> writes, StoreRefusedException refusal) {
      int half = writes.size() / 2;
      List<BatchWriter.PendingWrite> first = writes.subList(0, half);
      List<BatchWriter.PendingWrite> second = writes.subList(half, writes.size());
      if (half == 0) {
        refuse(second, refusal);
        // The record at fault is found, so the next retry need not begin with a single record.
        accepted(mappingSide, 2);
        return;
      }
      retrySizes.merge(mappingSide, Math.min(MAX_RETRIES, writes.size() - half), Math::min);
      send(first);
      if (refusal.kind() == StoreRefusedException.Kind.BUSY && isOver()) {
        // The whole table may be locked, and a wait for each record would then take minutes.
        refuse(second, refusal);
      } else {
        send(second);
      }
    }

    private void send(List<BatchWriter.PendingWrite> writes) {
      if (isOver()) {
        writes.forEach(write -> ledger.pendingWrites().defer(mappingSide.id(), write.item().key()));
      } else {
        writer
            .send(mappingSide, writes)
            .ifPresentOrElse(
                refusal -> halve(writes, refusal), () -> accepted(mappingSide, writes.size()));
      }
    }

    private void refuse(List<BatchWriter.PendingWrite> writes, StoreRefusedException refusal) {
      writes.forEach(write -> retries.refused(mappingSide, write.item(), refusal));
    }

    private boolean isOver() {
      return scheduler.now().isAfter(deadline);
    }
  }
}
