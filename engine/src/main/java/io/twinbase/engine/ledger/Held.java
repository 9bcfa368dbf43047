package io.twinbase.engine.ledger;

import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;

/** A parked record. */
public record Held(Key key, Instant since, String reason) {
  static Held read(ResultSet row) throws SQLException {
    return new Held(Db.key(row, 1), Db.instant(row.getLong(2)), row.getString(3));
  }
}
