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
 * Stores the state of each record. The latest states are in memory and in the {@link
 * RecordStateLog}, and are flushed to the table in bulk, in key order. In a ledger without that
 * log, each commit writes its states to the table, and memory only serves as a read cache.
 */
public final class RecordStateStore {
  private static final byte[] TOMBSTONE = new byte[0];
  // The approximate memory overhead of a cached state, and of each row of a decoded state.
  private static final int STATE_OVERHEAD_BYTES = 200;
  private static final int ROW_BYTES = 300;
  private static final int MAX_BYTES = 28 << 20;
  private static final long UNSAVED = Long.MAX_VALUE;
  private static final long ONLY_IN_TABLE = UNSAVED - 1;
  private static final int MAX_PRELOADED_BYTES = 2 << 10;
  private static final int WORTH_A_DELTA = 16 << 10;
  // A reader of the log has to apply each of them in turn.
  private static final int MOST_DELTAS = 50;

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

  /**
   * A large entry as the log has it. The next line can then be a delta, so that an edit to one row
   * of a large record does not write the whole record to the ledger.
   *
   * @param wholeRow the log's row that has the entry in full, before {@code deltas} further lines
   */
  @SuppressWarnings("ArrayRecordComponent")
  private record LoggedVersion(byte[] bytes, long wholeRow, int deltas) {}

  private static final class CachedState {
    final int mapping;
    final byte[] key;
    byte[] bytes = TOMBSTONE;
    // Kept while the record has pending changes, because the state will soon be needed again.
    @Nullable RecordState decoded;
    // The id of the log's row that holds the state.
    long row;
    // Only a large entry has one.
    @Nullable LoggedVersion logged;

    CachedState(int mapping, byte[] key) {
      this.mapping = mapping;
      this.key = key;
    }

    RecordStateLog.EncodedState line() {
      return new RecordStateLog.EncodedState(mapping, key, bytes, false);
    }

    /** Returns the line for a row of the log, and takes it for written. */
    RecordStateLog.EncodedState lineFor(long logRow) {
      LoggedVersion base = logged;
      row = logRow;
      logged = bytes.length < WORTH_A_DELTA ? null : new LoggedVersion(bytes, logRow, 0);
      if (base != null && logged != null && base.deltas() < MOST_DELTAS) {
        byte[] delta = BinaryDelta.between(base.bytes(), bytes);
        if (delta.length < bytes.length / 2) {
          logged = new LoggedVersion(bytes, base.wholeRow(), base.deltas() + 1);
          return new RecordStateLog.EncodedState(mapping, key, delta, true);
        }
      }
      return line();
    }

    long oldestNeededRow() {
      return logged == null ? row : logged.wholeRow();
    }

    long weight() {
      return STATE_OVERHEAD_BYTES + bytes.length + (decoded == null ? 0 : weigh(decoded, bytes));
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
      log.read(cached::clear, this::replay);
    }
  }

  /** A delta's base is dropped from the log only once the table or a later line has the entry. */
  private void replay(RecordStateLog.EncodedState line) {
    Key key = LedgerDecoder.read(line.key(), LedgerDecoder::key);
    if (!line.isDelta()) {
      hold(line.mapping(), key, line.state(), null);
      return;
    }
    CachedState base = cached.getOrDefault(line.mapping(), Map.of()).get(key);
    if (base != null) {
      hold(line.mapping(), key, BinaryDelta.apply(base.bytes, line.state()), null);
    }
  }

  private Map<Key, CachedState> cached(int mapping) {
    if (!db.isWriter()) {
      readLog();
    }
    return cached.getOrDefault(mapping, Map.of());
  }

  /** Returns a record's state. A store write on another thread may call this too. */
  public synchronized RecordState get(int mapping, Key key) {
    CachedState known = cached(mapping).get(key);
    return known == null
        ? state(table.states(mapping, Stream.of(key)).getOrDefault(key, TOMBSTONE), null)
        : state(known.bytes, known.decoded);
  }

  /** Returns a state for every key, which is {@link RecordState#NONE} for an unknown record. */
  public synchronized Map<Key, RecordState> getAll(int mapping, Collection<Key> keys) {
    Map<Key, CachedState> known = cached(mapping);
    Map<Key, byte[]> stored =
        table.states(mapping, keys.stream().filter(key -> !known.containsKey(key)));
    Map<Key, RecordState> states = new HashMap<>(2 * keys.size());
    for (Key key : keys) {
      CachedState held = known.get(key);
      states.put(
          key,
          held == null
              ? state(stored.getOrDefault(key, TOMBSTONE), null)
              : state(held.bytes, held.decoded));
    }
    return states;
  }

  /**
   * Fetches the small states among some records into memory, because a write needs each of its
   * states several times. In a backlog they have often been flushed to the table by then.
   */
  public synchronized void preload(int mapping, List<Key> keys) {
    Map<Key, CachedState> known = cached(mapping);
    table
        .statesUpTo(
            MAX_PRELOADED_BYTES, mapping, keys.stream().filter(key -> !known.containsKey(key)))
        .forEach((key, bytes) -> hold(mapping, key, bytes, decode(bytes)).row = ONLY_IN_TABLE);
  }

  private RecordState decode(byte[] bytes) {
    return bytes.length == 0
        ? RecordState.NONE
        : LedgerDecoder.readChecksummed(bytes, columnLists, LedgerDecoder::state);
  }

  private RecordState state(byte[] bytes, @Nullable RecordState decoded) {
    RecordState state = decoded != null ? decoded : decode(bytes);
    bytesHandled += weigh(state, bytes);
    return state;
  }

  private static long weigh(RecordState state, byte[] bytes) {
    return bytes.length + (long) ROW_BYTES * state.merged().size();
  }

  /** Returns those of the given keys that have no record state. */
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
        state.isGoneEverywhere() ? TOMBSTONE : encoder.writeChecksummed(out -> out.state(state));
    bytesHandled += weigh(state, bytes);
    CachedState held = hold(mapping, key, bytes, state.hasAnyPending() ? state : null);
    if (held.row != UNSAVED) {
      held.row = UNSAVED;
      unsaved.add(held);
    }
    if (weight > MAX_BYTES + ReadSizeLimiter.BATCH_BYTES) {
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

  /** Writes the unsaved states. This runs before each commit. */
  synchronized void save() {
    if (weight > MAX_BYTES || log.isLong()) {
      storeAll();
    } else if (!db.usesRecordStateLog()) {
      unsaved.stream()
          .collect(Collectors.groupingBy(each -> each.mapping))
          .forEach((mapping, its) -> table.store(mapping, its.stream().map(CachedState::line)));
      unsaved.forEach(each -> each.row = 0);
      unsaved.clear();
    } else if (!unsaved.isEmpty()) {
      List<RecordStateLog.EncodedState> lines = new ArrayList<>(unsaved.size());
      unsaved.forEach(each -> lines.add(each.lineFor(log.nextRow())));
      log.append(lines);
      unsaved.clear();
    }
  }

  /**
   * Flushes the states that have no pending changes to the table. States with scattered keys wait
   * as long as memory allows, so that each page write stores several.
   */
  public synchronized void flushWhileIdle() {
    if (db.usesRecordStateLog()
        && (!scattered || weight > MAX_BYTES - ReadSizeLimiter.BATCH_BYTES / 2)) {
      store(each -> each.row == UNSAVED || each.decoded != null);
      log.dropBefore(remaining().mapToLong(CachedState::oldestNeededRow).min().orElse(UNSAVED));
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
      throw new IllegalStateException("Only a ledger that is open for writing can list its keys");
    }
    if (cached.containsKey(mapping)) {
      storeAll();
    }
    return table.keysAfter(mapping, after, limit);
  }

  /** Returns some of a mapping's keys. This works on a read-only ledger too. */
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
   * Returns a running total of the memory used by the states read and written, which is used to
   * size batches.
   */
  public synchronized long bytesHandled() {
    return bytesHandled;
  }
}
