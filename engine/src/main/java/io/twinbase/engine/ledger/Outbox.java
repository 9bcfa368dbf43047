package io.twinbase.engine.ledger;

import io.twinbase.core.reconcile.Write;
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
 * the {@link Untried} or in the table, and never in both.
 */
public final class Outbox {
  private static final int READY = 0;
  private static final int BLOCKED = 1;
  private static final int MISFIT = 2;

  private static final int MOST_UNTRIED = 15_000;

  private final Db db;
  private final Untried untried;
  private final Occupancy table;

  /** A record to deliver, with how often it has been refused. */
  public record Item(Key key, Instant since, int attempts) {}

  Outbox(Db db) {
    this.db = db;
    untried = new Untried(db);
    table = new Occupancy(db, "outbox");
  }

  /** A record that is waiting already keeps its place, so that further edits cannot starve it. */
  public void add(int lane, Key key, Write.Phase phase, Instant since, Instant due) {
    if (!table.mayHave(lane)
        || db.update(
                "UPDATE outbox SET since = CASE WHEN state = 0 THEN least(since, ?4) ELSE ?4 END,"
                    + " due = CASE WHEN state = 0 AND phase = ?3 THEN least(due, ?5) ELSE ?5 END,"
                    + " state = 0, phase = ?3 WHERE lane = ?1 AND key = ?2",
                lane,
                key,
                phase.name(),
                since,
                due)
            == 0) {
      untried.add(lane, new Untried.Waiting(key, phase, since, due));
      if (untried.of(lane).size() > MOST_UNTRIED) {
        store(lane, untried.removeAll(lane));
      }
    }
  }

  private void store(int lane, List<Untried.Waiting> waiting) {
    table.added(lane);
    db.updateRows(
        "INSERT INTO outbox (lane, key, phase, since, due) VALUES %s",
        lane,
        waiting.stream()
            .map(each -> List.of(each.key(), each.phase().name(), each.since(), each.due()))
            .toList());
  }

  /** Comes before a record is given more than an untried one can have. */
  private void store(int lane, Key key) {
    untried.remove(lane, key).ifPresent(waiting -> store(lane, List.of(waiting)));
  }

  void save() {
    untried.save();
    table.review();
  }

  void forget(int lane) {
    untried.removeAll(lane);
    db.update("DELETE FROM outbox WHERE lane = ?", lane);
  }

  /** Whether nothing at all waits, which is quick to tell. */
  public boolean isEmpty(int lane) {
    return untried.of(lane).isEmpty() && !table.mayHave(lane);
  }

  public void remove(int lane, Key key) {
    if (untried.remove(lane, key).isEmpty() && table.mayHave(lane)) {
      db.update("DELETE FROM outbox WHERE lane = ? AND key = ?", lane, key);
    }
  }

  /** The oldest records that are due, of those that have waited since before the horizon. */
  public List<Item> due(int lane, Write.Phase phase, Instant now, Instant horizon, int limit) {
    List<Item> due = new ArrayList<>();
    for (Untried.Waiting each : untried.of(lane)) {
      if (each.phase() == phase && !each.due().isAfter(now) && each.since().isBefore(horizon)) {
        due.add(new Item(each.key(), each.since(), 0));
      }
    }
    if (table.mayHave(lane)) {
      due.addAll(
          db.query(
              "SELECT key, since, attempts FROM outbox WHERE lane = ? AND state = 0 AND phase = ?"
                  + " AND due <= ? AND since < ? ORDER BY since, key LIMIT ?",
              this::item,
              lane,
              phase.name(),
              now,
              horizon,
              limit));
    }
    due.sort(Comparator.comparing(Item::since).thenComparing(Item::key));
    return due.subList(0, Math.min(limit, due.size()));
  }

  /** When the oldest record that has yet to be tried began to wait. */
  public Optional<Instant> oldestUntried(int lane, Write.Phase phase) {
    return oldest(lane, phase, " AND attempts = 0");
  }

  private Optional<Instant> oldest(int lane, Write.Phase phase, String condition) {
    Optional<Instant> stored =
        !table.mayHave(lane)
            ? Optional.empty()
            : db.number(
                    "SELECT since FROM outbox WHERE lane = ? AND state = 0 AND phase = ?"
                        + condition
                        + " ORDER BY since LIMIT 1",
                    lane,
                    phase.name())
                .map(Db::instant);
    return Waits.earlier(
        stored,
        untried.of(lane).stream()
            .filter(each -> each.phase() == phase)
            .map(Untried.Waiting::since)
            .min(Comparator.naturalOrder()));
  }

  /** When the oldest record that will be tried without further cause began to wait. */
  public Optional<Instant> oldest(int lane) {
    return isEmpty(lane)
        ? Optional.empty()
        : Stream.of(Write.Phase.values())
            .map(phase -> oldest(lane, phase, ""))
            .reduce(Optional.empty(), Waits::earlier);
  }

  public void postpone(int lane, Key key, Instant due) {
    store(lane, key);
    db.update(
        "UPDATE outbox SET due = ?, attempts = attempts + 1 WHERE lane = ? AND key = ?",
        due,
        lane,
        key);
  }

  /** Sets a record aside until {@link #wakeBlocked}. It does not count as parked yet. */
  public void block(int lane, Key key, String reason) {
    store(lane, key);
    db.update(
        "UPDATE outbox SET state = ?, reason = ?, attempts = attempts + 1 WHERE lane = ? AND key ="
            + " ?",
        BLOCKED,
        reason,
        lane,
        key);
  }

  /** Says which record a blocked one is waiting for. */
  public void await(int lane, Key key, Key other) {
    db.update("UPDATE outbox SET awaits = ? WHERE lane = ? AND key = ?", other, lane, key);
  }

  public void wakeAwaiting(int lane, Key delivered) {
    if (!table.mayHave(lane)) {
      return;
    }
    // Left to itself, SQLite walks the whole lane for each record.
    db.update(
        "UPDATE outbox INDEXED BY outbox_waiting SET state = ?, awaits = NULL WHERE lane = ? AND"
            + " awaits = ? AND state = ?",
        READY,
        lane,
        delivered,
        BLOCKED);
  }

  /** Parks a record until it is edited, or {@link #wakeAll}. */
  public void park(int lane, Key key, String reason) {
    store(lane, key);
    db.update(
        "UPDATE outbox SET state = ?, reason = ?, parked = true, attempts = attempts + 1 WHERE lane"
            + " = ? AND key = ?",
        MISFIT,
        reason,
        lane,
        key);
  }

  public List<Item> blocked(int lane, int limit) {
    return db.query(
        "SELECT key, since, attempts FROM outbox WHERE lane = ? AND state = ? LIMIT ?",
        this::item,
        lane,
        BLOCKED,
        limit);
  }

  private Item item(ResultSet row) throws SQLException {
    return new Item(db.key(row, 1), Db.instant(row.getLong(2)), row.getInt(3));
  }

  public long countReady(int lane) {
    return untried.of(lane).size() + count(lane, "state = 0");
  }

  public boolean isParked(int lane, Key key) {
    return db.count("SELECT 1 FROM outbox WHERE lane = ? AND key = ? AND parked", lane, key) > 0;
  }

  /** Why a store last refused a record's pending write, if it has refused it. */
  public Optional<String> refusal(int lane, Key key) {
    return db.one(
        "SELECT reason FROM outbox WHERE lane = ? AND key = ? AND reason IS NOT NULL",
        row -> row.getString(1),
        lane,
        key);
  }

  /** Whether a record has been refused, and will be tried again without further cause. */
  public boolean isRetrying(int lane, Key key) {
    return table.mayHave(lane)
        && db.count(
                "SELECT 1 FROM outbox WHERE lane = ? AND key = ? AND state = 0 AND attempts > 0",
                lane,
                key)
            > 0;
  }

  public boolean hasBlocked(int lane) {
    return table.mayHave(lane)
        && db.count("SELECT 1 FROM outbox WHERE lane = ? AND state = ? LIMIT 1", lane, BLOCKED) > 0;
  }

  /** Shows the blocked records as parked, and says how many more that makes. */
  public int parkBlocked(int lane) {
    return db.update(
        "UPDATE outbox SET parked = true WHERE lane = ? AND state = ? AND NOT parked",
        lane,
        BLOCKED);
  }

  public int wakeBlocked(int lane) {
    return db.update(
        "UPDATE outbox SET state = ? WHERE lane = ? AND state = ?", READY, lane, BLOCKED);
  }

  public void wakeAll(int lane) {
    db.update("UPDATE outbox SET state = ?1 WHERE lane = ?2 AND state > ?1", READY, lane);
  }

  /** Has one parked record tried again. */
  public void wake(int lane, Key key) {
    db.update("UPDATE outbox SET state = ? WHERE lane = ? AND key = ?", READY, lane, key);
  }

  public List<Held> parked(int lane) {
    return !table.mayHave(lane)
        ? List.of()
        : db.query(
            "SELECT lane, key, since, reason FROM outbox WHERE lane = ? AND parked ORDER BY key",
            row -> Held.read(db, row, true),
            lane);
  }

  public long countParked(int lane) {
    return count(lane, "parked");
  }

  private long count(int lane, String condition) {
    return table.mayHave(lane)
        ? db.count("SELECT count(*) FROM outbox WHERE lane = ? AND " + condition, lane)
        : 0;
  }
}
