package io.twinbase.postgres;

import io.twinbase.jdbc.SqlConnection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The latest transactions that the store has written, by which its feed tells their echoes. Any
 * thread may use it.
 */
final class OwnCommitTracker {
  private static final int MOST = 1000;

  private final Map<Integer, Commit> byXid = new LinkedHashMap<>();

  /**
   * What it logged from {@code end} on, deferred triggers did after its records had been read back.
   */
  record Commit(long batch, long end) {}

  /** Comes last in the transaction, as the feed may hear of the commit first. */
  void note(SqlConnection sql, long batch) {
    sql.query(
            "SELECT pg_current_xact_id()::text, pg_current_wal_insert_lsn() - '0/0'",
            row -> Map.entry((int) row.getLong(1), new Commit(batch, row.getLong(2))))
        .forEach(this::add);
  }

  private synchronized void add(Map.Entry<Integer, Commit> commit) {
    byXid.put(commit.getKey(), commit.getValue());
    if (byXid.size() > MOST) {
      byXid.remove(byXid.keySet().iterator().next());
    }
  }

  synchronized Optional<Commit> get(int xid) {
    return Optional.ofNullable(byXid.get(xid));
  }
}
