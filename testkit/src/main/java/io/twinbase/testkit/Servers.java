package io.twinbase.testkit;

import io.twinbase.spi.StoreUrl;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

/** The real servers that {@code dev/test} starts. It names each in an environment variable. */
public enum Servers {
  MARIADB,
  MYSQL,
  MONGODB,
  /** Without a binlog. */
  PLAIN_MARIADB,
  /** Not a replica set. */
  PLAIN_MONGODB;

  /**
   * The URL of a database on this server. Without the server the test is skipped, or in CI fails.
   */
  public String url(String database) {
    String server = System.getenv("TWINBASE_" + name());
    if (server == null || server.isEmpty()) {
      String reason =
          "No " + name() + " server: run dev/test, or set TWINBASE_" + name() + " to its URL";
      return "true".equals(System.getenv("CI"))
          ? Assertions.fail(reason)
          : Assumptions.abort(reason);
    }
    return server + "/" + database;
  }

  /** A name that no other test uses. */
  public static String newDatabase() {
    return "t" + UUID.randomUUID().toString().replace("-", "").substring(0, 12);
  }

  /** A connection to a SQL server, as an application would have. */
  public Connection connect(String database) throws SQLException {
    StoreUrl url = StoreUrl.parse(url(database)).orElseThrow();
    return DriverManager.getConnection(
        "jdbc:mariadb://" + url.address() + "?allowMultiQueries=true", url.user(), url.password());
  }

  /** Runs statements, separated by semicolons, on a SQL server. */
  public void execute(String database, String statements) {
    try (Connection connection = connect(database);
        Statement statement = connection.createStatement()) {
      statement.execute(statements);
    } catch (SQLException e) {
      throw new AssertionError(statements, e);
    }
  }
}
