package io.twinbase.oracle;

import io.twinbase.core.Problem;
import io.twinbase.jdbc.JdbcConnectionOpener;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens JDBC connections to one Oracle schema and applies Twinbase's session settings. */
final class OracleConnectionFactory {
  static final String TRUST_STORE_OPTION = "javax.net.ssl.trustStore";
  private static final String SCHEMA = "currentSchema";

  // https://docs.oracle.com/en/database/oracle/oracle-database/19/jajdb/oracle/jdbc/OracleConnection.html
  private static final Map<String, String> DEFAULTS =
      Map.of(
          "v$session.program",
          "twinbase",
          "oracle.net.CONNECT_TIMEOUT",
          "10000",
          "oracle.jdbc.ReadTimeout",
          "60000",
          "oracle.jdbc.timezoneAsRegion",
          "false",
          "oracle.jdbc.implicitStatementCacheSize",
          "50",
          "defaultRowPrefetch",
          "200",
          // Otherwise a double would be sent as a NUMBER, which has no NaN and a smaller range.
          "SetFloatAndDoubleUseBinary",
          "true");

  // The driver takes the language and the territory from the JVM's locale, and the server's
  // parameters or a logon trigger can change the rest. The language and the territory come first,
  // because they reset the other NLS parameters.
  // https://docs.oracle.com/en/database/oracle/oracle-database/19/sqlrf/ALTER-SESSION.html
  private static final List<String> SESSION =
      List.of(
          "NLS_LANGUAGE = AMERICAN NLS_TERRITORY = AMERICA",
          // A scan needs one order for sorting and comparing.
          "NLS_SORT = BINARY NLS_COMP = BINARY",
          // These settings affect conversions in filters, defaults and triggers. The formats are
          // the territory's defaults.
          "TIME_ZONE = '+00:00' NLS_CALENDAR = GREGORIAN NLS_NUMERIC_CHARACTERS = '.,'",
          "NLS_DATE_LANGUAGE = AMERICAN NLS_DATE_FORMAT = 'DD-MON-RR'",
          "NLS_TIMESTAMP_FORMAT = 'DD-MON-RR HH.MI.SSXFF AM'",
          "NLS_TIMESTAMP_TZ_FORMAT = 'DD-MON-RR HH.MI.SSXFF AM TZR'",
          "NLS_LENGTH_SEMANTICS = BYTE NLS_NCHAR_CONV_EXCP = FALSE",
          // Reads must see the latest rows, and no rows that are archived or come from a stale
          // materialized view.
          "ISOLATION_LEVEL = READ COMMITTED",
          "QUERY_REWRITE_INTEGRITY = ENFORCED",
          "ROW ARCHIVAL VISIBILITY = ACTIVE",
          // A batch that the ledger records as committed has to be on disk.
          "COMMIT_WAIT = FORCE_WAIT",
          "CONSTRAINTS = DEFAULT",
          "DDL_LOCK_TIMEOUT = 5");

  private final String url;
  private final Properties properties;
  private final @Nullable String schema;

  OracleConnectionFactory(StoreSettings settings) {
    StoreUrl given = settings.url();
    if (!given.isServer() || given.location().isEmpty()) {
      throw Problem.setup(
          "The URL of store " + settings.name() + " names no server.",
          "Write it as oracle://USER:PASSWORD@HOST:PORT/SERVICE.");
    }
    // Any other location is a TNS alias or a connect descriptor, which may specify TCPS itself.
    if (given.location().matches("[\\w.-]+(:\\d+)?/[^/].*")) {
      settings.rejectIneffectiveTlsOptions("oracle://USER:PASSWORD@tcps://HOST:PORT/SERVICE");
    }
    url = "jdbc:oracle:thin:@" + given.location();
    schema = given.options().get(SCHEMA.toLowerCase(Locale.ROOT));
    properties = JdbcConnectionOpener.properties(given.without(List.of(SCHEMA)), DEFAULTS);
    settings
        .files(TRUST_STORE_OPTION)
        .forEach((option, file) -> properties.setProperty(option, file.toString()));
  }

  SqlConnection connect(OracleDialect dialect) {
    List<String> statements =
        Stream.concat(
                SESSION.stream(),
                Stream.ofNullable(schema).map(name -> "CURRENT_SCHEMA = " + dialect.object(name)))
            .map(setting -> "ALTER SESSION SET " + setting)
            .toList();
    return JdbcConnectionOpener.open(
        OracleConnectionFactory.class, url, properties, dialect, statements);
  }
}
