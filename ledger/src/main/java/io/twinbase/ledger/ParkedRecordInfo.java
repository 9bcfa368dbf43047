package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.UUID;

/**
 * A parked record. If {@code refused} is true, a store refused its write. Otherwise the record
 * cannot be read.
 */
public record ParkedRecordInfo(int sideId, Key key, Instant since, String reason, boolean refused) {
  static ParkedRecordInfo read(LedgerConnection db, ResultSet row, boolean refused)
      throws SQLException {
    return new ParkedRecordInfo(
        row.getInt(1),
        db.key(row, 2),
        LedgerConnection.instant(row.getLong(3)),
        row.getString(4),
        refused);
  }

  /** A name that fits in a URL and a log, and does not spell out the key. */
  public String id() {
    UUID digest =
        UUID.nameUUIDFromBytes(
            LedgerEncoder.bytes(
                out -> {
                  out.number(refused ? sideId : ~sideId);
                  out.key(key);
                }));
    return HexFormat.of().toHexDigits(digest.getLeastSignificantBits(), 14);
  }
}
