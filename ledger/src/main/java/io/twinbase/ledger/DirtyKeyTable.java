package io.twinbase.ledger;

import io.twinbase.core.reconcile.PendingChange;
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
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stores the dirty keys that can be looked up by key. Each record has one row, however often it
 * changes.
 */
final class DirtyKeyTable {
  static final int READY = 0;
  static final int MISSING = 1;
  static final int UNREADABLE = 2;

  private static final String COLUMNS = "key, since, edited_at, deleted_at";

  private final LedgerConnection db;
  private final LedgerTableEmptinessCache emptiness;
  private final TouchedColumnTimesTable histories;

  DirtyKeyTable(LedgerConnection db) {
    this.db = db;
    emptiness = new LedgerTableEmptinessCache(db, "marks");
    histories = new TouchedColumnTimesTable(db);
  }

  boolean mayHave(int sideId) {
    return emptiness.mayHave(sideId);
  }

  void invalidateEmptinessCache() {
    emptiness.invalidate();
    histories.invalidateEmptinessCache();
  }

  /** Stores dirty keys as ready to be read, even if they were held before. */
  void add(int sideId, Collection<DirtyKeys.DirtyKey> dirtyKeys) {
    if (!dirtyKeys.isEmpty()) {
      mergeHistories(sideId, dirtyKeys);
      emptiness.added(sideId);
      db.updateRows(
          "INSERT INTO marks (lane, "
              + COLUMNS
              + ") VALUES %s ON CONFLICT (lane, key) DO UPDATE SET since = CASE WHEN marks.state <"
              + " 2 THEN least(marks.since, excluded.since) ELSE excluded.since END, state = 0,"
              + " edited_at = greatest(marks.edited_at, excluded.edited_at), deleted_at ="
              + " greatest(marks.deleted_at, excluded.deleted_at)",
          sideId,
          dirtyKeys.stream()
              .map(
                  dirtyKey ->
                      List.of(
                          dirtyKey.key(),
                          dirtyKey.since(),
                          dirtyKey.editedAt(),
                          dirtyKey.deletedAt()))
              .toList());
    }
  }

  /**
   * Must run before the dirty keys are stored, because it also merges in the time of any stored
   * dirty key.
   */
  private void mergeHistories(int sideId, Collection<DirtyKeys.DirtyKey> dirtyKeys) {
    if (!histories.mayHave(sideId)
        && dirtyKeys.stream().allMatch(dirtyKey -> dirtyKey.history().isEmpty())) {
      return;
    }
    Map<Key, DirtyKeys.DirtyKey> merged = new LinkedHashMap<>();
    dirtyKeys.forEach(dirtyKey -> merged.put(dirtyKey.key(), dirtyKey));
    if (mayHave(sideId)) {
      List<DirtyKeys.DirtyKey> stored =
          db.queryAmong(
              "SELECT " + COLUMNS + " FROM marks WHERE lane = ? AND key IN (%s)",
              sideId,
              List.copyOf(merged.keySet()),
              this::read);
      histories
          .join(sideId, stored)
          .forEach(dirtyKey -> merged.merge(dirtyKey.key(), dirtyKey, DirtyKeys.DirtyKey::and));
    }
    histories.put(sideId, List.copyOf(merged.values()));
  }

  /**
   * Returns the oldest dirty keys without their edit and delete times, which {@link #remove}
   * returns.
   */
  List<DirtyKeys.DirtyKey> oldest(int sideId, Instant until, int limit) {
    return db.query(
        "SELECT key, since FROM marks WHERE lane = ? AND state = 0 AND since <= ? ORDER BY since,"
            + " key LIMIT ?",
        row -> new DirtyKeys.DirtyKey(db.key(row, 1), LedgerConnection.instant(row.getLong(2))),
        sideId,
        until,
        limit);
  }

  /** Counts the ready keys that became dirty before a moment, up to a limit. */
  int countOlder(int sideId, Instant moment, int limit) {
    return !mayHave(sideId)
        ? 0
        : (int)
            db.count(
                "SELECT count(*) FROM (SELECT 1 FROM marks WHERE lane = ? AND state = 0 AND since <"
                    + " ? LIMIT ?) AS older",
                sideId,
                moment,
                limit);
  }

  Optional<Instant> oldest(int sideId) {
    return mayHave(sideId)
        ? db.number("SELECT min(since) FROM marks WHERE lane = ? AND state = 0", sideId)
            .map(LedgerConnection::instant)
        : Optional.empty();
  }

  /** Removes dirty keys in any state, and returns the ones that were stored. */
  List<DirtyKeys.DirtyKey> remove(int sideId, Collection<Key> keys) {
    return histories.joinAndRemove(
        sideId,
        db.queryAmong(
            "DELETE FROM marks WHERE lane = ? AND key IN (%s) RETURNING " + COLUMNS,
            sideId,
            List.copyOf(keys),
            this::read));
  }

  Optional<DirtyKeys.DirtyKey> get(int sideId, Key key) {
    return mayHave(sideId)
        ? db.one(
                "SELECT " + COLUMNS + " FROM marks WHERE lane = ? AND key = ?",
                this::read,
                sideId,
                key)
            .map(dirtyKey -> histories.join(sideId, List.of(dirtyKey)).get(0))
        : Optional.empty();
  }

  private DirtyKeys.DirtyKey read(ResultSet row) throws SQLException {
    return new DirtyKeys.DirtyKey(
        db.key(row, 1),
        LedgerConnection.instant(row.getLong(2)),
        LedgerConnection.instant(row.getLong(3)),
        LedgerConnection.instant(row.getLong(4)));
  }

  Set<Key> laggingKeys(int sideId, List<Key> keys, Instant moment) {
    return !mayHave(sideId)
        ? Set.of()
        : db
            .queryAmong(
                "SELECT key, state, since FROM marks WHERE lane = ? AND key IN (%s)",
                sideId,
                keys,
                row ->
                    row.getInt(2) != READY
                            || LedgerConnection.instant(row.getLong(3))
                                .isBefore(moment.truncatedTo(ChronoUnit.MICROS))
                        ? Optional.of(db.key(row, 1))
                        : Optional.<Key>empty())
            .stream()
            .flatMap(Optional::stream)
            .collect(Collectors.toSet());
  }

  void hold(int sideId, DirtyKeys.DirtyKey dirtyKey, int state, @Nullable String reason) {
    mergeHistories(sideId, List.of(dirtyKey));
    emptiness.added(sideId);
    db.update(
        "INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        sideId,
        dirtyKey.key(),
        state,
        dirtyKey.since(),
        dirtyKey.editedAt(),
        dirtyKey.deletedAt(),
        reason);
  }

  boolean holds(int sideId, int state) {
    return mayHave(sideId)
        && db.count("SELECT 1 FROM marks WHERE lane = ? AND state = ? LIMIT 1", sideId, state) > 0;
  }

  Set<Key> heldAmong(int sideId, int state, Supplier<List<Key>> keys) {
    return !holds(sideId, state)
        ? Set.of()
        : new TreeSet<>(
            db.queryAmong(
                "SELECT key FROM marks WHERE lane = ? AND key IN (%s) AND state = " + state,
                sideId,
                keys.get(),
                row -> db.key(row, 1)));
  }

  Optional<DirtyKeys.Missing> missing(int sideId) {
    return db.one(
        "SELECT count(*), min(since), max(since) FROM marks WHERE lane = ? AND state = ? HAVING"
            + " count(*) > 0",
        row ->
            new DirtyKeys.Missing(
                row.getLong(1),
                LedgerConnection.instant(row.getLong(2)),
                LedgerConnection.instant(row.getLong(3))),
        sideId,
        MISSING);
  }

  void acceptMissing(int sideId) {
    db.update(
        "UPDATE marks SET state = ?, deleted_at = ? WHERE lane = ? AND state = ?",
        READY,
        PendingChange.UNKNOWN_TIME,
        sideId,
        MISSING);
  }

  void acceptMissing(int sideId, Key key) {
    db.update(
        "UPDATE marks SET state = ?, deleted_at = ? WHERE lane = ? AND state = ? AND key = ?",
        READY,
        PendingChange.UNKNOWN_TIME,
        sideId,
        MISSING,
        key);
  }

  void retryMissing(int sideId) {
    db.update("UPDATE marks SET state = ? WHERE lane = ? AND state = ?", READY, sideId, MISSING);
  }

  void retryUnreadable(int sideId, Instant now) {
    db.update(
        "UPDATE marks SET state = ?, since = ? WHERE lane = ? AND state = ?",
        READY,
        now,
        sideId,
        UNREADABLE);
  }

  List<ParkedRecordInfo> unreadable(int sideId) {
    return !mayHave(sideId)
        ? List.of()
        : db.query(
            "SELECT lane, key, since, reason FROM marks WHERE lane = ? AND state = ? ORDER BY key",
            row -> ParkedRecordInfo.read(db, row, false),
            sideId,
            UNREADABLE);
  }

  long countUnreadable(int sideId) {
    return count(sideId, UNREADABLE);
  }

  long countReady(int sideId) {
    return count(sideId, READY);
  }

  private long count(int sideId, int state) {
    return mayHave(sideId)
        ? db.count("SELECT count(*) FROM marks WHERE lane = ? AND state = ?", sideId, state)
        : 0;
  }

  void forget(int sideId) {
    db.update("DELETE FROM marks WHERE lane = ?", sideId);
    histories.forget(sideId);
  }
}
