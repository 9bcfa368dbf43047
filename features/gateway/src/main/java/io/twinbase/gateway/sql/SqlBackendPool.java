package io.twinbase.gateway.sql;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.jdbc.GatewayCapableStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlRowReader;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens the SQL store behind the gateway, and pools a few connections for the gateway's own
 * queries. It is thread-safe.
 */
public final class SqlBackendPool implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 4;

  private final Supplier<Store> opening;
  private final String name;
  private final Semaphore permits = new Semaphore(MAX_CONNECTIONS);
  private final Queue<SqlConnection> idle = new ConcurrentLinkedQueue<>();
  private volatile @Nullable TableStore store;

  public SqlBackendPool(String name, Supplier<Store> opening) {
    this.name = name;
    this.opening = opening;
  }

  private TableStore store() {
    return Optional.ofNullable(store).orElseGet(this::open);
  }

  private synchronized TableStore open() {
    if (store == null) {
      Store opened = opening.get();
      if (!(opened instanceof GatewayCapableStore)) {
        opened.close();
        throw Problem.setup(
            "The gateway supports only MySQL and MariaDB, and store " + name + " is neither.",
            "Name a MySQL or MariaDB store under 'gateway' in the configuration, or remove"
                + " 'gateway'.");
      }
      store = (TableStore) opened;
    }
    return store;
  }

  /** Returns the store. Throws a {@link Problem} if the store is neither MySQL nor MariaDB. */
  public GatewayCapableStore backend() {
    return (GatewayCapableStore) store();
  }

  /**
   * Reads from the catalog. The server may have closed an idle connection, so a failed read is
   * retried once on a new connection.
   */
  synchronized <T> T withCatalog(Function<TableCatalog, T> work) {
    try {
      return work.apply(store());
    } catch (Problem stale) {
      closeStore();
      return work.apply(store());
    }
  }

  /**
   * Runs work on a pooled connection, on which each statement sees the latest commit and the time
   * zone is UTC.
   */
  <T> T withConnection(Function<SqlConnection, T> work) {
    permits.acquireUninterruptibly();
    try {
      SqlConnection known = idle.poll();
      try {
        return runOn(known == null ? connect() : known, work);
      } catch (Problem stale) {
        return runOn(connect(), work);
      }
    } finally {
      permits.release();
    }
  }

  private SqlConnection connect() {
    SqlConnection sql = new SqlConnection(backend().connectAsApplication(), backend().dialect());
    sql.execute("SET time_zone = '+00:00', autocommit = 1, lock_wait_timeout = 30");
    return sql;
  }

  private <T> T runOn(SqlConnection sql, Function<SqlConnection, T> work) {
    try {
      T result = work.apply(sql);
      idle.add(sql);
      return result;
    } catch (RuntimeException e) {
      sql.close();
      throw e;
    }
  }

  /**
   * Returns the committed rows whose columns match one of the values. The SQL store does the
   * comparison, with its own collations and indexes.
   */
  public List<Row> rowsWith(Table table, List<String> columns, Collection<Key> values) {
    return withConnection(
        sql -> new SqlRowReader(sql, backend().dialect()).select(table, columns, values));
  }

  /** Returns the table's current CREATE TABLE statement. */
  public String definition(String table) {
    return withConnection(
        sql ->
            sql.query(
                    "SHOW CREATE TABLE " + backend().dialect().quote(table),
                    row -> row.getString(2))
                .get(0));
  }

  private synchronized void closeStore() {
    Optional.ofNullable(store).ifPresent(Store::close);
    store = null;
  }

  @Override
  public void close() {
    closeStore();
    idle.forEach(SqlConnection::close);
  }
}
