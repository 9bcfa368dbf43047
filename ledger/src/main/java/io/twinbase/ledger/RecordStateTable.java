package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and writes the table of encoded record states. */
final class RecordStateTable {
  private final LedgerConnection db;
  private final Map<Integer, byte[]> highestKeys = new HashMap<>();

  RecordStateTable(LedgerConnection db) {
    this.db = db;
  }

  Map<Key, byte[]> states(int mapping, Stream<Key> keys) {
    return states(mapping, keys, "");
  }

  /** Like {@link #states}, without the states that have more bytes than the limit. */
  Map<Key, byte[]> statesUpTo(int bytes, int mapping, Stream<Key> keys) {
    return states(mapping, keys, " AND length(entry) <= " + bytes);
  }

  private Map<Key, byte[]> states(int mapping, Stream<Key> keys, String condition) {
    Map<Key, byte[]> found = new HashMap<>();
    db.queryAmong(
            "SELECT key, entry FROM records WHERE mapping = ? AND key IN (%s)" + condition,
            mapping,
            possible(mapping, keys),
            row -> Map.entry(db.key(row, 1), row.getBytes(2)))
        .forEach(row -> found.put(row.getKey(), row.getValue()));
    return found;
  }

  /** Returns those of the given keys that the table has. */
  Set<Key> having(int mapping, Stream<Key> keys) {
    return new HashSet<>(
        db.queryAmong(
            "SELECT key FROM records WHERE mapping = ? AND key IN (%s)",
            mapping, possible(mapping, keys), row -> db.key(row, 1)));
  }

  private List<byte[]> possible(int mapping, Stream<Key> keys) {
    return keys.map(db::bytesOf).filter(key -> !isAfterLastKey(mapping, key)).toList();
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

  /** Writes states in key order, so that each page is written once. */
  void store(int mapping, Stream<RecordStateLog.EncodedState> lines) {
    List<List<byte[]>> known = new ArrayList<>();
    List<List<byte[]>> appended = new ArrayList<>();
    List<byte[]> deleted = new ArrayList<>();
    lines
        .sorted((a, b) -> Arrays.compareUnsigned(a.key(), b.key()))
        .forEachOrdered(
            line -> {
              if (line.state().length == 0) {
                deleted.add(line.key());
              } else {
                (isAfterLastKey(mapping, line.key()) ? appended : known)
                    .add(List.of(line.key(), line.state()));
              }
            });
    db.updateRows(
        LedgerConnection.upsert("records", "mapping, key", "entry", "%s"), mapping, known);
    db.updateRows("INSERT INTO records VALUES %s", mapping, appended);
    db.queryAmong(
        "DELETE FROM records WHERE mapping = ? AND key IN (%s) RETURNING 1",
        mapping, deleted, row -> true);
    if (!appended.isEmpty()) {
      highestKeys.put(mapping, appended.get(appended.size() - 1).get(0));
    }
  }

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
