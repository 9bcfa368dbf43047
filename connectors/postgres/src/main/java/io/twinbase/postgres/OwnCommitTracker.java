package io.twinbase.postgres;

import io.twinbase.jdbc.SqlConnection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers the store's most recent write transactions, so that the change feed can recognise this
 * sync's own writes. This class is thread-safe.
 */
final class OwnCommitTracker {
  private static final int MAX_COMMITS = 1000;

  private final Map<Integer, Commit> byXid = new LinkedHashMap<>();

  /**
   * A transaction that wrote a batch. WAL records from position {@code end} onwards were written by
   * deferred triggers, after the batch's records had been read back.
   */
  record Commit(long batch, long end) {}

  /**
   * Records the open transaction. This must be its last step before the commit, because the feed
   * may see the commit before the committing thread continues.
   */
  void note(SqlConnection sql, long batch) {
    sql.query(
            "SELECT pg_current_xact_id()::text, pg_current_wal_insert_lsn() - '0/0'",
            row -> Map.entry((int) row.getLong(1), new Commit(batch, row.getLong(2))))
        .forEach(this::add);
  }

  private synchronized void add(Map.Entry<Integer, Commit> commit) {
    byXid.put(commit.getKey(), commit.getValue());
    if (byXid.size() > MAX_COMMITS) {
      byXid.remove(byXid.keySet().iterator().next());
    }
  }

  synchronized Optional<Commit> get(int xid) {
    return Optional.ofNullable(byXid.get(xid));
  }
}
