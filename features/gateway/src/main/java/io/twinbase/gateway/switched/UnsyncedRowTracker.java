package io.twinbase.gateway.switched;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows that the gateway has committed to one table's documents, and that its copy in SQL may
 * lack. With those, that copy can serve as their index.
 */
final class UnsyncedRowTracker {
  private static final long MOST_BYTES = 64 << 20;

  private final Map<Key, UnsyncedRow> entries = new LinkedHashMap<>();
  private long commits;
  private long bytes;
  private boolean hasStuck;
  // At a start, nothing is known of what the last process wrote.
  private long doubts = 1;

  /** A row, or with none its delete. */
  record UnsyncedRow(Key key, @Nullable Row row, Instant at, long commit) {
    long weight() {
      return row == null ? 100 : Values.weight(new Value.Struct(row.values()));
    }
  }

  /** What it held at one moment. With {@code doubts}, that is not all. */
  record UnsyncedSnapshot(List<UnsyncedRow> entries, long doubts) {}

  synchronized void add(Key key, @Nullable Row row) {
    UnsyncedRow entry = new UnsyncedRow(key, row, Instant.now(), ++commits);
    UnsyncedRow replaced = entries.put(key, entry);
    bytes += entry.weight() - (replaced == null ? 0 : replaced.weight());
  }

  /** Some write may or may not have landed. */
  synchronized void markInDoubt() {
    doubts++;
    commits++;
  }

  /** The table and its documents are the same. */
  synchronized void clear() {
    entries.clear();
    bytes = 0;
    hasStuck = false;
    doubts = 0;
  }

  synchronized UnsyncedSnapshot snapshot() {
    return new UnsyncedSnapshot(List.copyOf(entries.values()), doubts);
  }

  /** All of a moment has reached SQL, but for some keys. */
  synchronized void markSynced(UnsyncedSnapshot snapshot, Set<Key> stuck) {
    doubts = doubts == snapshot.doubts() ? 0 : doubts;
    hasStuck = !stuck.isEmpty();
    snapshot.entries().stream()
        .filter(entry -> !stuck.contains(entry.key()))
        .forEach(entry -> bytes -= entries.remove(entry.key(), entry) ? entry.weight() : 0);
  }

  /** Grows with each write. */
  synchronized long commits() {
    return commits;
  }

  synchronized int size() {
    return entries.size();
  }

  /** Whether a row could not reach SQL when that was last tried. */
  synchronized boolean hasStuck() {
    return hasStuck;
  }

  synchronized boolean isInDoubt() {
    return doubts > 0;
  }

  synchronized boolean isFull() {
    return bytes > MOST_BYTES;
  }
}
