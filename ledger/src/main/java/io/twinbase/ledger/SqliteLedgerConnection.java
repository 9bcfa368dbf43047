package io.twinbase.ledger;

import io.twinbase.core.Problem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** A ledger in one SQLite file. */
final class SqliteLedgerConnection extends LedgerConnection {
  private final String file;

  private SqliteLedgerConnection(String file, boolean writer) {
    super(connect(file, writer), writer);
    this.file = file;
    if (!writer) {
      update("PRAGMA query_only = true");
    }
  }

  private static Connection connect(String file, boolean writer) {
    SQLiteConfig config = new SQLiteConfig();
    config.setBusyTimeout(30_000);
    config.setGetGeneratedKeys(false);
    if (writer) {
      config.setJournalMode(SQLiteConfig.JournalMode.WAL);
      config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
      config.setCacheSize(-16 * 1024);
      config.setWalAutocheckpoint(8000);
    }
    try {
      Connection connection = config.createConnection("jdbc:sqlite:" + file);
      connection.setAutoCommit(!writer);
      return connection;
    } catch (SQLException e) {
      throw toProblem(file, e);
    }
  }

  static LedgerConnection open(Path file) {
    return existing(file, true).orElseGet(() -> create(file.toString()));
  }

  static LedgerConnection view(Path file) {
    return (Files.exists(file) ? existing(file, false) : Optional.<LedgerConnection>empty())
        .orElseGet(SqliteLedgerConnection::empty);
  }

  /** Returns an empty ledger in memory, to use in place of a ledger that does not exist. */
  static LedgerConnection empty() {
    return create(":memory:");
  }

  private static Optional<LedgerConnection> existing(Path file, boolean writer) {
    SqliteLedgerConnection db = new SqliteLedgerConnection(file.toString(), writer);
    long format = db.count("PRAGMA user_version");
    if (!LedgerSchema.isSupported(format)) {
      db.close();
      if (format != 0) {
        throw LedgerSchema.otherFormat(file.toString(), format);
      }
      return Optional.empty();
    } else if (format < LedgerSchema.FORMAT) {
      db.upgrade(LedgerSchema.upgradeStatements());
    }
    return Optional.of(db);
  }

  private static LedgerConnection create(String file) {
    SqliteLedgerConnection db = new SqliteLedgerConnection(file, true);
    db.define(LedgerSchema.statements());
    return db;
  }

  /**
   * Adds the new tables. A read-only connection gets empty temporary tables, and leaves the file
   * unchanged.
   */
  private void upgrade(List<String> additions) {
    if (isWriter()) {
      define(additions);
    } else {
      update("PRAGMA query_only = false");
      additions.forEach(
          statement -> update(typed(statement).replace("CREATE TABLE", "CREATE TEMP TABLE")));
      update("PRAGMA query_only = true");
    }
  }

  private void define(List<String> statements) {
    statements.forEach(statement -> update(typed(statement)));
    update("PRAGMA user_version = " + LedgerSchema.FORMAT);
    commit();
  }

  private static String typed(String statement) {
    return LedgerSchema.typed(statement, "BLOB", "INTEGER");
  }

  @Override
  Prepared prepare(String sql, int parameters) throws SQLException {
    return new Prepared(
        connection.prepareStatement(sql.replace("least(", "min(").replace("greatest(", "max(")),
        IntStream.range(0, parameters).boxed().toList());
  }

  @Override
  String freezeStatement() {
    return "BEGIN";
  }

  /** Free pages and old frames of the write-ahead log still hold the rows that were deleted. */
  @Override
  void compact() {
    try (Statement statement = connection.createStatement()) {
      connection.setAutoCommit(true);
      statement.executeUpdate("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
      connection.setAutoCommit(false);
    } catch (SQLException e) {
      throw toProblem(e);
    }
  }

  @Override
  boolean usesRecordStateLog() {
    return true;
  }

  @Override
  Problem toProblem(SQLException error) {
    return toProblem(file, error);
  }

  private static Problem toProblem(String file, SQLException e) {
    int code = e.getErrorCode();
    return code == SQLiteErrorCode.SQLITE_CORRUPT.code
            || code == SQLiteErrorCode.SQLITE_NOTADB.code
            || code == SQLiteErrorCode.SQLITE_ERROR.code
        ? damaged("The ledger " + file + " is damaged: " + e.getMessage() + ".", e)
        : Problem.ledger(
            "The ledger " + file + " cannot be written or read: " + e.getMessage() + ".",
            "If its disk is full, free some space, and start Twinbase again. Nothing has been"
                + " lost.",
            e);
  }
}
