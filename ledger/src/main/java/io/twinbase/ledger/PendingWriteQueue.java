package io.twinbase.ledger;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The records that a side is owed something of. What is owed is in their entries. A record is among
 * the {@link PendingWriteBuffer} or in the table, and never in both.
 */
public final class PendingWriteQueue {
  private static final int READY = 0;
  private static final int BLOCKED = 1;
  private static final int MISFIT = 2;

  private static final int MOST_UNTRIED = 15_000;

  private final LedgerConnection db;
  private final PendingWriteBuffer buffer;
  private final TableEmptinessCache table;

  /** A record to deliver, with how often it has been refused. */
  public record Item(Key key, Instant since, int attempts) {}

  PendingWriteQueue(LedgerConnection db) {
    this.db = db;
    buffer = new PendingWriteBuffer(db);
    table = new TableEmptinessCache(db, "outbox");
  }

  /** A record that is waiting already keeps its place, so that further edits cannot starve it. */
  public void add(int sideId, Key key, RecordWritePlan.Phase phase, Instant since, Instant due) {
    if (!table.mayHave(sideId)
        || db.update(
                "UPDATE outbox SET since = CASE WHEN state = 0 THEN least(since, ?4) ELSE ?4 END,"
                    + " due = CASE WHEN state = 0 AND phase = ?3 THEN least(due, ?5) ELSE ?5 END,"
                    + " state = 0, phase = ?3 WHERE lane = ?1 AND key = ?2",
                sideId,
                key,
                phase.name(),
                since,
                due)
            == 0) {
      buffer.add(sideId, new PendingWriteBuffer.Waiting(key, phase, since, due));
      if (buffer.of(sideId).size() > MOST_UNTRIED) {
        store(sideId, buffer.removeAll(sideId));
      }
    }
  }

  private void store(int sideId, List<PendingWriteBuffer.Waiting> waiting) {
    table.added(sideId);
    db.updateRows(
        "INSERT INTO outbox (lane, key, phase, since, due) VALUES %s",
        sideId,
        waiting.stream()
            .map(each -> List.of(each.key(), each.phase().name(), each.since(), each.due()))
            .toList());
  }

  /** Comes before a record is given more than an untried one can have. */
  private void store(int sideId, Key key) {
    buffer.remove(sideId, key).ifPresent(waiting -> store(sideId, List.of(waiting)));
  }

  void save() {
    buffer.save();
    table.invalidate();
  }

  void forget(int sideId) {
    buffer.removeAll(sideId);
    db.update("DELETE FROM outbox WHERE lane = ?", sideId);
  }

  /** Whether nothing at all waits, which is quick to tell. */
  public boolean isEmpty(int sideId) {
    return buffer.of(sideId).isEmpty() && !table.mayHave(sideId);
  }

  public void remove(int sideId, Key key) {
    if (buffer.remove(sideId, key).isEmpty() && table.mayHave(sideId)) {
      db.update("DELETE FROM outbox WHERE lane = ? AND key = ?", sideId, key);
    }
  }

  /** The oldest records that are due, of those that have waited since before the horizon. */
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
    due.sort(Comparator.comparing(Item::since).thenComparing(Item::key));
    return due.subList(0, Math.min(limit, due.size()));
  }

  /** When the oldest record that has yet to be tried began to wait. */
  public Optional<Instant> oldestUntried(int sideId, RecordWritePlan.Phase phase) {
    return oldest(sideId, phase, " AND attempts = 0");
  }

  private Optional<Instant> oldest(int sideId, RecordWritePlan.Phase phase, String condition) {
    Optional<Instant> stored =
        !table.mayHave(sideId)
            ? Optional.empty()
            : db.number(
                    "SELECT since FROM outbox WHERE lane = ? AND state = 0 AND phase = ?"
                        + condition
                        + " ORDER BY since LIMIT 1",
                    sideId,
                    phase.name())
                .map(LedgerConnection::instant);
    return WaitTimes.earlier(
        stored,
        buffer.of(sideId).stream()
            .filter(each -> each.phase() == phase)
            .map(PendingWriteBuffer.Waiting::since)
            .min(Comparator.naturalOrder()));
  }

  /** When the oldest record that will be tried without further cause began to wait. */
  public Optional<Instant> oldest(int sideId) {
    return isEmpty(sideId)
        ? Optional.empty()
        : Stream.of(RecordWritePlan.Phase.values())
            .map(phase -> oldest(sideId, phase, ""))
            .reduce(Optional.empty(), WaitTimes::earlier);
  }

  public void postpone(int sideId, Key key, Instant due) {
    store(sideId, key);
    db.update(
        "UPDATE outbox SET due = ?, attempts = attempts + 1 WHERE lane = ? AND key = ?",
        due,
        sideId,
        key);
  }

  /** Sets a record aside until {@link #wakeBlocked}. It does not count as parked yet. */
  public void block(int sideId, Key key, String reason) {
    store(sideId, key);
    db.update(
        "UPDATE outbox SET state = ?, reason = ?, attempts = attempts + 1 WHERE lane = ? AND key ="
            + " ?",
        BLOCKED,
        reason,
        sideId,
        key);
  }

  /** Says which record a blocked one is waiting for. */
  public void await(int sideId, Key key, Key other) {
    db.update("UPDATE outbox SET awaits = ? WHERE lane = ? AND key = ?", other, sideId, key);
  }

  public void wakeAwaiting(int sideId, Key delivered) {
    if (!table.mayHave(sideId)) {
      return;
    }
    // Left to itself, SQLite walks the whole lane for each record.
    db.update(
        "UPDATE outbox INDEXED BY outbox_waiting SET state = ?, awaits = NULL WHERE lane = ? AND"
            + " awaits = ? AND state = ?",
        READY,
        sideId,
        delivered,
        BLOCKED);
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

  public List<Item> blocked(int sideId, int limit) {
    return db.query(
        "SELECT key, since, attempts FROM outbox WHERE lane = ? AND state = ? LIMIT ?",
        this::item,
        sideId,
        BLOCKED,
        limit);
  }

  private Item item(ResultSet row) throws SQLException {
    return new Item(db.key(row, 1), LedgerConnection.instant(row.getLong(2)), row.getInt(3));
  }

  public long countReady(int sideId) {
    return buffer.of(sideId).size() + count(sideId, "state = 0");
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

  /** Whether a record has been refused, and will be tried again without further cause. */
  public boolean isRetrying(int sideId, Key key) {
    return table.mayHave(sideId)
        && db.count(
                "SELECT 1 FROM outbox WHERE lane = ? AND key = ? AND state = 0 AND attempts > 0",
                sideId,
                key)
            > 0;
  }

  public boolean hasBlocked(int sideId) {
    return table.mayHave(sideId)
        && db.count("SELECT 1 FROM outbox WHERE lane = ? AND state = ? LIMIT 1", sideId, BLOCKED)
            > 0;
  }

  /** Shows the blocked records as parked, and says how many more that makes. */
  public int parkBlocked(int sideId) {
    return db.update(
        "UPDATE outbox SET parked = true WHERE lane = ? AND state = ? AND NOT parked",
        sideId,
        BLOCKED);
  }

  public int wakeBlocked(int sideId) {
    return db.update(
        "UPDATE outbox SET state = ? WHERE lane = ? AND state = ?", READY, sideId, BLOCKED);
  }

  public void wakeAll(int sideId) {
    db.update("UPDATE outbox SET state = ?1 WHERE lane = ?2 AND state > ?1", READY, sideId);
  }

  /** Has one parked record tried again. */
  public void wake(int sideId, Key key) {
    db.update("UPDATE outbox SET state = ? WHERE lane = ? AND key = ?", READY, sideId, key);
  }

  public List<ParkedRecordEntry> parked(int sideId) {
    return !table.mayHave(sideId)
        ? List.of()
        : db.query(
            "SELECT lane, key, since, reason FROM outbox WHERE lane = ? AND parked ORDER BY key",
            row -> ParkedRecordEntry.read(db, row, true),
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
