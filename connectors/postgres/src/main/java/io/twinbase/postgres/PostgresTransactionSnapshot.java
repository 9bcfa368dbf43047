package io.twinbase.postgres;

import io.twinbase.jdbc.SqlConnection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The set of transactions that are visible to readers, as {@code pg_current_snapshot()} reports it.
 *
 * @param xmin every transaction below this ID has ended
 * @param xmax no transaction from this ID onwards had ended when the snapshot was taken
 */
record PostgresTransactionSnapshot(long xmin, long xmax, Set<Long> running) {
  static PostgresTransactionSnapshot current(SqlConnection sql) {
    return parse(sql.strings("SELECT pg_current_snapshot()").get(0));
  }

  static PostgresTransactionSnapshot parse(String text) {
    List<Long> ids =
        Stream.of(text.split("[:,]", -1)).filter(id -> !id.isEmpty()).map(Long::valueOf).toList();
    return new PostgresTransactionSnapshot(
        ids.get(0), ids.get(1), Set.copyOf(ids.subList(2, ids.size())));
  }

  /**
   * Whether a transaction is visible. The WAL gives only the low 32 bits of its ID, so the nearest
   * full ID with those bits is used.
   */
  boolean sees(int xid) {
    long whole = xmax + (long) (xid - (int) xmax);
    return whole < xmax && !running.contains(whole);
  }
}
