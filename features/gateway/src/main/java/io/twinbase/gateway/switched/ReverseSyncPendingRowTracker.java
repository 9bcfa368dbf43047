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
 * Tracks the rows that the gateway has committed to one table's documents, and that the table's
 * copy in SQL may still lack. Together with these rows, the copy can serve as an index of the
 * documents.
 */
final class ReverseSyncPendingRowTracker {
  private static final long MOST_BYTES = 64 << 20;

  private final Map<Key, UnsyncedRow> entries = new LinkedHashMap<>();
  private long commits;
  private long bytes;
  private boolean hasStuck;
  // This starts at 1, because nothing is known about what the previous process wrote.
  private long doubts = 1;

  /** A committed row, or a delete if {@code row} is null. */
  record UnsyncedRow(Key key, @Nullable Row row, Instant at, long commit) {
    long weight() {
      return row == null ? 100 : Values.estimatedBytes(new Value.Struct(row.values()));
    }
  }

  /**
   * The tracked rows at one moment. If {@code inDoubtCount} is positive, other rows may be unsynced
   * too.
   */
  record UnsyncedSnapshot(List<UnsyncedRow> rows, long inDoubtCount) {}

  synchronized void add(Key key, @Nullable Row row) {
    UnsyncedRow entry = new UnsyncedRow(key, row, Instant.now(), ++commits);
    UnsyncedRow replaced = entries.put(key, entry);
    bytes += entry.weight() - (replaced == null ? 0 : replaced.weight());
  }

  /** Records that some write may or may not have committed. */
  synchronized void markInDoubt() {
    doubts++;
    commits++;
  }

  /** Forgets all rows, once the table and its documents are known to be in sync. */
  synchronized void clear() {
    entries.clear();
    bytes = 0;
    hasStuck = false;
    doubts = 0;
  }

  synchronized UnsyncedSnapshot snapshot() {
    return new UnsyncedSnapshot(List.copyOf(entries.values()), doubts);
  }

  /** Records that every row of the snapshot has reached SQL, except for the {@code stuck} keys. */
  synchronized void markSynced(UnsyncedSnapshot snapshot, Set<Key> stuck) {
    doubts = doubts == snapshot.inDoubtCount() ? 0 : doubts;
    hasStuck = !stuck.isEmpty();
    snapshot.rows().stream()
        .filter(entry -> !stuck.contains(entry.key()))
        .forEach(entry -> bytes -= entries.remove(entry.key(), entry) ? entry.weight() : 0);
  }

  /** Returns a counter that grows with each write. */
  synchronized long commits() {
    return commits;
  }

  synchronized int size() {
    return entries.size();
  }

  /** Returns whether a row failed to reach SQL at the last attempt. */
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
