package io.twinbase.records.table;

import io.twinbase.core.value.Key;
import io.twinbase.records.BatchPart;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Locks the rows of a batch that other transactions have not locked. It never queues for a lock
 * while it holds others, because the store might then roll an application back to end a deadlock.
 */
final class RowLockCollector {
  /** An application that needs one of the batch's rows waits this much longer at most. */
  private static final Duration RETRY_TIME = Duration.ofMillis(10);

  private static final int MAX_ROUNDS = 50;

  private final List<BatchPart> parts;
  private final Function<BatchPart, TableRecordWriter> writers;

  /** For each part, the records that are still locked. */
  private final List<Map<Key, LockedRecordFinder.LockedRow>> locked = new ArrayList<>();

  RowLockCollector(List<BatchPart> parts, Function<BatchPart, TableRecordWriter> writers) {
    this.parts = parts;
    this.writers = writers;
  }

  static StoreRefusedException locked() {
    return new StoreRefusedException(
        StoreRefusedException.Kind.BUSY, "another transaction has locked its rows");
  }

  /** Takes the free locks. If asked to be patient, it keeps asking for the others for a moment. */
  void lock(boolean patiently) {
    if (parts.isEmpty()) {
      return;
    }
    parts.forEach(part -> locked.add(writers.apply(part).lockedAmong(part.writes().keySet())));
    BatchWriteOutcomeCollector clock = parts.get(0).attempt();
    long deadline = clock.nanoTime() + RETRY_TIME.toNanos();
    for (int round = 1; patiently && round < MAX_ROUNDS && clock.nanoTime() < deadline; round++) {
      for (int i = 0; i < parts.size(); i++) {
        if (!locked.get(i).isEmpty()) {
          locked.set(i, writers.apply(parts.get(i)).lockedAmong(locked.get(i).keySet()));
        }
      }
    }
  }

  /** Returns a row that is still locked, of a record that applications keep editing. */
  Optional<LockedRecordFinder.LockedRow> busiestLockedRow() {
    return IntStream.range(0, parts.size())
        .boxed()
        .flatMap(
            i ->
                parts.get(i).contention().busiest().stream()
                    .flatMap(key -> Stream.ofNullable(locked.get(i).get(key))))
        .findFirst();
  }

  /** Reports the records that are still locked as refused, and returns the parts without them. */
  List<BatchPart> reportLocked() {
    List<BatchPart> free = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      BatchPart part = parts.get(i);
      Set<Key> keys = locked.get(i).keySet();
      keys.forEach(key -> part.attempt().refused(key, locked()));
      free.add(part.only(key -> !keys.contains(key)));
    }
    return free;
  }
}
