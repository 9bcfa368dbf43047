package io.twinbase.gateway.sql;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.jdbc.GatewaySqlBackend;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlRowAccessor;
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
 * The SQL store that the gateway stands in front of, and a few connections to it for the gateway's
 * own questions. Any thread may use it.
 */
public final class SqlBackendPool implements AutoCloseable {
  private static final int MOST_CONNECTIONS = 4;

  private final Supplier<Store> opening;
  private final String name;
  private final Semaphore turns = new Semaphore(MOST_CONNECTIONS);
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
      if (!(opened instanceof GatewaySqlBackend)) {
        opened.close();
        throw Problem.setup(
            "The gateway speaks the SQL of MySQL and MariaDB, and store " + name + " is neither.",
            "Name another under 'gateway', or remove that.");
      }
      store = (TableStore) opened;
    }
    return store;
  }

  /** Throws a {@link Problem} if the store will not do. */
  public GatewaySqlBackend backend() {
    return (GatewaySqlBackend) store();
  }

  /** The server may have closed a connection that lay idle, so a new one has a second try. */
  synchronized <T> T withCatalog(Function<TableCatalog, T> question) {
    try {
      return question.apply(store());
    } catch (Problem stale) {
      closeStore();
      return question.apply(store());
    }
  }

  /** Each statement sees the latest commit, and times in UTC. */
  <T> T withConnection(Function<SqlConnection, T> question) {
    turns.acquireUninterruptibly();
    try {
      SqlConnection known = idle.poll();
      try {
        return askOn(known == null ? connect() : known, question);
      } catch (Problem stale) {
        return askOn(connect(), question);
      }
    } finally {
      turns.release();
    }
  }

  private SqlConnection connect() {
    SqlConnection sql = new SqlConnection(backend().connectAsApplication(), backend().dialect());
    sql.execute("SET time_zone = '+00:00', autocommit = 1, lock_wait_timeout = 30");
    return sql;
  }

  private <T> T askOn(SqlConnection sql, Function<SqlConnection, T> question) {
    try {
      T answer = question.apply(sql);
      idle.add(sql);
      return answer;
    } catch (RuntimeException e) {
      sql.close();
      throw e;
    }
  }

  /**
   * The committed rows whose columns have one of some values, by the store's own equality and
   * indexes.
   */
  public List<Row> rowsWith(Table table, List<String> columns, Collection<Key> values) {
    return withConnection(
        sql -> new SqlRowAccessor(sql, backend().dialect()).select(table, columns, values));
  }

  /** The statement that would make a table as it is now. */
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
