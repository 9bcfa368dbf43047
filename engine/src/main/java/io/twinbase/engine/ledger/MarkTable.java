package io.twinbase.engine.ledger;

import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The marks that can be looked up by key: one row for each record, however often it changes. */
final class MarkTable {
  static final int READY = 0;
  static final int MISSING = 1;
  static final int UNREADABLE = 2;

  private static final String COLUMNS = "key, since, edited_at, deleted_at";

  private final Db db;
  private final Occupancy occupancy;
  private final MarkHistories histories;

  MarkTable(Db db) {
    this.db = db;
    occupancy = new Occupancy(db, "marks");
    histories = new MarkHistories(db);
  }

  boolean mayHave(int lane) {
    return occupancy.mayHave(lane);
  }

  void review() {
    occupancy.review();
    histories.review();
  }

  /** Makes each ready, even if it was held. */
  void add(int lane, Collection<Marks.Mark> marks) {
    if (!marks.isEmpty()) {
      mergeHistories(lane, marks);
      occupancy.added(lane);
      db.updateRows(
          "INSERT INTO marks (lane, "
              + COLUMNS
              + ") VALUES %s ON CONFLICT (lane, key) DO UPDATE SET since = CASE WHEN marks.state <"
              + " 2 THEN least(marks.since, excluded.since) ELSE excluded.since END, state = 0,"
              + " edited_at = greatest(marks.edited_at, excluded.edited_at), deleted_at ="
              + " greatest(marks.deleted_at, excluded.deleted_at)",
          lane,
          marks.stream()
              .map(mark -> List.of(mark.key(), mark.since(), mark.editedAt(), mark.deletedAt()))
              .toList());
    }
  }

  /** Comes before the marks themselves are stored, since a stored mark's time is merged in too. */
  private void mergeHistories(int lane, Collection<Marks.Mark> marks) {
    if (!histories.mayHave(lane) && marks.stream().allMatch(mark -> mark.history().isEmpty())) {
      return;
    }
    Map<Key, Marks.Mark> merged = new LinkedHashMap<>();
    marks.forEach(mark -> merged.put(mark.key(), mark));
    if (mayHave(lane)) {
      List<Marks.Mark> stored =
          db.queryAmong(
              "SELECT " + COLUMNS + " FROM marks WHERE lane = ? AND key IN (%s)",
              lane,
              List.copyOf(merged.keySet()),
              this::read);
      histories.join(lane, stored).forEach(mark -> merged.merge(mark.key(), mark, Marks.Mark::and));
    }
    histories.put(lane, List.copyOf(merged.values()));
  }

  /** They only name their records. {@link #remove} gives the times. */
  List<Marks.Mark> oldest(int lane, Instant until, int limit) {
    return db.query(
        "SELECT key, since FROM marks WHERE lane = ? AND state = 0 AND since <= ? ORDER BY since,"
            + " key LIMIT ?",
        row -> new Marks.Mark(db.key(row, 1), Db.instant(row.getLong(2))),
        lane,
        until,
        limit);
  }

  Optional<Instant> oldest(int lane) {
    return mayHave(lane)
        ? db.number("SELECT min(since) FROM marks WHERE lane = ? AND state = 0", lane)
            .map(Db::instant)
        : Optional.empty();
  }

  /** Returns those that it had, in whatever state. */
  List<Marks.Mark> remove(int lane, Collection<Key> keys) {
    return histories.joinAndRemove(
        lane,
        db.queryAmong(
            "DELETE FROM marks WHERE lane = ? AND key IN (%s) RETURNING " + COLUMNS,
            lane,
            List.copyOf(keys),
            this::read));
  }

  Optional<Marks.Mark> get(int lane, Key key) {
    return mayHave(lane)
        ? db.one(
                "SELECT " + COLUMNS + " FROM marks WHERE lane = ? AND key = ?",
                this::read,
                lane,
                key)
            .map(mark -> histories.join(lane, List.of(mark)).get(0))
        : Optional.empty();
  }

  private Marks.Mark read(ResultSet row) throws SQLException {
    return new Marks.Mark(
        db.key(row, 1),
        Db.instant(row.getLong(2)),
        Db.instant(row.getLong(3)),
        Db.instant(row.getLong(4)));
  }

  Set<Key> behind(int lane, List<Key> keys, Instant moment) {
    return !mayHave(lane)
        ? Set.of()
        : db
            .queryAmong(
                "SELECT key, state, since FROM marks WHERE lane = ? AND key IN (%s)",
                lane,
                keys,
                row ->
                    row.getInt(2) != READY
                            || Db.instant(row.getLong(3))
                                .isBefore(moment.truncatedTo(ChronoUnit.MICROS))
                        ? Optional.of(db.key(row, 1))
                        : Optional.<Key>empty())
            .stream()
            .flatMap(Optional::stream)
            .collect(Collectors.toSet());
  }

  void hold(int lane, Marks.Mark mark, int state, @Nullable String reason) {
    mergeHistories(lane, List.of(mark));
    occupancy.added(lane);
    db.update(
        "INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        lane,
        mark.key(),
        state,
        mark.since(),
        mark.editedAt(),
        mark.deletedAt(),
        reason);
  }

  boolean holds(int lane, int state) {
    return mayHave(lane)
        && db.count("SELECT 1 FROM marks WHERE lane = ? AND state = ? LIMIT 1", lane, state) > 0;
  }

  Optional<Marks.Missing> missing(int lane) {
    return db.one(
        "SELECT count(*), min(since), max(since) FROM marks WHERE lane = ? AND state = ? HAVING"
            + " count(*) > 0",
        row ->
            new Marks.Missing(
                row.getLong(1), Db.instant(row.getLong(2)), Db.instant(row.getLong(3))),
        lane,
        MISSING);
  }

  void acceptMissing(int lane) {
    db.update(
        "UPDATE marks SET state = ?, deleted_at = ? WHERE lane = ? AND state = ?",
        READY,
        Debt.UNKNOWN,
        lane,
        MISSING);
  }

  void acceptMissing(int lane, Key key) {
    db.update(
        "UPDATE marks SET state = ?, deleted_at = ? WHERE lane = ? AND state = ? AND key = ?",
        READY,
        Debt.UNKNOWN,
        lane,
        MISSING,
        key);
  }

  void retryMissing(int lane) {
    db.update("UPDATE marks SET state = ? WHERE lane = ? AND state = ?", READY, lane, MISSING);
  }

  void retryUnreadable(int lane, Instant now) {
    db.update(
        "UPDATE marks SET state = ?, since = ? WHERE lane = ? AND state = ?",
        READY,
        now,
        lane,
        UNREADABLE);
  }

  List<Held> unreadable(int lane) {
    return !mayHave(lane)
        ? List.of()
        : db.query(
            "SELECT lane, key, since, reason FROM marks WHERE lane = ? AND state = ? ORDER BY key",
            row -> Held.read(db, row, false),
            lane,
            UNREADABLE);
  }

  long countUnreadable(int lane) {
    return count(lane, UNREADABLE);
  }

  long countReady(int lane) {
    return count(lane, READY);
  }

  private long count(int lane, int state) {
    return mayHave(lane)
        ? db.count("SELECT count(*) FROM marks WHERE lane = ? AND state = ?", lane, state)
        : 0;
  }

  void forget(int lane) {
    db.update("DELETE FROM marks WHERE lane = ?", lane);
    histories.forget(lane);
  }
}
