package io.twinbase.jdbc;

import io.twinbase.core.Problem;
import io.twinbase.spi.StoreRefusedException;

/** The one savepoint of a write transaction, which moves forward as statements succeed. */
final class SqlSavepoint {
  private final SqlConnection sql;
  private final SqlStoreDialect.Savepoints style;
  private long generation;

  SqlSavepoint(SqlConnection sql, SqlStoreDialect.Savepoints style) {
    this.sql = sql;
    this.style = style;
  }

  /**
   * Two names take turns. If a queued savepoint never reached the server, a rollback then fails,
   * instead of undoing statements that were reported as accepted.
   */
  private String name() {
    return "twinbase_" + (style == SqlStoreDialect.Savepoints.PIPELINED ? generation % 2 : 0);
  }

  private void send(String statement) {
    if (style == SqlStoreDialect.Savepoints.PIPELINED) {
      sql.queue(statement);
    } else {
      sql.execute(statement);
    }
  }

  /** Sets the savepoint at the present state of the transaction. */
  void set() {
    if (generation > 0 && style != SqlStoreDialect.Savepoints.REPLACED) {
      send("RELEASE SAVEPOINT " + name());
    }
    generation++;
    send("SAVEPOINT " + name());
  }

  /**
   * Undoes all statements since the savepoint, which stays in place.
   *
   * @throws StoreRefusedException the given one, if the server has ended the whole transaction, as
   *     SQLite does for {@code ON CONFLICT ROLLBACK}. A broken connection shows at its next use.
   */
  void rollBack(StoreRefusedException refusal) {
    try {
      send("ROLLBACK TO SAVEPOINT " + name());
    } catch (Problem savepointIsGone) {
      throw refusal;
    }
  }
}
