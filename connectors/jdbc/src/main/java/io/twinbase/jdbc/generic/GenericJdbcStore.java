package io.twinbase.jdbc.generic;

import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.PreflightProblemCollector;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlPollingColumnReader;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.PollingColumnReader;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.SyncedDatasets;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * A store for a database that Twinbase knows only through JDBC. Its transactions run at the
 * strictest isolation level, which is the only portable way to keep a row from changing after it is
 * read.
 */
final class GenericJdbcStore extends JdbcStore {
  private final JdbcDatabaseCapabilities capabilities;
  private final Function<SqlStoreDialect, SqlConnection> connector;

  GenericJdbcStore(
      StoreSettings settings,
      GenericJdbcDialect dialect,
      Function<SqlStoreDialect, SqlConnection> connector) {
    super(settings, dialect);
    capabilities = dialect.capabilities();
    this.connector = connector;
  }

  @Override
  public Optional<String> whyNoSnapshots() {
    return super.whyNoSnapshots()
        .or(() -> Optional.of("JDBC has no portable way to read from a snapshot"));
  }

  @Override
  protected SqlConnection connect() {
    return connector.apply(dialect);
  }

  @Override
  protected void prepare(SqlConnection own) {
    if (capabilities.isolation() >= Connection.TRANSACTION_REPEATABLE_READ) {
      own.withConnection(
          connection -> {
            connection.setTransactionIsolation(capabilities.isolation());
            return true;
          });
    }
  }

  @Override
  protected TableCatalog catalog() {
    return new GenericJdbcCatalog(sql(), capabilities);
  }

  /**
   * Returns the local time and assumes that the database's clock agrees, because no query for the
   * time works on all databases. The query here only checks that the database is reachable.
   */
  @Override
  public Instant now() {
    hasReceipts();
    return Instant.now();
  }

  @Override
  public List<Problem> check(SyncedDatasets usage) {
    PreflightProblemCollector problems = probePrivileges(usage);
    if (!usage.watched().isEmpty()
        && !(settings.options().capture() instanceof StoreOptions.Capture.Poll)) {
      problems.add(
          Problem.setup(
              "Store "
                  + settings.name()
                  + " uses a generic JDBC driver, so Twinbase cannot capture its changes from a"
                  + " transaction log or with triggers.",
              "Give the store 'capture: {topics: PATTERN, brokers: HOST:PORT}' or 'capture: {poll:"
                  + " COLUMN}'."));
    }
    if (!usage.written().isEmpty()
        && capabilities.isolation() < Connection.TRANSACTION_REPEATABLE_READ) {
      problems.add(
          Problem.setup(
              "Store "
                  + settings.name()
                  + " does not support repeatable reads, so Twinbase could overwrite an"
                  + " application's concurrent write.",
              "Use it only as the source of one-way mappings."));
    }
    checkCapture(usage.watched()).forEach(problems::add);
    return problems.list();
  }

  @Override
  protected Optional<TriggerLogInstaller> triggers(SqlConnection on) {
    return Optional.empty();
  }

  @Override
  protected PollingColumnReader stamps(SqlConnection on, Map<String, Column> columns) {
    return new SqlPollingColumnReader(on, dialect, unused -> Instant.now(), columns);
  }

  /** Gives no estimate, because counting the rows would hold locks. */
  @Override
  public long estimate(Dataset dataset) {
    return 0;
  }

  @Override
  public boolean announcesCascades() {
    return false;
  }
}
