package io.twinbase.mysql;

import static java.util.stream.Collectors.joining;

import com.github.shyiko.mysql.binlog.GtidSet;
import io.twinbase.core.Problem;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.jdbc.BackoffConditionPoller;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.StoreRefusedException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Waits until a transaction is visible to readers. The binlog shows a transaction slightly earlier,
 * and a read in between would mistake an edit for no change, or an insert for a delete.
 */
final class CommitVisibilityWaiter {
  private final SqlConnection sql;
  private final MysqlDialect dialect;
  private final boolean mariaDb;
  private BinlogPosition visible = new BinlogPosition("", 0);
  private GtidSet executed = new GtidSet("");

  CommitVisibilityWaiter(SqlConnection sql, MysqlDialect dialect) {
    this.sql = sql;
    this.dialect = dialect;
    mariaDb = MysqlStore.isMariaDb(sql);
  }

  /**
   * Waits for the transaction that an event belongs to.
   *
   * @param gtid MySQL's id of the transaction, if it has one
   * @param keys the rows that the event changed, if known
   */
  void await(BinlogPosition event, @Nullable String gtid, Dataset table, List<Key> keys) {
    if (mariaDb) {
      // This position advances by whole transactions.
      BackoffConditionPoller.until(
          () -> visible.compareTo(event) >= 0,
          () -> visible = BinlogPosition.visibleInMariaDb(sql));
    } else if (gtid != null) {
      GtidSet wanted = new GtidSet(gtid);
      BackoffConditionPoller.until(
          () -> wanted.isContainedWithin(executed),
          () -> executed = new GtidSet(sql.strings("SELECT @@global.gtid_executed").get(0)));
    } else {
      while (!keys.isEmpty() && !canLock(table, keys.get(keys.size() - 1))) {
        LockSupport.parkNanos(BackoffConditionPoller.LONGEST_PAUSE.toNanos());
      }
    }
  }

  /**
   * Whether a row can be locked. A transaction holds all its row locks until it is visible, so
   * testing one row is enough.
   */
  private boolean canLock(Dataset table, Key key) {
    String where =
        table.keyNames().stream()
            .map(column -> dialect.quote(column) + " = ?")
            .collect(joining(" AND "));
    List<Object> parameters =
        IntStream.range(0, table.key().size())
            .mapToObj(i -> dialect.parameter(key.parts().get(i), table.key().get(i)))
            .toList();
    try {
      sql.query(
          "SELECT 1 FROM "
              + dialect.quote(table.name())
              + " WHERE "
              + where
              + " LOCK IN SHARE MODE",
          parameters,
          row -> true);
      return true;
    } catch (StoreRefusedException e) {
      return e.kind() != StoreRefusedException.Kind.BUSY;
    } catch (Problem e) {
      // The table or its key column may have been dropped since, which is possible only after the
      // commit.
      if (e.getCause() instanceof SQLException error
          && String.valueOf(error.getSQLState()).startsWith("42S")) {
        return true;
      }
      throw e;
    }
  }
}
