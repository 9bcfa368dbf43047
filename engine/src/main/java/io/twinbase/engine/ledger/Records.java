package io.twinbase.engine.ledger;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.value.Key;
import io.twinbase.spi.Scale;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Each record's entry. The latest are in memory and in the {@link EntryLog}, and go into the table
 * many at a time, in order. Where there is no such log, each commit stores its own, and memory only
 * spares reading them back.
 */
public final class Records {
  private static final byte[] SPENT = new byte[0];
  // About what memory takes beyond the stored bytes: for a recent entry, and for each row of a
  // decoded one.
  private static final int RECENT_BYTES = 200;
  private static final int ROW_BYTES = 300;
  private static final int MOST_BYTES = 28 << 20;
  private static final long UNSAVED = Long.MAX_VALUE;

  private final Db db;
  private final Headers headers;
  private final Encoder encoder;
  private final EntryLog log;
  private final RecordTable table;
  private final Map<Integer, Map<Key, Recent>> recent = new HashMap<>();
  private final List<Recent> unsaved = new ArrayList<>();

  private long weight;
  private boolean scattered;
  private long bytesHandled;

  private static final class Recent {
    final int mapping;
    final byte[] key;
    byte[] bytes = SPENT;
    // Kept while the entry owes something, as it is about to be needed.
    @Nullable Entry decoded;
    // The log's row that has it.
    long row;

    Recent(int mapping, byte[] key) {
      this.mapping = mapping;
      this.key = key;
    }

    EntryLog.Line line() {
      return new EntryLog.Line(mapping, key, bytes);
    }

    long weight() {
      return RECENT_BYTES + bytes.length + (decoded == null ? 0 : weigh(decoded, bytes));
    }
  }

  Records(Db db) {
    this.db = db;
    headers = new Headers(db);
    encoder = new Encoder(headers);
    log = new EntryLog(db);
    table = new RecordTable(db);
    if (db.isWriter()) {
      readLog();
    }
  }

  private void readLog() {
    if (db.logsEntries()) {
      log.read(
          recent::clear,
          line -> hold(line.mapping(), Decoder.read(line.key(), Decoder::key), line.entry(), null));
    }
  }

  private Map<Key, Recent> recent(int mapping) {
    if (!db.isWriter()) {
      readLog();
    }
    return recent.getOrDefault(mapping, Map.of());
  }

  /** A write on another thread may call it too. */
  public synchronized Entry get(int mapping, Key key) {
    Recent known = recent(mapping).get(key);
    return known == null
        ? entry(table.entries(mapping, Stream.of(key)).getOrDefault(key, SPENT), null)
        : entry(known.bytes, known.decoded);
  }

  /** Every key has an answer. */
  public synchronized Map<Key, Entry> getAll(int mapping, Collection<Key> keys) {
    Map<Key, Recent> known = recent(mapping);
    Map<Key, byte[]> stored =
        table.entries(mapping, keys.stream().filter(key -> !known.containsKey(key)));
    Map<Key, Entry> entries = new HashMap<>(2 * keys.size());
    for (Key key : keys) {
      Recent held = known.get(key);
      entries.put(
          key,
          held == null
              ? entry(stored.getOrDefault(key, SPENT), null)
              : entry(held.bytes, held.decoded));
    }
    return entries;
  }

  private Entry entry(byte[] bytes, @Nullable Entry decoded) {
    Entry entry =
        decoded != null
            ? decoded
            : bytes.length == 0 ? Entry.NONE : Decoder.sealed(bytes, headers, Decoder::entry);
    bytesHandled += weigh(entry, bytes);
    return entry;
  }

  private static long weigh(Entry entry, byte[] bytes) {
    return bytes.length + (long) ROW_BYTES * entry.merged().size();
  }

  /** Those of some keys that have no entry. */
  public synchronized List<Key> lacking(int mapping, List<Key> keys) {
    Map<Key, Recent> known = recent(mapping);
    Set<Key> stored = table.having(mapping, keys.stream().filter(key -> !known.containsKey(key)));
    return keys.stream()
        .filter(
            key ->
                known.containsKey(key)
                    ? requireNonNull(known.get(key)).bytes.length == 0
                    : !stored.contains(key))
        .toList();
  }

  public boolean has(int mapping, Key key) {
    return lacking(mapping, List.of(key)).isEmpty();
  }

  public synchronized void put(int mapping, Key key, Entry entry) {
    byte[] bytes = entry.isSpent() ? SPENT : encoder.sealed(out -> out.entry(entry));
    bytesHandled += weigh(entry, bytes);
    Recent held = hold(mapping, key, bytes, entry.owesAny() ? entry : null);
    if (held.row != UNSAVED) {
      held.row = UNSAVED;
      unsaved.add(held);
    }
    if (weight > MOST_BYTES + Scale.BATCH_BYTES) {
      storeAll();
    }
  }

  private Recent hold(int mapping, Key key, byte[] bytes, @Nullable Entry decoded) {
    Recent held =
        recent
            .computeIfAbsent(mapping, unused -> new LinkedHashMap<>())
            .computeIfAbsent(
                key,
                unused -> {
                  Recent made = new Recent(mapping, db.bytesOf(key));
                  scattered |= !table.liesBeyond(mapping, made.key);
                  weight += made.weight();
                  return made;
                });
    weight -= held.weight();
    held.bytes = bytes;
    held.decoded = decoded;
    weight += held.weight();
    return held;
  }

  /** Comes before each commit. */
  void save() {
    if (weight > MOST_BYTES || log.isLong()) {
      storeAll();
    } else if (!db.logsEntries()) {
      unsaved.stream()
          .collect(Collectors.groupingBy(each -> each.mapping))
          .forEach((mapping, its) -> table.store(mapping, its.stream().map(Recent::line)));
      unsaved.forEach(each -> each.row = 0);
      unsaved.clear();
    } else if (!unsaved.isEmpty()) {
      long row = log.append(unsaved.stream().map(Recent::line).toList());
      unsaved.forEach(each -> each.row = row);
      unsaved.clear();
    }
  }

  /**
   * Stores the entries at rest, while there is time to spare. Scattered ones wait as long as memory
   * allows, so that each page takes several.
   */
  public synchronized void tidy() {
    if (db.logsEntries() && (!scattered || weight > MOST_BYTES - Scale.BATCH_BYTES / 2)) {
      store(each -> each.row == UNSAVED || each.decoded != null);
      log.dropBefore(remaining().mapToLong(each -> each.row).min().orElse(UNSAVED));
    }
  }

  void storeAll() {
    store(each -> false);
    unsaved.clear();
    if (db.logsEntries()) {
      log.empty();
    }
  }

  private Stream<Recent> remaining() {
    return recent.values().stream().flatMap(entries -> entries.values().stream());
  }

  private void store(Predicate<Recent> stays) {
    recent.forEach(
        (mapping, entries) -> {
          table.store(
              mapping,
              entries.values().stream()
                  .filter(stays.negate())
                  .filter(each -> db.logsEntries() || each.row == UNSAVED)
                  .map(Recent::line));
          entries.values().removeIf(stays.negate());
        });
    recent.values().removeIf(Map::isEmpty);
    weight = remaining().mapToLong(Recent::weight).sum();
    scattered = remaining().anyMatch(each -> !table.liesBeyond(each.mapping, each.key));
  }

  void forget(int mapping) {
    storeAll();
    table.forget(mapping);
  }

  /** A page of keys, in the ledger's own order. */
  public synchronized List<Key> keysAfter(int mapping, @Nullable Key after, int limit) {
    if (!db.isWriter()) {
      throw new IllegalStateException("Only the ledger that is worked on can list its keys");
    }
    if (recent.containsKey(mapping)) {
      storeAll();
    }
    return table.keysAfter(mapping, after, limit);
  }

  /** Some of a mapping's keys. A ledger that is only looked at can give these too. */
  public synchronized List<Key> sampleKeys(int mapping, int limit) {
    return Stream.concat(
            table.keysAfter(mapping, null, limit).stream(), recent(mapping).keySet().stream())
        .distinct()
        .limit(limit)
        .toList();
  }

  public boolean isEmpty(int mapping) {
    return keysAfter(mapping, null, 1).isEmpty();
  }

  /**
   * A running total of what the entries read and written weigh in memory, by which batches are
   * sized.
   */
  public synchronized long bytesHandled() {
    return bytesHandled;
  }
}
