package io.twinbase.ledger;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The changes to shared rows whose records have yet to be marked dirty. A <em>fan-out</em> is one
 * such change, with a cursor into the row's {@link BackReferences}. It takes one row of the ledger
 * however many records embed the shared row, and it resumes at its cursor after a crash.
 *
 * <p>The cursor misses no record. A record gains or loses a back-reference only when it is read,
 * and any read after the change already shows the change.
 */
final class SharedRowFanOutQueue {
  private static final String COLUMNS = "since, size, done, last, again_since, change";

  private final LedgerConnection db;
  private final BackReferences backReferences;
  private final LedgerTableEmptinessCache emptiness;

  /**
   * One pass over the records that embed a row.
   *
   * @param change what each record is marked with, under the shared row's key
   * @param size how many records embedded the row when the pass was queued
   * @param last the last record that was marked, or null before the first
   * @param againSince when the row changed again after the pass had begun. The pass is finished and
   *     then repeated, so that a row which keeps changing cannot starve its last records
   */
  private record FanOut(
      BackReferences.BackReference row,
      DirtyKeys.DirtyKey change,
      long size,
      long done,
      @Nullable Key last,
      @Nullable Instant againSince) {
    FanOut and(DirtyKeys.DirtyKey later) {
      Instant again = last == null ? null : requireNonNullElse(againSince, later.since());
      return new FanOut(row, change.and(later), size, done, last, again);
    }

    FanOut after(List<Key> page) {
      return new FanOut(
          row, change, size, done + page.size(), page.get(page.size() - 1), againSince);
    }
  }

  SharedRowFanOutQueue(LedgerConnection db, BackReferences backReferences) {
    this.db = db;
    this.backReferences = backReferences;
    emptiness = new LedgerTableEmptinessCache(db, "fan_outs");
  }

  void add(int sideId, BackReferences.BackReference row, DirtyKeys.DirtyKey change) {
    put(
        sideId,
        select("AND tbl = ? AND row = ?", sideId, row.table(), row.row())
            .map(queued -> queued.and(change))
            .orElseGet(() -> newPass(sideId, row, change)));
  }

  private FanOut newPass(int sideId, BackReferences.BackReference row, DirtyKeys.DirtyKey change) {
    return new FanOut(row, change, backReferences.countRecords(sideId, row), 0, null, null);
  }

  /**
   * Removes and returns the dirty keys of at most {@code limit} records. Half of them come from the
   * oldest fan-outs, so that each one ends. The rest come from the smallest, so that a row in a few
   * records does not wait for a row in millions.
   */
  List<DirtyKeys.DirtyKey> take(int sideId, int limit) {
    List<DirtyKeys.DirtyKey> taken = new ArrayList<>();
    takeInOrder(sideId, "since", (limit + 1) / 2, taken);
    takeInOrder(sideId, "size", limit, taken);
    emptiness.invalidate();
    return taken;
  }

  private void takeInOrder(int sideId, String order, int limit, List<DirtyKeys.DirtyKey> taken) {
    while (taken.size() < limit) {
      FanOut fanOut = select("ORDER BY " + order + ", tbl, row LIMIT 1", sideId).orElse(null);
      if (fanOut == null) {
        return;
      }
      int wanted = limit - taken.size();
      List<Key> page = backReferences.recordsAfter(sideId, fanOut.row(), fanOut.last(), wanted);
      page.forEach(record -> taken.add(fanOut.change().withKey(record)));
      if (page.size() == wanted) {
        put(sideId, fanOut.after(page));
      } else {
        endPass(sideId, fanOut);
      }
    }
  }

  private void endPass(int sideId, FanOut fanOut) {
    Instant again = fanOut.againSince();
    if (again == null) {
      db.update(
          "DELETE FROM fan_outs WHERE lane = ? AND tbl = ? AND row = ?",
          sideId,
          fanOut.row().table(),
          fanOut.row().row());
    } else {
      put(sideId, newPass(sideId, fanOut.row(), fanOut.change().withSince(again)));
    }
  }

  private Optional<FanOut> select(String clauses, Object... parameters) {
    return db.one(
        "SELECT tbl, row, " + COLUMNS + " FROM fan_outs WHERE lane = ? " + clauses,
        this::read,
        parameters);
  }

  private FanOut read(ResultSet row) throws SQLException {
    return new FanOut(
        new BackReferences.BackReference(row.getString(1), db.key(row, 2), false),
        LedgerDecoder.readChecksummed(
                row.getBytes(8), ColumnListDictionary.NONE, DirtyKeyCodec::read)
            .withSince(LedgerConnection.instant(row.getLong(3))),
        row.getLong(4),
        row.getLong(5),
        row.getBytes(6) == null ? null : db.key(row, 6),
        row.getObject(7) == null ? null : LedgerConnection.instant(row.getLong(7)));
  }

  private void put(int sideId, FanOut fanOut) {
    emptiness.added(sideId);
    db.update(
        LedgerConnection.upsert(
            "fan_outs", "lane, tbl, row", COLUMNS, "(?, ?, ?, ?, ?, ?, ?, ?, ?)"),
        sideId,
        fanOut.row().table(),
        fanOut.row().row(),
        fanOut.change().since(),
        fanOut.size(),
        fanOut.done(),
        fanOut.last(),
        fanOut.againSince(),
        LedgerEncoder.writeChecksummed(
            ColumnListDictionary.NONE, out -> DirtyKeyCodec.write(out, fanOut.change())));
  }

  Optional<Instant> oldest(int sideId) {
    return mayHave(sideId)
        ? db.number("SELECT min(since) FROM fan_outs WHERE lane = ?", sideId)
            .map(LedgerConnection::instant)
        : Optional.empty();
  }

  /** About how many records are left. An unfinished fan-out counts as at least one. */
  long countRecords(int sideId) {
    return mayHave(sideId)
        ? db.count(
            "SELECT sum(greatest(1, CASE WHEN again_since IS NULL THEN size - done ELSE size END))"
                + " FROM fan_outs WHERE lane = ?",
            sideId)
        : 0;
  }

  private boolean mayHave(int sideId) {
    return !db.awaitsUpgrade() && emptiness.mayHave(sideId);
  }

  void forget(int sideId) {
    db.update("DELETE FROM fan_outs WHERE lane = ?", sideId);
  }
}
