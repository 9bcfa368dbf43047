package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the table of encoded record states. Writes are deferred until a {@link #flush},
 * which makes them in key order, so that each page is written once for many records. An empty state
 * stands for a record that is gone.
 */
final class RecordStateTable {
  private static final int ROWS_PER_FLUSH_STEP = 256;

  private final LedgerConnection db;
  private final Map<Integer, PackedStateMap> deferred = new TreeMap<>();
  private final Map<Integer, byte[]> highestKeys = new HashMap<>();

  private long deferredBytes;

  RecordStateTable(LedgerConnection db) {
    this.db = db;
  }

  Map<Key, byte[]> states(int mapping, Stream<Key> keys) {
    return states(mapping, keys, "");
  }

  /** Like {@link #states}, without the states that have more bytes than the limit. */
  Map<Key, byte[]> statesUpTo(int bytes, int mapping, Stream<Key> keys) {
    Map<Key, byte[]> found = states(mapping, keys, " AND length(entry) <= " + bytes);
    found.values().removeIf(state -> state.length > bytes);
    return found;
  }

  private Map<Key, byte[]> states(int mapping, Stream<Key> keys, String condition) {
    Map<Key, byte[]> found = new HashMap<>();
    db.queryAmong(
            "SELECT key, entry FROM records WHERE mapping = ? AND key IN (%s)" + condition,
            mapping,
            toLookUp(mapping, keys, found::put),
            row -> Map.entry(db.key(row, 1), row.getBytes(2)))
        .forEach(row -> found.put(row.getKey(), row.getValue()));
    return found;
  }

  /** Returns those of the given keys that have a state. */
  Set<Key> having(int mapping, Stream<Key> keys) {
    Set<Key> found = new HashSet<>();
    List<byte[]> others =
        toLookUp(
            mapping,
            keys,
            (key, state) -> {
              if (state.length > 0) {
                found.add(key);
              }
            });
    found.addAll(
        db.queryAmong(
            "SELECT key FROM records WHERE mapping = ? AND key IN (%s)",
            mapping, others, row -> db.key(row, 1)));
    return found;
  }

  /**
   * Passes on the deferred states of some keys, and returns the other keys that the table may have.
   */
  private List<byte[]> toLookUp(int mapping, Stream<Key> keys, BiConsumer<Key, byte[]> ifDeferred) {
    PackedStateMap waiting = deferred.get(mapping);
    List<byte[]> others = new ArrayList<>();
    keys.forEach(
        key -> {
          byte[] bytes = db.bytesOf(key);
          byte[] state = waiting == null ? null : waiting.get(bytes);
          if (state != null) {
            ifDeferred.accept(key, state);
          } else if (!isAfterLastKey(mapping, bytes)) {
            others.add(bytes);
          }
        });
    return others;
  }

  /**
   * Whether a key is known to sort after every stored key, as the keys of an initial copy and most
   * new keys do.
   */
  boolean isAfterLastKey(int mapping, byte[] key) {
    if (db.isWriter() && !highestKeys.containsKey(mapping)) {
      highestKeys.put(
          mapping,
          db.one(
                  "SELECT key FROM records WHERE mapping = ? ORDER BY key DESC LIMIT 1",
                  row -> row.getBytes(1),
                  mapping)
              .orElse(new byte[0]));
    }
    return db.isWriter() && Arrays.compareUnsigned(key, highestKeys.get(mapping)) > 0;
  }

  void defer(int mapping, byte[] key, byte[] state) {
    PackedStateMap states = deferred.computeIfAbsent(mapping, unused -> new PackedStateMap());
    deferredBytes -= states.bytes();
    states.put(key, state);
    deferredBytes += states.bytes();
  }

  long countDeferred() {
    return deferred.values().stream().mapToLong(PackedStateMap::size).sum();
  }

  long deferredBytes() {
    return deferredBytes;
  }

  /** Returns the keys that have a deferred state, including those that are gone. */
  List<Key> deferredKeys(int mapping) {
    List<Key> keys = new ArrayList<>();
    deferred
        .getOrDefault(mapping, new PackedStateMap())
        .forEachInOrder((key, state) -> keys.add(LedgerDecoder.read(key, LedgerDecoder::key)));
    return keys;
  }

  boolean hasDeferred(int mapping) {
    return deferred.containsKey(mapping);
  }

  /** Forgets the deferred states, because the table has them or newer ones. */
  void discardDeferred() {
    deferred.clear();
    deferredBytes = 0;
  }

  void flush() {
    deferred.forEach(
        (mapping, states) -> {
          List<List<byte[]>> rows = new ArrayList<>();
          states.forEachInOrder(
              (key, state) -> {
                rows.add(List.of(key, state));
                if (rows.size() == ROWS_PER_FLUSH_STEP) {
                  write(mapping, rows);
                  rows.clear();
                }
              });
          write(mapping, rows);
        });
    discardDeferred();
  }

  /** Writes one state at once. The record must have no deferred state. */
  void write(int mapping, byte[] key, byte[] state) {
    write(mapping, List.of(List.of(key, state)));
  }

  /** Writes rows of a key and a state, which are in key order. */
  private void write(int mapping, List<List<byte[]>> rows) {
    List<List<byte[]>> known = new ArrayList<>();
    List<List<byte[]>> appended = new ArrayList<>();
    List<byte[]> deleted = new ArrayList<>();
    for (List<byte[]> row : rows) {
      if (row.get(1).length == 0) {
        deleted.add(row.get(0));
      } else {
        (isAfterLastKey(mapping, row.get(0)) ? appended : known).add(row);
      }
    }
    db.updateRows(
        LedgerConnection.upsert("records", "mapping, key", "entry", "%s"), mapping, known);
    db.updateRows("INSERT INTO records VALUES %s", mapping, appended);
    db.updateAmong("DELETE FROM records WHERE mapping = ? AND key IN (%s)", mapping, deleted);
    if (!appended.isEmpty()) {
      highestKeys.put(mapping, appended.get(appended.size() - 1).get(0));
    }
  }

  /** Returns a page of the keys that have been flushed. */
  List<Key> keysAfter(int mapping, @Nullable Key after, int limit) {
    return db.query(
        "SELECT key FROM records WHERE mapping = ? AND key > ? ORDER BY key LIMIT ?",
        row -> db.key(row, 1),
        mapping,
        after == null ? new byte[0] : after,
        limit);
  }

  void forget(int mapping) {
    db.update("DELETE FROM records WHERE mapping = ?", mapping);
    highestKeys.remove(mapping);
  }
}
