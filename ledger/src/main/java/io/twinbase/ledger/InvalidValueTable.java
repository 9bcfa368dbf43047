package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The values that did not convert when their records were last read. */
public final class InvalidValueTable {
  private static final String COLUMNS = "key, field, raw, source, reason, blank, since";

  private final LedgerConnection db;
  private final LedgerTableEmptinessCache emptiness;

  /** One value of one record. */
  public record InvalidValue(Key key, String field, Value.Invalid value) {}

  /** An invalid value, and when it was first found. */
  public record LoggedInvalidValue(InvalidValue invalidValue, Instant since) {}

  InvalidValueTable(LedgerConnection db) {
    this.db = db;
    emptiness = new LedgerTableEmptinessCache(db, "flaws");
  }

  /**
   * Replaces the invalid values of some records with {@code found}, and returns how many are new.
   */
  public int replace(
      int sideId, Collection<Key> records, Collection<InvalidValue> found, Instant now) {
    Set<InvalidValue> fresh = new LinkedHashSet<>(found);
    if (emptiness.mayHave(sideId)) {
      for (LoggedInvalidValue logged :
          db.queryAmong(
              "SELECT " + COLUMNS + " FROM flaws WHERE lane = ? AND key IN (%s)",
              sideId,
              List.copyOf(records),
              this::read)) {
        if (!fresh.remove(logged.invalidValue())) {
          db.update(
              "DELETE FROM flaws WHERE lane = ? AND key = ? AND field = ?",
              sideId,
              logged.invalidValue().key(),
              logged.invalidValue().field());
        }
      }
    }
    for (InvalidValue invalidValue : fresh) {
      emptiness.added(sideId);
      Value.Invalid value = invalidValue.value();
      db.update(
          LedgerConnection.upsert(
              "flaws",
              "lane, key, field",
              "raw, source, reason, blank, since",
              "(?, ?, ?, ?, ?, ?, ?, ?)"),
          sideId,
          invalidValue.key(),
          invalidValue.field(),
          value.raw(),
          value.source(),
          value.reason(),
          value.blank(),
          now);
    }
    return fresh.size();
  }

  private LoggedInvalidValue read(ResultSet row) throws SQLException {
    return new LoggedInvalidValue(
        new InvalidValue(
            db.key(row, 1),
            row.getString(2),
            new Value.Invalid(
                row.getString(3), row.getString(4), row.getString(5), row.getBoolean(6))),
        LedgerConnection.instant(row.getLong(7)));
  }

  public List<LoggedInvalidValue> page(int sideId, long offset, long limit) {
    return db.query(
        "SELECT " + COLUMNS + " FROM flaws WHERE lane = ? ORDER BY key, field LIMIT ? OFFSET ?",
        this::read,
        sideId,
        limit,
        offset);
  }

  public long count(int sideId) {
    return emptiness.mayHave(sideId)
        ? db.count("SELECT count(*) FROM flaws WHERE lane = ?", sideId)
        : 0;
  }

  void forget(int sideId) {
    db.update("DELETE FROM flaws WHERE lane = ?", sideId);
  }
}
