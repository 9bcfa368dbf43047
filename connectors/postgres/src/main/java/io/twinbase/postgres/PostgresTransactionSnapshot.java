package io.twinbase.postgres;

import io.twinbase.jdbc.SqlConnection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Which transactions readers see, as {@code pg_current_snapshot()} says.
 *
 * @param xmin every transaction below it has ended
 * @param xmax none from it on has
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

  /** The log gives only the low half of an id, and the transaction is the nearest that has it. */
  boolean sees(int xid) {
    long whole = xmax + (long) (xid - (int) xmax);
    return whole < xmax && !running.contains(whole);
  }
}
