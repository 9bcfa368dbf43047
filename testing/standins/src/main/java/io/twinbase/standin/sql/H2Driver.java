package io.twinbase.standin.sql;

import java.net.URL;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A JDBC driver that accepts SQL Server and Oracle URLs whose host is {@value #HOST}, and connects
 * to H2 on this machine instead. It has to come before the real drivers on the class path.
 */
public final class H2Driver implements Driver {
  public static final String HOST = "h2.localhost";

  private static final Pattern URL =
      Pattern.compile(
          "jdbc:(sqlserver://|oracle:thin:@)" + Pattern.quote(HOST) + ":(\\d+)(?:/(\\w+))?");

  /** Called by {@link java.util.ServiceLoader}. */
  public H2Driver() {}

  @Override
  public boolean acceptsURL(String url) {
    return URL.matcher(url).matches();
  }

  @Override
  public @Nullable Connection connect(String url, Properties properties) throws SQLException {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      return null;
    }
    boolean oracle = parts.group(1).startsWith("oracle");
    Connection h2;
    try {
      h2 =
          new org.h2.Driver()
              .connect(
                  "jdbc:h2:tcp://127.0.0.1:"
                      + parts.group(2)
                      + "/mem:"
                      + (oracle ? parts.group(3) : properties.getProperty("databaseName"))
                      + ";DB_CLOSE_DELAY=-1;LOCK_TIMEOUT=1000;TIME"
                      + " ZONE=UTC;QUERY_CACHE_SIZE=64;MODE="
                      + (oracle
                          ? "Oracle"
                          : "MSSQLServer;DATABASE_TO_UPPER=FALSE;CASE_INSENSITIVE_IDENTIFIERS=TRUE"),
                  new Properties());
    } catch (SQLException e) {
      throw new SQLException(e.getMessage(), "08001", 0, e);
    }
    H2DialectTranslator translator =
        oracle ? new OracleToH2Translator() : new SqlServerToH2Translator(h2);
    if (TestDoubleJdbcQueries.column(
            h2,
            "SELECT 1 FROM INFORMATION_SCHEMA.schemata WHERE upper(schema_name) = 'STANDIN'",
            Integer.class)
        .isEmpty()) {
      for (String script : List.of("common.sql", translator.catalog())) {
        TestDoubleJdbcQueries.run(
            h2, "RUNSCRIPT FROM 'classpath:/io/twinbase/standin/sql/" + script + "'");
      }
    }
    TestDoubleJdbcQueries.run(h2, "SET SCHEMA " + translator.defaultSchema());
    return TranslatingConnectionProxy.connection(h2, translator);
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties properties) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException();
  }
}
