package io.twinbase.jdbc.generic;

import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.PreflightProblemCollector;
import io.twinbase.jdbc.SqlChangeStampReader;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.ChangeStampReader;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUsage;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * A database of which only JDBC is known. Its transactions run at the strictest isolation, which is
 * the one portable way to keep a row that was read from changing.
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
   * No query for the time is common to all databases, so its clock is taken to be right. It is
   * asked only whether it is there.
   */
  @Override
  public Instant now() {
    hasReceipts();
    return Instant.now();
  }

  @Override
  public List<Problem> check(StoreUsage usage) {
    PreflightProblemCollector problemCollector = probePrivileges(usage);
    if (!usage.watched().isEmpty()
        && !(settings.options().capture() instanceof StoreOptions.Capture.Poll)) {
      problemCollector.add(
          Problem.setup(
              "Twinbase knows neither the log nor the triggers of store " + settings.name() + ".",
              "Give it 'capture: {topics: PATTERN, brokers: HOST:PORT}' or 'capture: {poll:"
                  + " COLUMN}'."));
    }
    if (!usage.written().isEmpty()
        && capabilities.isolation() < Connection.TRANSACTION_REPEATABLE_READ) {
      problemCollector.add(
          Problem.setup(
              "Store "
                  + settings.name()
                  + " has no repeatable reads, so a write could overrun an application's.",
              "Use it only as the source of one-way mappings."));
    }
    checkCapture(usage.watched()).forEach(problemCollector::add);
    return problemCollector.list();
  }

  @Override
  protected Optional<TriggerLogInstaller> triggers(SqlConnection on) {
    return Optional.empty();
  }

  @Override
  protected ChangeStampReader stamps(SqlConnection on, Map<String, Column> columns) {
    return new SqlChangeStampReader(on, dialect, unused -> Instant.now(), columns);
  }

  /** Counting would hold locks. */
  @Override
  public long estimate(Dataset dataset) {
    return 0;
  }

  @Override
  public boolean announcesCascades() {
    return false;
  }
}
