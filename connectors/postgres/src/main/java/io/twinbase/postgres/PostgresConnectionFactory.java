package io.twinbase.postgres;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.StoreSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Consumer;
import org.postgresql.Driver;
import org.postgresql.PGConnection;
import org.postgresql.PGProperty;
import org.postgresql.jdbc.SslMode;

/** Opens SQL and replication connections to one database. */
final class PostgresConnectionFactory {
  static final String CA_OPTION = "sslrootcert";

  private static final int OLDEST_VERSION = 13;
  private static final int SILENCE_SECONDS = 20;

  private final String store;
  private final String url;
  private final Properties login = new Properties();
  private final int timeoutSeconds;
  private final PostgresDialect dialect;

  PostgresConnectionFactory(StoreSettings settings) {
    store = settings.name();
    PostgresUrlOptionTranslator options = new PostgresUrlOptionTranslator(settings);
    url = options.url();
    PGProperty.USER.set(login, settings.url().user());
    PGProperty.PASSWORD.set(login, settings.url().password());
    PGProperty.APPLICATION_NAME.set(login, "twinbase");
    PGProperty.CONNECT_TIMEOUT.set(login, 10);
    PGProperty.SOCKET_TIMEOUT.set(login, 60);
    PGProperty.TARGET_SERVER_TYPE.set(login, "preferPrimary");
    PGProperty.BINARY_TRANSFER.set(login, false);
    PGProperty.STRING_TYPE.set(login, "unspecified");
    login.putAll(options.properties());
    // Despite binaryTransfer=false, the driver fetches these types in binary from a statement's
    // sixth execution onwards, and then prints them in its own format.
    PGProperty.BINARY_TRANSFER_DISABLE.set(login, "POINT,BOX");
    // The timeout for the whole login must allow for the connect timeout of each host.
    int connecting = Integer.parseInt(login.getProperty(PGProperty.CONNECT_TIMEOUT.getName(), "0"));
    int hosts = settings.url().location().split(",", -1).length;
    login.putIfAbsent(
        PGProperty.LOGIN_TIMEOUT.getName(),
        Integer.toString(connecting == 0 ? 0 : connecting * hosts + 5));
    Properties parsed = Driver.parseURL(url, login);
    String timeout =
        parsed == null ? "" : String.valueOf(PGProperty.SOCKET_TIMEOUT.getOrDefault(parsed));
    if (!settings.url().address().matches("[^/]*/[^?].*")
        || !timeout.matches("\\d{1,6}")
        || sslMode(requireNonNull(parsed)).isEmpty()) {
      throw Problem.setup(
          "The URL of store "
              + settings.name()
              + " names no database, or has an invalid port or option.",
          "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE.");
    }
    requireTlsAsMeant(settings, requireNonNull(parsed));
    timeoutSeconds = Integer.parseInt(timeout);
    dialect = new PostgresDialect(settings);
  }

  private static Optional<SslMode> sslMode(Properties parsed) {
    try {
      return Optional.of(SslMode.of(parsed));
    } catch (SQLException unknown) {
      return Optional.empty();
    }
  }

  /**
   * Refuses TLS options that would not do what they suggest. For example, the driver ignores a
   * certificate authority unless it is told to verify the server.
   */
  private static void requireTlsAsMeant(StoreSettings settings, Properties parsed) {
    SslMode mode = sslMode(parsed).orElseThrow();
    if (parsed.containsKey(CA_OPTION) && !mode.verifyCertificate()) {
      throw settings.ineffectiveTlsOption(PostgresUrlOptionTranslator.SECURE);
    } else if (!mode.requireEncryption()) {
      settings.rejectIneffectiveTlsOptions(PostgresUrlOptionTranslator.SECURE);
    }
  }

  static int majorVersion(SqlConnection sql) {
    return sql.withConnection(connection -> connection.getMetaData().getDatabaseMajorVersion());
  }

  PostgresDialect dialect() {
    return dialect;
  }

  /** How long the feed's connections may be silent. */
  Duration silenceTimeout() {
    return Duration.ofSeconds(
        timeoutSeconds == 0 ? SILENCE_SECONDS : Math.min(timeoutSeconds, SILENCE_SECONDS));
  }

  SqlConnection connect() {
    SqlConnection sql = new SqlConnection(session(login), dialect);
    // The version is checked here, because the first catalog query would fail on an older server.
    if (majorVersion(sql) < OLDEST_VERSION) {
      sql.close();
      throw Problem.setup(
          "Store " + store + " is older than PostgreSQL " + OLDEST_VERSION + ".",
          "Upgrade the server.");
    }
    return sql;
  }

  /**
   * Opens a connection for a ledger, with binary transfer. A ledger holds mostly bytes, which take
   * twice the space when sent as text.
   */
  Connection connectForLedger() {
    Properties binary = new Properties();
    binary.putAll(login);
    PGProperty.BINARY_TRANSFER.set(binary, true);
    PGProperty.TCP_KEEP_ALIVE.set(binary, true);
    return session(binary);
  }

  private Connection session(Properties properties) {
    Connection connection = open(properties);
    SqlConnection sql = new SqlConnection(connection, dialect);
    try {
      PostgresSessionSettings.apply(sql);
      dialect.noteEncoding(
          sql.withConnection(
              own ->
                  requireNonNull(
                      own.unwrap(PGConnection.class).getParameterStatus("server_encoding"))));
    } catch (RuntimeException e) {
      sql.close();
      throw e;
    }
    return connection;
  }

  /**
   * Opens a replication connection. The server's timeout is set to the reader's, so that the server
   * frees the replication slot for the next reader as soon as this reader gives up.
   */
  Connection connectForChanges(Consumer<AwaitableSocket> sockets) {
    Properties replication = new Properties();
    replication.putAll(login);
    PGProperty.REPLICATION.set(replication, "database");
    PGProperty.ASSUME_MIN_SERVER_VERSION.set(replication, "13");
    PGProperty.PREFER_QUERY_MODE.set(replication, "simple");
    PGProperty.ALLOW_ENCODING_CHANGES.set(replication, true);
    Connection connection = AwaitableSocketFactory.connect(replication, this::session, sockets);
    SqlConnection sql = new SqlConnection(connection, dialect);
    sql.timeout(silenceTimeout());
    sql.execute("SET wal_sender_timeout = " + silenceTimeout().toMillis());
    if (dialect.hasUncheckedText()) {
      sql.execute("SET client_encoding = " + SqlAsciiDatabaseTextReader.ENCODING);
    }
    return connection;
  }

  private Connection open(Properties properties) {
    try {
      return requireNonNull(new Driver().connect(url, properties));
    } catch (SQLException e) {
      throw dialect.problem(e);
    }
  }
}
