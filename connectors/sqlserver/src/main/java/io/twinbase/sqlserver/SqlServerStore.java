package io.twinbase.sqlserver;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlWriteHooks;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.PollingColumnReader;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.SyncedDatasets;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A store for one database of SQL Server 2016 or later. */
final class SqlServerStore extends JdbcStore {
  // https://learn.microsoft.com/sql/t-sql/functions/datediff-big-transact-sql
  static final String NOW_MILLIS = "DATEDIFF_BIG(millisecond, '19700101', SYSUTCDATETIME())";

  private final SqlServerConnectionFactory connectionFactory;
  private final SqlServerDialect transactSql;

  SqlServerStore(
      StoreSettings settings,
      SqlServerConnectionFactory connectionFactory,
      SqlServerDialect dialect) {
    super(settings, dialect);
    this.connectionFactory = connectionFactory;
    transactSql = dialect;
  }

  @Override
  public Optional<String> whyNoSnapshots() {
    return transactSql.hasSnapshots
        ? super.whyNoSnapshots()
        : Optional.of("its database does not have ALLOW_SNAPSHOT_ISOLATION on");
  }

  @Override
  protected SqlConnection connect() {
    return connectionFactory.connect(transactSql);
  }

  @Override
  protected TableCatalog catalog() {
    return new SqlServerCatalog(sql());
  }

  /**
   * Puts GO after each statement, because CREATE TRIGGER must be the first statement of its batch.
   */
  @Override
  public String script(List<String> statements) {
    return statements.stream().map(statement -> statement + "\nGO").collect(joining("\n"));
  }

  @Override
  public Instant now() {
    return now(sql());
  }

  static Instant now(SqlConnection sql) {
    return Instant.ofEpochMilli(sql.number("SELECT " + NOW_MILLIS));
  }

  @Override
  public List<Problem> check(SyncedDatasets usage) {
    return Stream.concat(
            new SqlServerPreflightChecker(settings, sql(), transactSql).check(usage).stream(),
            checkCapture(usage.watched()).stream())
        .toList();
  }

  /**
   * Opens a Change Tracking feed. Tracking stays on after an uninstall, because other programs may
   * have come to rely on it, and the server removes old changes by itself.
   */
  @Override
  protected ChangeFeed watchLog(List<Dataset> datasets, @Nullable String position) {
    SqlConnection own = connect();
    try {
      return new ChangeTrackingFeed(
          settings.name(), new ChangeTrackingQueries(own, transactSql), datasets, position);
    } catch (RuntimeException e) {
      own.close();
      throw e;
    }
  }

  @Override
  protected List<String> setupLog(List<Dataset> datasets) {
    ChangeTrackingQueries changeTracking = new ChangeTrackingQueries(sql(), transactSql);
    Set<String> tracked = changeTracking.windows().keySet();
    return datasets.stream()
        .map(Dataset::name)
        .filter(table -> !tracked.contains(table))
        .map(changeTracking::enableStatement)
        .toList();
  }

  @Override
  protected Optional<TriggerLogInstaller> triggers(SqlConnection on) {
    return Optional.of(new SqlServerTriggerInstaller(settings, on, dialect));
  }

  @Override
  protected PollingColumnReader stamps(SqlConnection on, Map<String, Column> columns) {
    return new SqlServerPollingColumnReader(on, dialect, columns);
  }

  @Override
  protected SqlWriteHooks hooks() {
    return new SqlServerSequenceAdvancer();
  }

  @Override
  protected <T> T readWithoutBlocking(Supplier<T> read) {
    if (!transactSql.hasSnapshots) {
      return read.get();
    }
    Snapshot snapshot = snapshot(List.of());
    try (snapshot) {
      return read.get();
    }
  }

  @Override
  public long estimate(Dataset dataset) {
    return sql()
        .number(
            "SELECT sum([rows]) FROM sys.partitions WHERE object_id = OBJECT_ID(?) AND index_id <"
                + " 2",
            dialect.table(dataset.name()));
  }

  /**
   * Returns true, because both Change Tracking and triggers see the rows that a cascade changes.
   */
  @Override
  public boolean announcesCascades() {
    return true;
  }

  /**
   * Returns false, because existing triggers do not prove an earlier sync: an administrator may
   * have created them from {@code check --sql}.
   */
  @Override
  public boolean hasCapture() {
    return false;
  }
}
