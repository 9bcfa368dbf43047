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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores the state of each record. A commit appends the new states to the {@link RecordStateLog} as
 * one row, and they move into the {@link RecordStateTable} later, in bulk. Until then they stay in
 * memory: cached here if they are large or have pending changes, and otherwise as the table's
 * deferred writes.
 *
 * <p>In a ledger without that log, each commit writes its states to the table, and memory only
 * serves as a read cache.
 */
public final class RecordStateStore {
  private static final byte[] TOMBSTONE = new byte[0];
  // The approximate memory overhead of a cached state, and of each row of a decoded state.
  private static final int STATE_OVERHEAD_BYTES = 200;
  private static final int ROW_BYTES = 300;
  private static final int MAX_BYTES = 28 << 20;
  private static final double NEARLY_FULL = 0.85;
  private static final int MAX_PRELOADED_BYTES = 2 << 10;
  private static final int WORTH_A_FLUSH = 256;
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

  private long bytesHandled;

  /**
   * A large entry as the log has it. The next line can then be a delta, so that an edit to one row
   * of a large record does not write the whole record to the ledger.
   *
   * @param deltas how many lines have followed the last one that has the entry in full
   */
  @SuppressWarnings("ArrayRecordComponent")
  private record LoggedVersion(byte[] bytes, int deltas) {}

  private static final class CachedState {
    final int mapping;
    final Key record;
    final byte[] key;
    byte[] bytes = TOMBSTONE;
    // Kept while the record has pending changes, because the state will soon be needed again.
    @Nullable RecordState decoded;
    boolean isUnsaved;
    // Only a large entry has one.
    @Nullable LoggedVersion logged;

    CachedState(int mapping, Key record, byte[] key) {
      this.mapping = mapping;
      this.record = record;
      this.key = key;
    }

    /** Returns the line for the log, and takes it for written. */
    RecordStateLog.EncodedState nextLine() {
      LoggedVersion base = logged;
      logged = isLarge() ? new LoggedVersion(bytes, 0) : null;
      if (base != null && logged != null && base.deltas() < MOST_DELTAS) {
        byte[] delta = BinaryDelta.between(base.bytes(), bytes);
        if (delta.length < bytes.length / 2) {
          logged = new LoggedVersion(bytes, base.deltas() + 1);
          return new RecordStateLog.EncodedState(mapping, key, delta, true);
        }
      }
      return new RecordStateLog.EncodedState(mapping, key, bytes, false);
    }

    boolean isLarge() {
      return bytes.length >= WORTH_A_DELTA;
    }

    boolean isPending() {
      return decoded != null && decoded.hasAnyPending();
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
      log.read(this::forgetLoggedStates, this::replay);
    }
  }

  private void forgetLoggedStates() {
    cached.clear();
    table.discardDeferred();
  }

  private void replay(RecordStateLog.EncodedState line) {
    Key key = LedgerDecoder.read(line.key(), LedgerDecoder::key);
    if (!line.isDelta()) {
      deferIfSmall(hold(line.mapping(), key, line.state(), null));
      return;
    }
    CachedState base = cached.getOrDefault(line.mapping(), Map.of()).get(key);
    if (base == null) {
      throw LedgerConnection.damaged(
          "The ledger is damaged: its log has a change to an entry that it lacks.",
          new IllegalStateException("A delta has no base"));
    }
    hold(line.mapping(), key, BinaryDelta.apply(base.bytes, line.state()), null);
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
        .forEach((key, bytes) -> hold(mapping, key, bytes, decode(bytes)));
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
    markUnsaved(held);
    if (memory() > MAX_BYTES + ReadSizeLimiter.BATCH_BYTES) {
      storeAll();
    }
  }

  private void markUnsaved(CachedState state) {
    if (!state.isUnsaved) {
      state.isUnsaved = true;
      unsaved.add(state);
    }
  }

  private long memory() {
    return weight + table.deferredBytes();
  }

  private CachedState hold(int mapping, Key key, byte[] bytes, @Nullable RecordState decoded) {
    CachedState held =
        cached
            .computeIfAbsent(mapping, unused -> new LinkedHashMap<>())
            .computeIfAbsent(
                key,
                unused -> {
                  CachedState made = new CachedState(mapping, key, db.bytesOf(key));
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
    if (memory() > MAX_BYTES || log.fullness() > 1) {
      storeAll();
    } else if (!db.usesRecordStateLog()) {
      writeToTable(takeUnsaved());
    } else if (!unsaved.isEmpty()) {
      if (isBatchOfAppendsFinalized()) {
        storeFinalized();
      }
      List<CachedState> states = takeUnsaved();
      log.append(states.stream().map(CachedState::nextLine).toList());
      states.stream().filter(state -> !state.isPending()).forEach(this::deferIfSmall);
    }
  }

  private List<CachedState> takeUnsaved() {
    List<CachedState> states = List.copyOf(unsaved);
    states.forEach(state -> state.isUnsaved = false);
    unsaved.clear();
    return states;
  }

  /**
   * Writes some states, after all deferred ones. Deferring copies a state, so large states are
   * written directly.
   */
  private void writeToTable(List<CachedState> states) {
    states.stream()
        .filter(state -> !state.isLarge())
        .forEach(state -> table.defer(state.mapping, state.key, state.bytes));
    table.flush();
    states.stream()
        .filter(CachedState::isLarge)
        .forEach(state -> table.write(state.mapping, state.key, state.bytes));
  }

  /**
   * Leaves a logged state to the table's deferred writes. A large one stays, as the base of a
   * delta.
   */
  private void deferIfSmall(CachedState state) {
    if (!state.isLarge()) {
      table.defer(state.mapping, state.key, state.bytes);
      requireNonNull(cached.get(state.mapping)).remove(state.record);
      weight -= state.weight();
    }
  }

  /**
   * Whether many states could be appended to the table, and memory holds only a few batches
   * besides.
   */
  private boolean isBatchOfAppendsFinalized() {
    if (unsaved.size() < WORTH_A_FLUSH) {
      return false;
    }
    long appends =
        unsaved.stream()
            .filter(each -> !each.isPending() && table.isAfterLastKey(each.mapping, each.key))
            .count();
    long inMemory = table.countDeferred() + cached.values().stream().mapToLong(Map::size).sum();
    return appends >= WORTH_A_FLUSH && inMemory <= 4 * appends;
  }

  /**
   * Flushes states to the table, if memory or the log is nearly full. Call this while no store's
   * transaction waits for the ledger, because a commit would otherwise have to do it soon. States
   * with pending changes stay, unless they fill half of the memory.
   */
  public synchronized void flushIfNearlyFull() {
    if (db.usesRecordStateLog()
        && Math.max((double) memory() / MAX_BYTES, log.fullness()) > NEARLY_FULL) {
      storeFinalized();
      if (weight > MAX_BYTES / 2) {
        storeAll();
      }
    }
  }

  /**
   * Moves the states without pending changes to the table. The log may still show those records as
   * pending, so it begins again, and the next commit logs the other states anew.
   */
  private void storeFinalized() {
    List<CachedState> pending = cachedStates().filter(CachedState::isPending).toList();
    store(state -> !state.isPending());
    pending.forEach(
        state -> markUnsaved(hold(state.mapping, state.record, state.bytes, state.decoded)));
  }

  private Stream<CachedState> cachedStates() {
    return cached.values().stream().flatMap(states -> states.values().stream());
  }

  void storeAll() {
    store(state -> state.isUnsaved || db.usesRecordStateLog());
  }

  /** Writes some of the cached states to the table, and then empties the memory and the log. */
  private void store(Predicate<CachedState> written) {
    writeToTable(cachedStates().filter(written).toList());
    cached.clear();
    unsaved.clear();
    weight = 0;
    if (db.usesRecordStateLog()) {
      log.empty();
    }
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
    if (!cached(mapping).isEmpty() || table.hasDeferred(mapping)) {
      storeAll();
    }
    return table.keysAfter(mapping, after, limit);
  }

  /** Returns some of a mapping's keys. This works on a read-only ledger too. */
  public synchronized List<Key> sampleKeys(int mapping, int limit) {
    Set<Key> inMemory = cached(mapping).keySet();
    return Stream.of(table.keysAfter(mapping, null, limit), inMemory, table.deferredKeys(mapping))
        .flatMap(Collection::stream)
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
