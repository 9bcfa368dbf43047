package io.twinbase.jdbc;

import io.twinbase.core.Problem;
import io.twinbase.spi.StoreUrl;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;

/**
 * Connects by whichever driver takes a URL. One on the class path goes before a connector's own.
 */
public final class JdbcDriverResolver {
  private JdbcDriverResolver() {}

  /** Connects, and runs the statements that set up a session. */
  public static SqlConnection open(
      Class<?> connector,
      String url,
      Properties properties,
      SqlStoreDialect dialect,
      List<String> session) {
    SqlConnection sql;
    try {
      sql = new SqlConnection(connect(connector, url, properties), dialect);
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
    try {
      sql.executeAll(session);
      return sql;
    } catch (RuntimeException e) {
      sql.close();
      throw e;
    }
  }

  /** {@link DriverManager} would not look beside a connector that has a class loader of its own. */
  private static Connection connect(Class<?> connector, String url, Properties properties)
      throws SQLException {
    for (Driver driver : ServiceLoader.load(Driver.class, connector.getClassLoader())) {
      if (driver.acceptsURL(url)) {
        return driver.connect(url, properties);
      }
    }
    throw Problem.setup(
        "No JDBC driver takes URLs that begin "
            + url.replaceFirst("(?s)^(\\w+:\\w*).*", "$1")
            + ":.",
        "Name its jar in the variable TWINBASE_CLASSPATH.");
  }

  /** The login and options of a URL, over some defaults. */
  public static Properties properties(StoreUrl url, Map<String, String> defaults) {
    Properties properties = new Properties();
    Map<String, String> given = url.decodedOptions();
    defaults.forEach(
        (name, value) -> {
          if (!url.options().containsKey(name.toLowerCase(Locale.ROOT))) {
            properties.setProperty(name, value);
          }
        });
    properties.putAll(given);
    Optional.ofNullable(url.user()).ifPresent(user -> properties.setProperty("user", user));
    Optional.ofNullable(url.password())
        .ifPresent(password -> properties.setProperty("password", password));
    return properties;
  }
}
