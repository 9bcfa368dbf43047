package io.twinbase.ledger;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Key;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection to the ledger's database that prepares each statement once. A store write on another
 * thread may query it too. Statements must use only the SQL that SQLite and PostgreSQL share,
 * except for what {@link #prepare} translates.
 */
abstract sealed class LedgerConnection implements AutoCloseable
    permits SqliteLedgerConnection, PostgresLedgerConnection {
  private static final int ROWS_AT_A_TIME = 128;

  private final boolean writer;
  final Connection connection;
  private final Map<String, Prepared> statements = new HashMap<>();
  private boolean frozen;

  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /**
   * A prepared statement. For each of its placeholders, {@code order} holds the index of the
   * argument to bind.
   */
  record Prepared(PreparedStatement statement, List<Integer> order) {}

  /** A writer is always in a transaction. A reader sees the last commit at each statement. */
  LedgerConnection(Connection connection, boolean writer) {
    this.connection = connection;
    this.writer = writer;
  }

  /**
   * Prepares a statement in which {@code ?2} is the second parameter, and {@code ?} is the one
   * after the highest so far.
   */
  abstract Prepared prepare(String sql, int parameters) throws SQLException;

  abstract Problem toProblem(SQLException error);

  /** The statement after which a reader sees no further commit. */
  abstract String freezeStatement();

  /**
   * Whether new record states go into the {@link RecordStateLog}, where a reader has to look first.
   */
  abstract boolean usesRecordStateLog();

  /** A key as it is stored. */
  byte[] bytesOf(Key key) {
    return LedgerEncoder.bytesOf(key);
  }

  Key key(ResultSet row, int column) throws SQLException {
    return LedgerDecoder.read(row.getBytes(column), LedgerDecoder::key);
  }

  /** Text as it is stored. */
  String storable(String text) {
    return text;
  }

  /**
   * Whether the ledger still has the released format, and so lacks the tables that were added
   * since. Only a reader sees such a ledger, because a writer upgrades it first.
   */
  boolean awaitsUpgrade() {
    return false;
  }

  boolean canBeSplit() {
    return false;
  }

  boolean isSplit() {
    return false;
  }

  boolean isPartition() {
    return false;
  }

  /** The table in which mappings get their numbers. */
  String mappingIdTable() {
    return "mappings";
  }

  /** Rewrites the storage without its free space, unless the database does so by itself. */
  void compact() {}

  /** Advances a table's sequence past the rows that were copied into the table. */
  void continueNumbers(String table, String column) {}

  <T> List<T> query(String sql, RowReader<T> reader, @Nullable Object... parameters) {
    List<T> results = new ArrayList<>();
    fetch(0, sql, reader, results::add, parameters);
    return results;
  }

  /**
   * Passes each row to the sink. On a writer's connection, the rows are not all held in memory at
   * once.
   */
  <T> void stream(
      String sql, RowReader<T> reader, Consumer<T> sink, @Nullable Object... parameters) {
    fetch(ROWS_AT_A_TIME, sql, reader, sink, parameters);
  }

  private synchronized <T> void fetch(
      int atATime,
      String sql,
      RowReader<T> reader,
      Consumer<T> sink,
      @Nullable Object... parameters) {
    try {
      PreparedStatement statement = bind(sql, parameters);
      statement.setFetchSize(atATime);
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          sink.accept(reader.read(rows));
        }
      }
    } catch (SQLException e) {
      throw toProblem(e);
    }
  }

  /** An insert of {@code values} that takes the place of any row with the same key. */
  static String upsert(String table, String key, String others, String values) {
    return "INSERT INTO "
        + table
        + " ("
        + key
        + ", "
        + others
        + ") VALUES "
        + values
        + " ON CONFLICT ("
        + key
        + ") DO UPDATE SET "
        + others.replaceAll("\\w+", "$0 = excluded.$0");
  }

  <T> Optional<T> one(String sql, RowReader<T> reader, @Nullable Object... parameters) {
    List<T> rows = query(sql, reader, parameters);
    return rows.isEmpty() ? Optional.empty() : Optional.of(rows.get(0));
  }

  /** The first value of the first row; empty if there is none, or it is NULL. */
  Optional<Long> number(String sql, @Nullable Object... parameters) {
    return one(
            sql,
            row -> row.getObject(1) == null ? Optional.<Long>empty() : Optional.of(row.getLong(1)),
            parameters)
        .flatMap(number -> number);
  }

  long count(String sql, @Nullable Object... parameters) {
    return number(sql, parameters).orElse(0L);
  }

  synchronized int update(String sql, @Nullable Object... parameters) {
    try {
      return bind(sql, parameters).executeUpdate();
    } catch (SQLException e) {
      throw toProblem(e);
    }
  }

  /**
   * Runs a statement in which {@code %s} stands for a list of keys. The one parameter before the
   * list names their owner, such as the id of a mapping or mapping side.
   */
  <T> List<T> queryAmong(String sql, Object owner, List<?> keys, RowReader<T> reader) {
    List<T> results = new ArrayList<>();
    withKeys(
        sql,
        owner,
        keys,
        (statement, parameters) -> fetch(0, statement, reader, results::add, parameters));
    return results;
  }

  /** Like {@link #queryAmong}, for a statement that returns no rows. */
  void updateAmong(String sql, Object owner, List<?> keys) {
    withKeys(sql, owner, keys, this::update);
  }

  private static void withKeys(
      String sql, Object owner, List<?> keys, BiConsumer<String, Object[]> run) {
    inChunks(
        keys,
        chunk -> {
          List<Object> parameters = new ArrayList<>(List.of(owner));
          parameters.addAll(chunk);
          run.accept(sql.replace("%s", "?" + ", ?".repeat(chunk.size() - 1)), parameters.toArray());
        });
  }

  /**
   * Runs a statement in which {@code %s} stands for rows of values. Each row begins with the same
   * id of a mapping or mapping side.
   */
  void updateRows(String sql, int owner, List<? extends List<?>> rows) {
    withRows(sql, owner, rows, this::update);
  }

  /**
   * Like {@link #updateRows}, for an insert that returns generated ids. They are in the order of
   * the rows.
   */
  List<Long> insertRows(String sql, int owner, List<? extends List<?>> rows) {
    List<Long> ids = new ArrayList<>();
    withRows(
        sql,
        owner,
        rows,
        (statement, parameters) -> ids.addAll(query(statement, row -> row.getLong(1), parameters)));
    // The rows get ascending ids, but SQLite may return them in any order.
    ids.sort(null);
    return ids;
  }

  private static void withRows(
      String sql, int owner, List<? extends List<?>> rows, BiConsumer<String, Object[]> run) {
    inChunks(
        rows,
        chunk -> {
          Object[] parameters = new Object[1 + chunk.size() * chunk.get(0).size()];
          int count = 0;
          parameters[count++] = owner;
          for (List<?> values : chunk) {
            for (int i = 0; i < values.size(); i++) {
              parameters[count++] = values.get(i);
            }
          }
          String row = "(?1" + ", ?".repeat(chunk.get(0).size()) + ")";
          run.accept(sql.replace("%s", row + (", " + row).repeat(chunk.size() - 1)), parameters);
        });
  }

  /**
   * Splits a list into chunks whose sizes are powers of two, so that there are few statements to
   * prepare.
   */
  static <T> void inChunks(List<T> items, Consumer<List<T>> each) {
    for (int start = 0, size; start < items.size(); start += size) {
      size = Integer.highestOneBit(Math.min(ROWS_AT_A_TIME, items.size() - start));
      each.accept(items.subList(start, start + size));
    }
  }

  private PreparedStatement bind(String sql, @Nullable Object... parameters) throws SQLException {
    Prepared prepared = statements.get(sql);
    if (prepared == null) {
      prepared = prepare(sql, parameters.length);
      statements.put(sql, prepared);
    }
    PreparedStatement statement = prepared.statement();
    for (int i = 0; i < prepared.order().size(); i++) {
      Object parameter = parameters[prepared.order().get(i)];
      if (parameter instanceof Key key) {
        statement.setBytes(i + 1, bytesOf(key));
      } else if (parameter instanceof String text) {
        statement.setString(i + 1, storable(text));
      } else if (parameter instanceof Instant moment) {
        statement.setLong(i + 1, moment.getEpochSecond() * 1_000_000 + moment.getNano() / 1000);
      } else {
        statement.setObject(i + 1, parameter);
      }
    }
    return statement;
  }

  static Instant instant(long micros) {
    return Instant.ofEpochSecond(micros / 1_000_000, micros % 1_000_000 * 1000);
  }

  /** From now on a reader sees no further commit. */
  void freeze() {
    if (!writer) {
      update(freezeStatement());
      frozen = true;
    }
  }

  /** Whether no other connection can change what this one sees. */
  boolean hasStableView() {
    return writer || frozen;
  }

  boolean isWriter() {
    return writer;
  }

  synchronized void commit() {
    try {
      connection.commit();
    } catch (SQLException e) {
      throw toProblem(e);
    }
  }

  void rollback() {
    try {
      connection.rollback();
    } catch (SQLException e) {
      throw toProblem(e);
    }
  }

  static Problem damaged(String reason, Throwable source) {
    return Problem.ledger(
        reason,
        "Move the ledger's folder away, or rename its schema if it is in PostgreSQL, and start"
            + " Twinbase again. That deletes nothing, and records that differ become open"
            + " conflicts.",
        source);
  }

  /** What was not committed is rolled back. */
  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw toProblem(e);
    }
  }
}
