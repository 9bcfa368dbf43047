package io.twinbase.sqlserver;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.Sql;
import io.twinbase.jdbc.TriggerLog;
import io.twinbase.jdbc.WriteHooks;
import io.twinbase.spi.Feed;
import io.twinbase.spi.Stamps;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.Usage;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One database of SQL Server 2016 or later. */
final class SqlServerStore extends JdbcStore {
  // https://learn.microsoft.com/sql/t-sql/functions/datediff-big-transact-sql
  static final String NOW_MILLIS = "DATEDIFF_BIG(millisecond, '19700101', SYSUTCDATETIME())";

  private final Server server;
  private final SqlServerDialect transactSql;

  SqlServerStore(StoreSettings settings, Server server, SqlServerDialect dialect) {
    super(settings, dialect);
    this.server = server;
    transactSql = dialect;
  }

  @Override
  protected Sql connect() {
    return server.connect(transactSql);
  }

  @Override
  protected Catalog catalog() {
    return new SqlServerCatalog(sql());
  }

  /** A trigger's definition has to be the first of its batch. */
  @Override
  public String script(List<String> statements) {
    return statements.stream().map(statement -> statement + "\nGO").collect(joining("\n"));
  }

  @Override
  public Instant now() {
    return now(sql());
  }

  static Instant now(Sql sql) {
    return Instant.ofEpochMilli(sql.number("SELECT " + NOW_MILLIS));
  }

  @Override
  public List<Problem> check(Usage usage) {
    return Stream.concat(
            new Preflight(settings, sql(), transactSql).check(usage).stream(),
            checkCapture(usage.watched()).stream())
        .toList();
  }

  /**
   * Tracking stays on after an uninstall, since others may have come to rely on it, and it cleans
   * up after itself.
   */
  @Override
  protected Feed watchLog(List<Dataset> datasets, @Nullable String position) {
    Sql own = connect();
    try {
      return new TrackingFeed(new Tracking(own, transactSql), datasets, position);
    } catch (RuntimeException e) {
      own.close();
      throw e;
    }
  }

  @Override
  protected List<String> setupLog(List<Dataset> datasets) {
    Tracking tracking = new Tracking(sql(), transactSql);
    Set<String> tracked = tracking.windows().keySet();
    return datasets.stream()
        .map(Dataset::name)
        .filter(table -> !tracked.contains(table))
        .map(tracking::enabling)
        .toList();
  }

  @Override
  protected Optional<TriggerLog> triggers(Sql on) {
    return Optional.of(new SqlServerTriggers(settings, on, dialect));
  }

  @Override
  protected Stamps stamps(Sql on, Map<String, Column> columns) {
    return new SqlServerStamps(on, dialect, columns);
  }

  @Override
  protected WriteHooks hooks() {
    return new Sequences();
  }

  @Override
  protected <T> T pastLocks(Supplier<T> read) {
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

  /** Tracking and triggers alike see the rows that a cascade changes. */
  @Override
  public boolean announcesCascades() {
    return true;
  }

  /** An administrator may have made the triggers from {@code check --sql}, before any sync. */
  @Override
  public boolean hasCapture() {
    return false;
  }
}
