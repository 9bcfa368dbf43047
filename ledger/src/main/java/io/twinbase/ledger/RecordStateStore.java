package io.twinbase.ledger;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.value.Key;
import io.twinbase.spi.ReadSizeLimiter;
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
 * Each record's entry. The latest are in memory and in the {@link RecordStateLog}, and go into the
 * table many at a time, in order. Where there is no such log, each commit stores its own, and
 * memory only spares reading them back.
 */
public final class RecordStateStore {
  private static final byte[] SPENT = new byte[0];
  // About what memory takes beyond the stored bytes: for a recent entry, and for each row of a
  // decoded one.
  private static final int RECENT_BYTES = 200;
  private static final int ROW_BYTES = 300;
  private static final int MOST_BYTES = 28 << 20;
  private static final long UNSAVED = Long.MAX_VALUE;

  private final LedgerConnection db;
  private final ColumnListDictionary columnLists;
  private final LedgerEncoder encoder;
  private final RecordStateLog log;
  private final RecordStateTable table;
  private final Map<Integer, Map<Key, CachedState>> cached = new HashMap<>();
  private final List<CachedState> unsaved = new ArrayList<>();

  private long weight;
  private boolean scattered;
  private long bytesHandled;

  private static final class CachedState {
    final int mapping;
    final byte[] key;
    byte[] bytes = SPENT;
    // Kept while the entry owes something, as it is about to be needed.
    @Nullable RecordState decoded;
    // The log's row that has it.
    long row;

    CachedState(int mapping, byte[] key) {
      this.mapping = mapping;
      this.key = key;
    }

    RecordStateLog.EncodedState line() {
      return new RecordStateLog.EncodedState(mapping, key, bytes);
    }

    long weight() {
      return RECENT_BYTES + bytes.length + (decoded == null ? 0 : weigh(decoded, bytes));
    }
  }

  RecordStateStore(LedgerConnection db) {
    this.db = db;
    columnLists = new ColumnListDictionary(db);
    encoder = new LedgerEncoder(columnLists);
    log = new RecordStateLog(db);
    table = new RecordStateTable(db);
    if (db.isWriter()) {
      readLog();
    }
  }

  private void readLog() {
    if (db.usesRecordStateLog()) {
      log.read(
          cached::clear,
          line ->
              hold(
                  line.mapping(),
                  LedgerDecoder.read(line.key(), LedgerDecoder::key),
                  line.entry(),
                  null));
    }
  }

  private Map<Key, CachedState> cached(int mapping) {
    if (!db.isWriter()) {
      readLog();
    }
    return cached.getOrDefault(mapping, Map.of());
  }

  /** A write on another thread may call it too. */
  public synchronized RecordState get(int mapping, Key key) {
    CachedState known = cached(mapping).get(key);
    return known == null
        ? state(table.entries(mapping, Stream.of(key)).getOrDefault(key, SPENT), null)
        : state(known.bytes, known.decoded);
  }

  /** Every key has an answer. */
  public synchronized Map<Key, RecordState> getAll(int mapping, Collection<Key> keys) {
    Map<Key, CachedState> known = cached(mapping);
    Map<Key, byte[]> stored =
        table.entries(mapping, keys.stream().filter(key -> !known.containsKey(key)));
    Map<Key, RecordState> states = new HashMap<>(2 * keys.size());
    for (Key key : keys) {
      CachedState held = known.get(key);
      states.put(
          key,
          held == null
              ? state(stored.getOrDefault(key, SPENT), null)
              : state(held.bytes, held.decoded));
    }
    return states;
  }

  private RecordState state(byte[] bytes, @Nullable RecordState decoded) {
    RecordState state =
        decoded != null
            ? decoded
            : bytes.length == 0
                ? RecordState.NONE
                : LedgerDecoder.readChecksummed(bytes, columnLists, LedgerDecoder::state);
    bytesHandled += weigh(state, bytes);
    return state;
  }

  private static long weigh(RecordState state, byte[] bytes) {
    return bytes.length + (long) ROW_BYTES * state.merged().size();
  }

  /** Those of some keys that have no entry. */
  public synchronized List<Key> unknownKeys(int mapping, List<Key> keys) {
    Map<Key, CachedState> known = cached(mapping);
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
    return unknownKeys(mapping, List.of(key)).isEmpty();
  }

  public synchronized void put(int mapping, Key key, RecordState state) {
    byte[] bytes =
        state.isGoneEverywhere() ? SPENT : encoder.writeChecksummed(out -> out.entry(state));
    bytesHandled += weigh(state, bytes);
    CachedState held = hold(mapping, key, bytes, state.hasAnyPending() ? state : null);
    if (held.row != UNSAVED) {
      held.row = UNSAVED;
      unsaved.add(held);
    }
    if (weight > MOST_BYTES + ReadSizeLimiter.BATCH_BYTES) {
      storeAll();
    }
  }

  private CachedState hold(int mapping, Key key, byte[] bytes, @Nullable RecordState decoded) {
    CachedState held =
        cached
            .computeIfAbsent(mapping, unused -> new LinkedHashMap<>())
            .computeIfAbsent(
                key,
                unused -> {
                  CachedState made = new CachedState(mapping, db.bytesOf(key));
                  scattered |= !table.isAfterLastKey(mapping, made.key);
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
    } else if (!db.usesRecordStateLog()) {
      unsaved.stream()
          .collect(Collectors.groupingBy(each -> each.mapping))
          .forEach((mapping, its) -> table.store(mapping, its.stream().map(CachedState::line)));
      unsaved.forEach(each -> each.row = 0);
      unsaved.clear();
    } else if (!unsaved.isEmpty()) {
      long row = log.append(unsaved.stream().map(CachedState::line).toList());
      unsaved.forEach(each -> each.row = row);
      unsaved.clear();
    }
  }

  /**
   * Stores the entries at rest, while there is time to spare. Scattered ones wait as long as memory
   * allows, so that each page takes several.
   */
  public synchronized void flushWhileIdle() {
    if (db.usesRecordStateLog()
        && (!scattered || weight > MOST_BYTES - ReadSizeLimiter.BATCH_BYTES / 2)) {
      store(each -> each.row == UNSAVED || each.decoded != null);
      log.dropBefore(remaining().mapToLong(each -> each.row).min().orElse(UNSAVED));
    }
  }

  void storeAll() {
    store(each -> false);
    unsaved.clear();
    if (db.usesRecordStateLog()) {
      log.empty();
    }
  }

  private Stream<CachedState> remaining() {
    return cached.values().stream().flatMap(entries -> entries.values().stream());
  }

  private void store(Predicate<CachedState> stays) {
    cached.forEach(
        (mapping, entries) -> {
          table.store(
              mapping,
              entries.values().stream()
                  .filter(stays.negate())
                  .filter(each -> db.usesRecordStateLog() || each.row == UNSAVED)
                  .map(CachedState::line));
          entries.values().removeIf(stays.negate());
        });
    cached.values().removeIf(Map::isEmpty);
    weight = remaining().mapToLong(CachedState::weight).sum();
    scattered = remaining().anyMatch(each -> !table.isAfterLastKey(each.mapping, each.key));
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
    if (cached.containsKey(mapping)) {
      storeAll();
    }
    return table.keysAfter(mapping, after, limit);
  }

  /** Some of a mapping's keys. A ledger that is only looked at can give these too. */
  public synchronized List<Key> sampleKeys(int mapping, int limit) {
    return Stream.concat(
            table.keysAfter(mapping, null, limit).stream(), cached(mapping).keySet().stream())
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
