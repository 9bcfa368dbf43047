package io.twinbase.ledger;

import io.twinbase.core.value.Row;
import java.nio.ByteBuffer;
import java.util.List;

/** A hash of some of a row's columns, by which the row is recognised without keeping its values. */
public record RowDigest(List<String> columns, long hash) {
  public static RowDigest of(Row row, List<String> columns) {
    return new RowDigest(columns, hash(LedgerEncoder.bytesOf(row.key(columns))));
  }

  public boolean matches(Row row) {
    return equals(of(row, columns));
  }

  static long hash(byte[] bytes) {
    return ByteBuffer.wrap(PostgresLedgerConnection.sha256(bytes)).getLong();
  }
}
