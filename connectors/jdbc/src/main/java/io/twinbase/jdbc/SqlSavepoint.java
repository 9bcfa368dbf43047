package io.twinbase.jdbc;

import io.twinbase.core.Problem;
import io.twinbase.spi.StoreRefusedException;

/** The one savepoint of a write transaction, which moves forward as statements succeed. */
final class SqlSavepoint {
  private static final String NAME = "twinbase_attempt";

  private final SqlConnection sql;
  private final SqlStoreDialect dialect;
  private boolean exists;

  SqlSavepoint(SqlConnection sql, SqlStoreDialect dialect) {
    this.sql = sql;
    this.dialect = dialect;
  }

  /** Sets the savepoint at the present state of the transaction. */
  void set() {
    if (exists) {
      sql.executeAll(dialect.moveSavepoint(NAME));
    } else {
      sql.execute("SAVEPOINT " + NAME);
      exists = true;
    }
  }

  /**
   * Undoes all statements since the savepoint, which stays in place.
   *
   * @throws StoreRefusedException the given one, if the server has ended the whole transaction, as
   *     SQLite does for {@code ON CONFLICT ROLLBACK}. A broken connection shows at its next use.
   */
  void rollBack(StoreRefusedException refusal) {
    try {
      sql.execute("ROLLBACK TO SAVEPOINT " + NAME);
    } catch (Problem savepointIsGone) {
      throw refusal;
    }
  }
}
