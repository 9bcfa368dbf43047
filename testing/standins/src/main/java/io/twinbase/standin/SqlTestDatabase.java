package io.twinbase.standin;

import static java.util.Objects.requireNonNull;

import io.twinbase.spi.StoreUrl;
import io.twinbase.standin.sql.H2Driver;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import java.util.Properties;
import java.util.StringJoiner;
import org.h2.engine.Mode;
import org.h2.tools.Server;
import org.jspecify.annotations.Nullable;

/**
 * Gives one test its own empty SQL Server database or Oracle schema. It is on a real server if
 * {@code TWINBASE_SQLSERVER} or {@code TWINBASE_ORACLE} holds an administrator's URL, and otherwise
 * it is emulated on H2.
 */
public final class SqlTestDatabase implements AutoCloseable {
  private static @Nullable Server h2;

  private final StoreUrl url;
  private final Runnable removal;

  private SqlTestDatabase(StoreUrl url, Runnable removal) {
    this.url = url;
    this.removal = removal;
  }

  /** Creates a SQL Server database with Change Tracking and snapshot isolation off. */
  public static SqlTestDatabase plainSqlServer() {
    String name = TestDatabaseUrls.newName();
    StoreUrl server = TestDatabaseUrls.real("TWINBASE_SQLSERVER").orElse(null);
    if (server == null) {
      return standIn("sqlserver", name);
    }
    SqlTestDatabase master = new SqlTestDatabase(TestDatabaseUrls.at(server, "master"), () -> {});
    master.execute("CREATE DATABASE " + name);
    return new SqlTestDatabase(
        TestDatabaseUrls.at(server, name),
        () ->
            master.execute(
                "ALTER DATABASE " + name + " SET SINGLE_USER WITH ROLLBACK IMMEDIATE",
                "DROP DATABASE " + name));
  }

  public static SqlTestDatabase sqlServer() {
    SqlTestDatabase database = plainSqlServer();
    database.execute(
        "ALTER DATABASE CURRENT SET CHANGE_TRACKING = ON",
        "ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON");
    return database;
  }

  public static SqlTestDatabase oracle() {
    String name = TestDatabaseUrls.newName();
    StoreUrl server = TestDatabaseUrls.real("TWINBASE_ORACLE").orElse(null);
    if (server == null) {
      return standIn("oracle", name);
    }
    SqlTestDatabase system = new SqlTestDatabase(server, () -> {});
    system.execute(
        "CREATE USER " + name + " IDENTIFIED BY " + name + "p",
        "GRANT CREATE SESSION, CREATE TABLE, CREATE SEQUENCE, CREATE TRIGGER, UNLIMITED TABLESPACE"
            + " TO "
            + name);
    return new SqlTestDatabase(
        new StoreUrl(server.scheme(), true, server.address(), name, name + "p"),
        () -> system.execute("DROP USER " + name + " CASCADE"));
  }

  private static synchronized SqlTestDatabase standIn(String scheme, String name) {
    try {
      if (h2 == null) {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        // Make H2 advance an identity past explicitly inserted values, as SQL Server does.
        Mode.getInstance("MSSQLServer").updateSequenceOnManualIdentityInsertion = true;
        h2 = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon", "-ifNotExists").start();
      }
      SqlTestDatabase database =
          new SqlTestDatabase(
              new StoreUrl(
                  scheme, true, H2Driver.HOST + ":" + h2.getPort() + "/" + name, null, null),
              () -> {});
      database.connect().close();
      return database;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  public boolean isReal() {
    return !url.address().startsWith(H2Driver.HOST);
  }

  public String url() {
    return TestDatabaseUrls.withPassword(url);
  }

  /** Opens a plain JDBC connection, as an application would. */
  public Connection connect() throws SQLException {
    Properties properties = new Properties();
    properties.putAll(url.decodedOptions());
    Optional.ofNullable(url.user()).ifPresent(user -> properties.setProperty("user", user));
    Optional.ofNullable(url.password())
        .ifPresent(password -> properties.setProperty("password", password));
    String[] location = url.location().split("/", 2);
    properties.setProperty("databaseName", location[1]);
    String jdbc =
        url.scheme().equals("oracle")
            ? "jdbc:oracle:thin:@" + url.location()
            : "jdbc:sqlserver://" + location[0];
    return isReal()
        ? DriverManager.getConnection(jdbc, properties)
        : requireNonNull(new H2Driver().connect(jdbc, properties));
  }

  public void execute(String... statements) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /**
   * Runs a query and returns its result as text, with commas between columns and semicolons between
   * rows.
   */
  public String query(String select) {
    try (Connection connection = connect();
        PreparedStatement statement = connection.prepareStatement(select);
        ResultSet result = statement.executeQuery()) {
      StringJoiner rows = new StringJoiner("; ");
      while (result.next()) {
        StringJoiner row = new StringJoiner(",");
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.add(result.getString(i));
        }
        rows.add(row.toString());
      }
      return rows.toString();
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  @Override
  public void close() {
    if (isReal()) {
      removal.run();
    } else {
      execute("SET DB_CLOSE_DELAY 0");
    }
  }
}
