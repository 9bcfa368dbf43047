package io.twinbase.jdbc;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** An open transaction of a SQL store. */
final class JdbcTransaction implements TableStore.Snapshot, TableStore.Writes {
  private final SqlConnection sql;
  private final SqlStoreDialect dialect;
  private final SqlReceiptRow receipt;
  private final SqlWriteHooks hooks;
  private final TimeZoneSettingApplier timeZone;
  private final SqlRowReader rowReader;
  private final SqlRowWriter rowWriter;
  private final List<String> after;
  private final SqlSavepoint savepoint;

  /** The inserts under savepoints that the hooks have yet to hear of, all at once. */
  private final List<Inserted> unreported = new ArrayList<>();

  private boolean attempting;
  private boolean isAtSavepoint;
  private boolean finished;

  private record Inserted(Table table, List<Row> rows) {}

  JdbcTransaction(
      SqlConnection sql,
      SqlStoreDialect dialect,
      SqlReceiptRow receipt,
      SqlWriteHooks hooks,
      TimeZoneSettingApplier timeZone,
      List<String> begin,
      List<String> after) {
    this.sql = sql;
    this.dialect = dialect;
    this.receipt = receipt;
    this.hooks = hooks;
    this.timeZone = timeZone;
    rowReader = new SqlRowReader(sql, dialect);
    rowWriter = new SqlRowWriter(sql, dialect);
    savepoint = new SqlSavepoint(sql, dialect.savepoints());
    this.after = after;
    try {
      sql.begin(begin);
    } catch (StoreRefusedException e) {
      close();
      throw e;
    }
  }

  @Override
  public List<Row> select(Table table, List<String> by, Collection<Key> values) {
    return rowReader.select(table, by, values);
  }

  @Override
  public List<Row> selectExactly(Table table, List<String> by, Collection<Key> values) {
    StoredFormColumnRetyper verbatim = new StoredFormColumnRetyper(table, dialect);
    return rowReader.select(verbatim.table(), by, values).stream().map(verbatim::mark).toList();
  }

  @Override
  public Set<Key> matching(Table table, Collection<Key> keys, String condition) {
    try {
      return rowReader.matching(table, keys, condition);
    } catch (Problem e) {
      throw sql.isStatementFault(e)
          ? new StoreRefusedException(
              StoreRefusedException.Kind.MISFIT,
              "the 'where' condition fails on its row of table " + table.name() + ". " + e.reason())
          : e;
    }
  }

  @Override
  public void measure(
      Table table, List<String> by, Collection<Key> values, ReadSizeLimiter limiter) {
    rowReader.measureSize(table, by, values, limiter);
  }

  @Override
  public void deferConstraints() {
    dialect.deferConstraints().forEach(sql::execute);
  }

  @Override
  public List<Row> lock(Table table, List<String> by, Collection<Key> values) {
    isAtSavepoint = false;
    return rowReader.lock(table, by, values);
  }

  @Override
  public void awaitLock(Table table, Key key) {
    isAtSavepoint = false;
    rowReader.awaitLock(table, key);
  }

  @Override
  public Set<Key> lockedByOthers(Table table, Collection<Key> keys) {
    isAtSavepoint = false;
    return rowReader.lockedByOthers(table, keys);
  }

  @Override
  public Optional<StoreRefusedException> attempt(Runnable writes) {
    if (dialect.savepoints() == SqlStoreDialect.Savepoints.NONE) {
      return TableStore.Writes.super.attempt(writes);
    }
    if (!isAtSavepoint) {
      savepoint.set();
    }
    int insertsBefore = unreported.size();
    isAtSavepoint = false;
    attempting = true;
    try {
      writes.run();
      return Optional.empty();
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() == StoreRefusedException.Kind.BUSY) {
        throw refusal;
      }
      savepoint.rollBack(refusal);
      isAtSavepoint = true;
      unreported.subList(Math.min(insertsBefore, unreported.size()), unreported.size()).clear();
      return Optional.of(refusal);
    } finally {
      attempting = false;
    }
  }

  /** The hooks advance sequences, so this comes before a key is generated and before the commit. */
  private void reportInserts() {
    Map<Table, List<Row>> byTable = new LinkedHashMap<>();
    unreported.forEach(
        each ->
            byTable.computeIfAbsent(each.table(), unused -> new ArrayList<>()).addAll(each.rows()));
    unreported.clear();
    byTable.forEach((table, rows) -> hooks.inserted(sql, table, rows));
  }

  @Override
  public void insert(Table table, List<Row> added) {
    hooks.validate(sql, table, added);
    if (!added.isEmpty()) {
      write(table, into -> rowWriter.insert(into, added));
    }
    if (!attempting) {
      hooks.inserted(sql, table, added);
    } else if (!added.isEmpty()) {
      unreported.add(new Inserted(table, added));
    }
  }

  @Override
  public Row insertReturning(Table table, Row row, List<String> columns) {
    reportInserts();
    hooks.validate(sql, table, List.of(row));
    List<Row> made = new ArrayList<>();
    write(table, into -> made.add(rowWriter.insertReturning(into, row, columns)));
    return made.get(0);
  }

  @Override
  public List<Row> insertAllReturning(Table table, List<Row> rows, List<String> columns) {
    if (rows.size() == 1
        || !dialect.batchesGeneratedKeys(columns.stream().map(table::column).toList())) {
      return TableStore.Writes.super.insertAllReturning(table, rows, columns);
    }
    reportInserts();
    hooks.validate(sql, table, rows);
    List<Row> made = new ArrayList<>();
    write(table, into -> made.addAll(rowWriter.insertAllReturning(into, rows, columns)));
    return made;
  }

  @Override
  public void rekey(Table table, Key key, Row changes) {
    write(table, into -> rowWriter.rekey(into, key, changes));
  }

  @Override
  public void update(Table table, List<Row> updated) {
    hooks.validate(sql, table, updated);
    if (!updated.isEmpty()) {
      write(table, into -> rowWriter.update(into, updated));
    }
  }

  @Override
  public void delete(Table table, List<Key> keys) {
    if (!keys.isEmpty()) {
      write(table, into -> rowWriter.delete(into, keys));
    }
  }

  private void write(Table table, Consumer<Table> statements) {
    isAtSavepoint = false;
    write(() -> timeZone.write(sql, table, statements));
  }

  /**
   * Runs writes, and turns a statement's fault into a refusal. A trigger or index that fails on one
   * record's values must park that record, not stop the store.
   */
  private void write(Runnable statements) {
    try {
      statements.run();
    } catch (Problem e) {
      if (sql.isStatementFault(e)) {
        throw new StoreRefusedException(StoreRefusedException.Kind.BLOCKED, e.reason());
      }
      throw e;
    }
  }

  @Override
  public BatchReceipt commit(long batch, byte[] body) {
    reportInserts();
    receipt.write(sql, batch, body);
    hooks.committing(sql, batch);
    // Deferred triggers run here.
    write(this::finish);
    return receipt.onCommitted(new BatchReceipt(batch, body));
  }

  void finish() {
    sql.commit();
    finished = true;
  }

  @Override
  public void close() {
    if (!finished) {
      sql.rollback();
    }
    after.forEach(sql::executeQuietly);
  }
}
