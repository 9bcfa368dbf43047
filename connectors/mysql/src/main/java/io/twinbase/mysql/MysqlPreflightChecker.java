package io.twinbase.mysql;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import io.twinbase.core.Problem;
import io.twinbase.core.schema.Dataset;
import io.twinbase.jdbc.PreflightProblemCollector;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.StoreSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Checks that a server allows what a sync will need, without changing anything. */
final class MysqlPreflightChecker {
  private final String store;
  private final MysqlConnectionFactory connectionFactory;
  private final MysqlDialect dialect;
  private final SqlConnection sql;
  private final PreflightProblemCollector problems = new PreflightProblemCollector();

  MysqlPreflightChecker(
      StoreSettings settings, MysqlConnectionFactory connectionFactory, SqlConnection sql) {
    store = settings.name();
    this.connectionFactory = connectionFactory;
    this.sql = sql;
    dialect = connectionFactory.dialect();
  }

  List<Problem> problems() {
    return problems.list();
  }

  /** Checks the server's version. The other checks are pointless on a server that is too old. */
  boolean hasSupportedVersion() {
    MysqlServerVersion version = MysqlServerVersion.of(sql);
    if (!version.isSupported()) {
      problems.add(
          Problem.setup(
              "Store " + store + " runs " + version + ", which is older than Twinbase supports.",
              "Upgrade the server to "
                  + MysqlServerVersion.OLDEST_SUPPORTED
                  + ", or a later version."));
    }
    return version.isSupported();
  }

  void binlog(List<Dataset> watched) {
    UnloggedChangeRiskChecker coverage = new UnloggedChangeRiskChecker(store, sql);
    problems.attempt(
        () -> {
          coverage.requireCompleteBinlog(connectionFactory.database());
          readBinlog();
        });
    watched.forEach(table -> problems.attempt(() -> coverage.requireLogged(table.name())));
  }

  private void readBinlog() {
    BinaryLogClient client =
        connectionFactory.binlogClient(BinlogPosition.head(sql, BinlogPosition.statusQuery(sql)));
    client.setBlocking(false);
    List<Exception> faults = new ArrayList<>();
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onCommunicationFailure(BinaryLogClient source, Exception fault) {
            faults.add(fault);
          }
        });
    try {
      client.connect();
    } catch (IOException e) {
      faults.add(e);
    }
    if (!faults.isEmpty()) {
      throw Problem.setup(
          "The binlog of store " + store + " cannot be read: " + faults.get(0).getMessage() + ".",
          dialect.grants(),
          faults.get(0));
    }
  }

  void readable(Dataset table) {
    prepare("SELECT * FROM " + dialect.quote(table.name()));
  }

  void writable(Dataset table) {
    String name = dialect.quote(table.name());
    String column = dialect.quote(table.keyNames().get(0));
    readable(table);
    // Newer versions of MariaDB refuse any write to the table without the grant on its sequence.
    if (!MysqlStore.isMariaDb(sql)
        || MariaDbSequenceAdvancer.defaultsOf(sql, table.name()).stream()
            .allMatch(found -> canMove(table, found.sequence()))) {
      prepare("INSERT INTO " + name + " (" + column + ") VALUES (?)");
      prepare("UPDATE " + name + " SET " + column + " = ?");
      prepare("DELETE FROM " + name);
    }
    problems.attempt(
        () -> {
          String engine =
              sql.strings(
                      "SELECT engine FROM information_schema.tables WHERE table_schema = DATABASE()"
                          + " AND table_name = ?",
                      table.name())
                  .get(0);
          if (!engine.equals("InnoDB")) {
            throw Problem.setup(
                "Table "
                    + store
                    + "."
                    + table.name()
                    + " uses "
                    + engine
                    + ", whose writes cannot be rolled back.",
                "Run ALTER TABLE "
                    + name
                    + " ENGINE=InnoDB, or replicate the table one way, with "
                    + store
                    + " as the source.");
          }
        });
  }

  private boolean canMove(Dataset table, String sequence) {
    try {
      prepareOrThrow("SELECT SETVAL(" + sequence + ", 0) FROM " + sequence);
      return true;
    } catch (Problem e) {
      problems.add(
          e.kind() == Problem.Kind.SETUP
              ? Problem.setup(
                  "Twinbase lacks the privilege to advance sequence "
                      + sequence
                      + " past the values that it inserts into table "
                      + store
                      + "."
                      + table.name()
                      + ".",
                  "GRANT SELECT, INSERT ON " + sequence + " to the store's user.",
                  e)
              : e);
      return false;
    }
  }

  void creatable(Dataset table) {
    prepare("CREATE TABLE " + dialect.quote(table.name()) + " (id INT)");
  }

  void creatableIn(String database, String table) {
    problems.attempt(
        () -> {
          if (sql.number(
                  "SELECT count(*) FROM information_schema.schemata WHERE schema_name = ?",
                  database)
              == 0) {
            throw Problem.setup(
                "Store " + store + " has no database " + database + " for its receipts.",
                "Create it, and grant this user SELECT, INSERT, UPDATE, DELETE and CREATE on it.");
          }
        });
    prepare("CREATE TABLE " + dialect.table(database, table) + " (id INT)");
  }

  /**
   * Prepares a statement without executing it, which is enough for the server to check its
   * privileges.
   */
  private void prepare(String statement) {
    problems.attempt(() -> prepareOrThrow(statement));
  }

  private void prepareOrThrow(String statement) {
    sql.update(
        "PREPARE twinbase_check FROM '" + statement.replace("\\", "\\\\").replace("'", "''") + "'",
        List.of());
  }
}
