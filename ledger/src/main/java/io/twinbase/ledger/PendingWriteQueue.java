package io.twinbase.ledger;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Queues the records that have pending changes for a side. The changes themselves are in the record
 * states. A record is either in the {@link PendingWriteBuffer} or in the table, and never in both.
 */
public final class PendingWriteQueue {
  // The values of the column "state". The release knows only the first three.
  /** Has not been tried since it was last edited. */
  private static final int READY = 0;

  /** A constraint or a gate has refused it, and any change in its store may help. */
  private static final int BLOCKED = 1;

  /** Parked, and needs another value. */
  private static final int MISFIT = 2;

  /** To be tried again at once, after the first attempts of other records. */
  private static final int WOKEN = 3;

  /** Was locked, and is tried again when it is due. */
  private static final int POSTPONED = 4;

  /** Parked, and is tried again when a fact that it needs comes true, or when it is due. */
  private static final int WAITING = 5;

  /** Waits for a parked record of its source transaction; see {@link ParkedTransactionTable}. */
  private static final int HELD_BACK = 6;

  /** The states of a record that will be tried without further cause. */
  private static final List<Integer> ACTIVE = List.of(READY, WOKEN, POSTPONED);

  private static final String IS_ACTIVE = stateIn(ACTIVE);
  private static final String IS_BLOCKED = stateIn(List.of(BLOCKED, WAITING));
  private static final String IS_TIMED = stateIn(List.of(POSTPONED, WAITING));
  private static final String IS_SET_ASIDE = stateIn(List.of(BLOCKED, MISFIT, WAITING));
  private static final String WAKE = "UPDATE outbox SET state = " + WOKEN + " WHERE lane = ? AND ";
  private static final String ITEMS = "SELECT key, since, attempts FROM outbox WHERE lane = ? AND ";
  private static final String ENTRIES =
      "SELECT key, since, attempts, phase, due FROM outbox WHERE lane = ? AND ";
  private static final String MAKE_UNTRIED =
      "UPDATE outbox SET state = " + READY + ", due = ?2 WHERE lane = ?1 AND ";
  private static final Comparator<Item> OLDEST_FIRST =
      Comparator.comparing(Item::since).thenComparing(Item::key);

  // One drain of a feed can bring 20,000 deletes, which all have to be merged before any is
  // written.
  private static final int MAX_BUFFERED = 25_000;

  private final LedgerConnection db;
  private final PendingWriteBuffer buffer;
  private final LedgerTableEmptinessCache table;
  private final ParkedWriteDependencyTable awaitedFacts;

  // What is known of the table, by side. A few parked records must not slow down all the others.
  private final Map<Integer, KeyHashFilter> storedKeys = new HashMap<>();
  private final Map<Integer, Instant> nextTimedRetry = new HashMap<>();
  private final Map<Integer, Boolean> hasAwaiting = new HashMap<>();

  private final Map<String, Long> storeChanges = new HashMap<>();
  private long removedFromTable;

  /** A record to write, with the number of times that its write has been refused. */
  public record Item(Key key, Instant since, int attempts) {}

  /** An item with its phase, and the time before which it should not be written. */
  public record Entry(Item item, RecordWritePlan.Phase phase, Instant due) {}

  PendingWriteQueue(LedgerConnection db) {
    this.db = db;
    buffer = new PendingWriteBuffer(db);
    table = new LedgerTableEmptinessCache(db, "outbox");
    awaitedFacts = new ParkedWriteDependencyTable(db);
  }

  private static String stateIn(List<Integer> states) {
    return states.stream()
        .map(String::valueOf)
        .collect(Collectors.joining(", ", "state IN (", ")"));
  }

  private boolean mayBeStored(int sideId, Key key) {
    if (!table.mayHave(sideId)) {
      storedKeys.remove(sideId);
      return false;
    }
    return !db.isWriter()
        || storedKeys.computeIfAbsent(sideId, this::readKeys).mayContain(KeyHashFilter.hashOf(key));
  }

  private KeyHashFilter readKeys(int sideId) {
    KeyHashFilter keys = new KeyHashFilter();
    db.stream(
        "SELECT key FROM outbox WHERE lane = ?",
        row -> KeyHashFilter.hashOf(db.key(row, 1)),
        keys::add,
        sideId);
    return keys;
  }

  /** A record that is waiting already keeps its place, so that further edits cannot starve it. */
  public void add(int sideId, Key key, RecordWritePlan.Phase phase, Instant since, Instant due) {
    if (!mayBeStored(sideId, key)
        || db.update(
                "UPDATE outbox SET since = CASE WHEN "
                    + IS_ACTIVE
                    + " THEN least(since, ?4) ELSE ?4 END,"
                    + " due = CASE WHEN "
                    + IS_ACTIVE
                    + " AND phase = ?3 THEN least(due, ?5) ELSE ?5 END,"
                    + " state = 0, phase = ?3 WHERE lane = ?1 AND key = ?2",
                sideId,
                key,
                phase.name(),
                since,
                due)
            == 0) {
      buffer.add(sideId, new PendingWriteBuffer.Waiting(key, phase, since, due));
      if (buffer.of(sideId).size() > MAX_BUFFERED) {
        store(sideId, buffer.removeAll(sideId));
      }
    }
  }

  private void store(int sideId, List<PendingWriteBuffer.Waiting> waiting) {
    table.added(sideId);
    KeyHashFilter keys = storedKeys.get(sideId);
    if (keys != null) {
      waiting.forEach(each -> keys.add(KeyHashFilter.hashOf(each.key())));
    }
    db.updateRows(
        "INSERT INTO outbox (lane, key, phase, since, due) VALUES %s",
        sideId,
        waiting.stream()
            .map(each -> List.of(each.key(), each.phase().name(), each.since(), each.due()))
            .toList());
  }

  /**
   * Moves a record from the buffer into the table, because the buffer cannot hold attempts or a
   * reason.
   */
  private void store(int sideId, Key key) {
    buffer.remove(sideId, key).ifPresent(waiting -> store(sideId, List.of(waiting)));
  }

  void save() {
    buffer.save();
    table.invalidate();
    awaitedFacts.tidy();
  }

  void forget(int sideId) {
    buffer.removeAll(sideId);
    db.update("DELETE FROM outbox WHERE lane = ?", sideId);
    awaitedFacts.forget(sideId);
  }

  /** Whether the side has no queued records at all. This check is cheap. */
  public boolean isEmpty(int sideId) {
    return buffer.of(sideId).isEmpty() && !table.mayHave(sideId);
  }

  public void remove(int sideId, Key key) {
    if (buffer.remove(sideId, key).isEmpty()
        && mayBeStored(sideId, key)
        && db.update("DELETE FROM outbox WHERE lane = ? AND key = ?", sideId, key) > 0) {
      awaitedFacts.remove(sideId, key);
      removedFromTable++;
    }
  }

  /** Returns a number that grows whenever a record that was refused leaves the queue. */
  public long removals() {
    return removedFromTable;
  }

  /** Returns every record that has not been tried since it was last edited, oldest first. */
  public List<Entry> untried(int sideId) {
    List<Entry> untried = new ArrayList<>(buffer.of(sideId).size());
    for (PendingWriteBuffer.Waiting each : buffer.of(sideId)) {
      untried.add(new Entry(new Item(each.key(), each.since(), 0), each.phase(), each.due()));
    }
    if (table.mayHave(sideId)) {
      untried.addAll(db.query(ENTRIES + "state = ?", this::entry, sideId, READY));
    }
    untried.sort(Comparator.comparing(Entry::item, OLDEST_FIRST));
    return untried;
  }

  /** Counts the {@link #untried} records. It may stop counting at the limit. */
  public long countUntried(int sideId, int limit) {
    return buffer.of(sideId).size()
        + (!table.mayHave(sideId)
            ? 0
            : db.count(
                "SELECT count(*) FROM (SELECT 1 FROM outbox WHERE lane = ? AND state = ? LIMIT ?)"
                    + " AS untried",
                sideId,
                READY,
                limit));
  }

  /** Returns those of some records that have been refused or held back. */
  public List<Entry> setAsideAmong(int sideId, List<Key> keys) {
    return db.queryAmong(ENTRIES + "key IN (%s) AND state <> " + READY, sideId, keys, this::entry);
  }

  private Entry entry(ResultSet row) throws SQLException {
    return new Entry(
        item(row),
        RecordWritePlan.Phase.valueOf(row.getString(4)),
        LedgerConnection.instant(row.getLong(5)));
  }

  /** Sets a record aside until it is edited or {@linkplain #makeUntried released}. */
  public void holdBack(int sideId, Key key) {
    store(sideId, key);
    db.update(
        "UPDATE outbox SET state = ?, parked = false WHERE lane = ? AND key = ?",
        HELD_BACK,
        sideId,
        key);
  }

  /** Has a record that is set aside tried together with the side's new changes. */
  public void makeUntried(int sideId, Key key) {
    db.update(MAKE_UNTRIED + "key = ?3", sideId, Instant.EPOCH, key);
  }

  /** Releases every record that is held back. */
  public void releaseHeldBack(int sideId) {
    if (table.mayHave(sideId)) {
      db.update(MAKE_UNTRIED + "state = ?3", sideId, Instant.EPOCH, HELD_BACK);
    }
  }

  public long countHeldBack(int sideId) {
    return count(sideId, "state = " + HELD_BACK);
  }

  /** Whether a record is still queued after a refusal, or after a search for refused records. */
  public boolean isRefused(int sideId, Key key) {
    return mayBeStored(sideId, key)
        && db.count(
                "SELECT 1 FROM outbox WHERE lane = ? AND key = ? AND state <> ?",
                sideId,
                key,
                HELD_BACK)
            > 0;
  }

  /**
   * The oldest records that are due for a first attempt, and have waited since before the horizon.
   */
  public List<Item> due(
      int sideId, RecordWritePlan.Phase phase, Instant now, Instant horizon, int limit) {
    List<Item> due = new ArrayList<>();
    for (PendingWriteBuffer.Waiting each : buffer.of(sideId)) {
      if (each.phase() == phase && !each.due().isAfter(now) && each.since().isBefore(horizon)) {
        due.add(new Item(each.key(), each.since(), 0));
      }
    }
    if (table.mayHave(sideId)) {
      due.addAll(
          db.query(
              "SELECT key, since, attempts FROM outbox WHERE lane = ? AND state = 0 AND phase = ?"
                  + " AND due <= ? AND since < ? ORDER BY since, key LIMIT ?",
              this::item,
              sideId,
              phase.name(),
              now,
              horizon,
              limit));
    }
    due.sort(OLDEST_FIRST);
    return due.subList(0, Math.min(limit, due.size()));
  }

  /** The oldest records that have been woken for another attempt. */
  public List<Item> woken(int sideId, RecordWritePlan.Phase phase, Instant horizon, int limit) {
    return !table.mayHave(sideId)
        ? List.of()
        : db.query(
            ITEMS + "state = ? AND phase = ? AND since < ? ORDER BY since, key LIMIT ?",
            this::item,
            sideId,
            WOKEN,
            phase.name(),
            horizon,
            limit);
  }

  /** The records whose back-off has run out, starting with those that were tried least often. */
  public List<Item> timedRetries(
      int sideId, RecordWritePlan.Phase phase, Instant now, Instant horizon, int limit) {
    if (!table.mayHave(sideId)
        || now.isBefore(nextTimedRetry.getOrDefault(sideId, Instant.EPOCH))) {
      return List.of();
    }
    List<Item> due =
        db.query(
            ITEMS
                + IS_TIMED
                + " AND phase = ? AND due <= ? AND since < ? ORDER BY attempts, due, key LIMIT ?",
            this::item,
            sideId,
            phase.name(),
            now,
            horizon,
            limit);
    if (due.isEmpty()) {
      nextTimedRetry.put(
          sideId,
          db.number("SELECT min(due) FROM outbox WHERE lane = ? AND " + IS_TIMED, sideId)
              .map(LedgerConnection::instant)
              .orElse(QueueTimeComparisons.NEVER));
    }
    return due;
  }

  /** The oldest records that will be tried without further cause, whether or not they are due. */
  public List<Item> active(int sideId, RecordWritePlan.Phase phase, int limit) {
    List<Item> active =
        new ArrayList<>(
            due(sideId, phase, QueueTimeComparisons.NEVER, QueueTimeComparisons.NEVER, limit));
    for (int state : table.mayHave(sideId) ? List.of(WOKEN, POSTPONED) : List.<Integer>of()) {
      active.addAll(
          db.query(
              ITEMS + "state = ? AND phase = ? ORDER BY since, key LIMIT ?",
              this::item,
              sideId,
              state,
              phase.name(),
              limit));
    }
    return active;
  }

  /** When the oldest record that has yet to be tried began to wait. */
  public Optional<Instant> oldestUntried(int sideId, RecordWritePlan.Phase phase) {
    return oldest(sideId, phase, List.of(READY, WOKEN), " AND attempts = 0");
  }

  private Optional<Instant> oldest(
      int sideId, RecordWritePlan.Phase phase, List<Integer> states, String condition) {
    Optional<Instant> oldest =
        buffer.of(sideId).stream()
            .filter(each -> each.phase() == phase)
            .map(PendingWriteBuffer.Waiting::since)
            .min(Comparator.naturalOrder());
    // The index is in order only within one state.
    for (int state : table.mayHave(sideId) ? states : List.<Integer>of()) {
      Optional<Long> since =
          db.number(
              "SELECT since FROM outbox WHERE lane = ? AND state = ? AND phase = ?"
                  + condition
                  + " ORDER BY since LIMIT 1",
              sideId,
              state,
              phase.name());
      oldest = QueueTimeComparisons.earlier(oldest, since.map(LedgerConnection::instant));
    }
    return oldest;
  }

  /** Returns since when the oldest record that is neither blocked nor parked has waited. */
  public Optional<Instant> oldest(int sideId) {
    return isEmpty(sideId)
        ? Optional.empty()
        : Stream.of(RecordWritePlan.Phase.values())
            .map(phase -> oldest(sideId, phase, ACTIVE, ""))
            .reduce(Optional.empty(), QueueTimeComparisons::earlier);
  }

  /** Puts a locked record off until it is due, and sets its count of attempts. */
  public void postpone(int sideId, Key key, Instant due, int attempts) {
    store(sideId, key);
    noteTimedRetry(sideId, due);
    db.update(
        "UPDATE outbox SET state = ?, due = ?, attempts = ? WHERE lane = ? AND key = ?",
        POSTPONED,
        due,
        attempts,
        sideId,
        key);
  }

  private void noteTimedRetry(int sideId, Instant due) {
    nextTimedRetry.computeIfPresent(sideId, (unused, next) -> due.isBefore(next) ? due : next);
  }

  /** Moves a record behind the first attempts of other records, and counts no attempt. */
  public void defer(int sideId, Key key) {
    store(sideId, key);
    db.update(WAKE + "key = ? AND state = ?", sideId, key, READY);
  }

  /**
   * Sets a record aside until {@link #wakeBlocked}. It does not count as parked yet, and {@code
   * due} takes effect once it does.
   *
   * @return false if the record was {@linkplain #awaitFacts waiting for facts}, and goes on doing
   *     so
   */
  public boolean block(int sideId, Key key, String reason, Instant due) {
    store(sideId, key);
    noteTimedRetry(sideId, due);
    String update =
        "UPDATE outbox SET state = ?1, reason = ?2, due = ?3, attempts = attempts + 1"
            + " WHERE lane = ?4 AND key = ?5 AND state ";
    if (db.update(update + "<> ?6", BLOCKED, reason, due, sideId, key, WAITING) > 0) {
      return true;
    }
    db.update(update + "= ?1", WAITING, reason, due, sideId, key);
    return false;
  }

  /** From now on only one of these facts, or its own back-off, wakes a blocked record. */
  public void awaitFacts(int sideId, Key key, Collection<Key> facts) {
    nextTimedRetry.remove(sideId);
    // Another worker may have woken it meanwhile.
    db.update(
        "UPDATE outbox SET state = ? WHERE lane = ? AND key = ? AND state = ?",
        WAITING,
        sideId,
        key,
        BLOCKED);
    awaitedFacts.replace(sideId, key, facts);
  }

  /** Whether any record waits for a fact, which is quick to tell. */
  public boolean awaitsFacts() {
    return !awaitedFacts.isEmpty();
  }

  /** False if no record waits for this fact, which is quick to tell. */
  public boolean mayAwait(Key fact) {
    return awaitedFacts.mayBeAwaited(fact);
  }

  /** Wakes the records of any side that wait for a fact. */
  public void wakeWaitingFor(Key fact) {
    for (ParkedWriteDependencyTable.Waiter waiter : awaitedFacts.waitersFor(fact)) {
      db.update(WAKE + "key = ? AND " + IS_BLOCKED, waiter.sideId(), waiter.key());
    }
  }

  /** Counts a change in a store, which may help any record that is blocked there. */
  public void noteChange(String store) {
    storeChanges.merge(store, 1L, Long::sum);
  }

  /** How many changes have been noted in a store since the ledger was opened. */
  public long changesIn(String store) {
    return storeChanges.getOrDefault(store, 0L);
  }

  /** Says which record a blocked one is waiting for. */
  public void await(int sideId, Key key, Key other) {
    hasAwaiting.put(sideId, true);
    db.update("UPDATE outbox SET awaits = ? WHERE lane = ? AND key = ?", other, sideId, key);
  }

  public void wakeAwaiting(int sideId, Key written) {
    if (!table.mayHave(sideId)) {
      hasAwaiting.remove(sideId);
    } else if (hasAwaiting.computeIfAbsent(
        sideId, unused -> count(sideId, "awaits IS NOT NULL") > 0)) {
      // Without the index hint, SQLite scans all of the side's rows for each record.
      db.update(
          "UPDATE outbox INDEXED BY outbox_waiting SET state = ?, awaits = NULL WHERE lane = ? AND"
              + " awaits = ? AND "
              + IS_BLOCKED,
          WOKEN,
          sideId,
          written);
    }
  }

  /** Parks a record until it is edited, or {@link #wakeAll}. */
  public void park(int sideId, Key key, String reason) {
    store(sideId, key);
    db.update(
        "UPDATE outbox SET state = ?, reason = ?, parked = true, attempts = attempts + 1 WHERE lane"
            + " = ? AND key = ?",
        MISFIT,
        reason,
        sideId,
        key);
  }

  /** Records that something else is in the way of, whether or not they wait for facts. */
  public List<Item> blocked(int sideId, int limit) {
    return db.query(ITEMS + IS_BLOCKED + " LIMIT ?", this::item, sideId, limit);
  }

  /** Blocked records that do not yet {@linkplain #awaitFacts wait for facts}. */
  public List<Item> newlyBlocked(int sideId, int limit) {
    return !table.mayHave(sideId)
        ? List.of()
        : db.query(ITEMS + "state = ? LIMIT ?", this::item, sideId, BLOCKED, limit);
  }

  private Item item(ResultSet row) throws SQLException {
    return new Item(db.key(row, 1), LedgerConnection.instant(row.getLong(2)), row.getInt(3));
  }

  public long countReady(int sideId) {
    return buffer.of(sideId).size() + count(sideId, IS_ACTIVE);
  }

  public boolean isParked(int sideId, Key key) {
    return db.count("SELECT 1 FROM outbox WHERE lane = ? AND key = ? AND parked", sideId, key) > 0;
  }

  /** Why a store last refused a record's pending write, if it has refused it. */
  public Optional<String> refusal(int sideId, Key key) {
    return db.one(
        "SELECT reason FROM outbox WHERE lane = ? AND key = ? AND reason IS NOT NULL",
        row -> row.getString(1),
        sideId,
        key);
  }

  /** Whether a record's write has been refused, and is scheduled for a retry. */
  public boolean isRetrying(int sideId, Key key) {
    return mayBeStored(sideId, key)
        && db.count(
                "SELECT 1 FROM outbox WHERE lane = ? AND key = ? AND attempts > 0 AND " + IS_ACTIVE,
                sideId,
                key)
            > 0;
  }

  public boolean hasBlocked(int sideId) {
    return table.mayHave(sideId) && !blocked(sideId, 1).isEmpty();
  }

  /** Shows the blocked records as parked, and says how many more that makes. */
  public int parkBlocked(int sideId) {
    return db.update(
        "UPDATE outbox SET parked = true WHERE lane = ? AND state = ? AND NOT parked",
        sideId,
        BLOCKED);
  }

  /** Wakes the {@link #newlyBlocked} records, and returns their number. */
  public int wakeBlocked(int sideId) {
    return db.update(WAKE + "state = ?", sideId, BLOCKED);
  }

  public void wakeAll(int sideId) {
    db.update(WAKE + IS_SET_ASIDE, sideId);
  }

  /** Schedules one parked record for a retry. */
  public void wake(int sideId, Key key) {
    db.update(WAKE + "key = ? AND " + IS_SET_ASIDE, sideId, key);
  }

  public List<ParkedRecordInfo> parked(int sideId) {
    return !table.mayHave(sideId)
        ? List.of()
        : db.query(
            "SELECT lane, key, since, reason FROM outbox WHERE lane = ? AND parked ORDER BY key",
            row -> ParkedRecordInfo.read(db, row, true),
            sideId);
  }

  public long countParked(int sideId) {
    return count(sideId, "parked");
  }

  private long count(int sideId, String condition) {
    return table.mayHave(sideId)
        ? db.count("SELECT count(*) FROM outbox WHERE lane = ? AND " + condition, sideId)
        : 0;
  }
}
