package io.twinbase.sqlserver;

import io.twinbase.core.Problem;
import io.twinbase.jdbc.JdbcConnectionOpener;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;

/** Opens JDBC connections to one SQL Server database and applies Twinbase's session settings. */
final class SqlServerConnectionFactory {
  static final String CERTIFICATE_OPTION = "serverCertificate";

  // https://learn.microsoft.com/sql/connect/jdbc/setting-the-connection-properties
  private static final Map<String, String> DEFAULTS =
      Map.of(
          "applicationName",
          "twinbase",
          "loginTimeout",
          "10",
          "socketTimeout",
          "60000",
          "connectRetryCount",
          "0");

  // The server's "user options", the database's defaults and the login's language all give a new
  // session its settings, so each one that can change a result is set here.
  // https://learn.microsoft.com/sql/t-sql/statements/set-statements-transact-sql
  private static final List<String> SESSION =
      List.of(
          // Return every row, every byte of a value, and the count of the rows that a statement
          // changed.
          "SET ROWCOUNT 0",
          "SET TEXTSIZE 2147483647",
          "SET NOCOUNT OFF",
          // A value that does not fit is an error, and is not cut or replaced by NULL. A write to a
          // table with a filtered index or an indexed computed column needs these values too.
          "SET ANSI_WARNINGS ON",
          "SET ARITHABORT ON",
          "SET ARITHIGNORE OFF",
          "SET NUMERIC_ROUNDABORT OFF",
          "SET ANSI_NULLS ON",
          "SET ANSI_PADDING ON",
          "SET ANSI_NULL_DFLT_ON ON",
          "SET CONCAT_NULL_YIELDS_NULL ON",
          "SET QUOTED_IDENTIFIER ON",
          // These settings affect dates in filters, defaults and triggers. The language comes
          // first, because it resets the other two.
          "SET LANGUAGE us_english",
          "SET DATEFORMAT mdy",
          "SET DATEFIRST 7",
          // A transaction is open only when Twinbase began it, and it yields to the applications'
          // transactions.
          "SET IMPLICIT_TRANSACTIONS OFF",
          "SET CURSOR_CLOSE_ON_COMMIT OFF",
          "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
          "SET XACT_ABORT ON",
          "SET DEADLOCK_PRIORITY LOW",
          "SET LOCK_TIMEOUT 1000");

  private final String url;
  private final Properties properties;

  SqlServerConnectionFactory(StoreSettings settings) {
    String[] location = settings.url().location().split("/", 2);
    url = "jdbc:sqlserver://" + location[0];
    // These options are removed by name, because the driver ignores the case of a name and may use
    // either of two spellings.
    properties =
        JdbcConnectionOpener.properties(
            settings
                .url()
                .without(
                    List.of(
                        "sendStringParametersAsUnicode",
                        "lastUpdateCount",
                        "useBulkCopyForBatchInsert",
                        CERTIFICATE_OPTION,
                        "trustStore")),
            DEFAULTS);
    settings
        .files(CERTIFICATE_OPTION, "trustStore")
        .forEach((option, file) -> properties.setProperty(option, file.toString()));
    if (location.length > 1 && !location[1].isEmpty()) {
      properties.setProperty("databaseName", location[1]);
    } else if (Stream.of("database", "databasename")
        .noneMatch(settings.url().options()::containsKey)) {
      throw Problem.setup(
          "The URL of store " + settings.name() + " names no database.",
          "Write it as sqlserver://USER:PASSWORD@HOST:PORT/DATABASE.");
    }
  }

  SqlConnection connect(SqlServerDialect dialect) {
    return JdbcConnectionOpener.open(
        SqlServerConnectionFactory.class, url, properties, dialect, SESSION);
  }
}
