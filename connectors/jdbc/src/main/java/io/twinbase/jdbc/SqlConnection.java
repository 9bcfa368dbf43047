package io.twinbase.jdbc;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.Problem;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Wraps a JDBC connection, and translates each {@link SQLException} through the dialect. */
public final class SqlConnection implements AutoCloseable {
  private final Connection connection;
  private final SqlStoreDialect dialect;
  private boolean opened;

  /** Statements, each with its semicolon, that are to run before the next one. */
  private String queued = "";

  private boolean isBeginQueued;

  /** Reads one row of a result. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** A parameter that needs more than {@code setObject}. */
  public interface ParameterBinding {
    void set(PreparedStatement statement, int index) throws SQLException;

    /** Returns a binding for SQL NULL. {@code type} is one of {@link java.sql.Types}. */
    static ParameterBinding ofNull(int type) {
      return (statement, index) -> statement.setNull(index, type);
    }
  }

  public SqlConnection(Connection connection, SqlStoreDialect dialect) {
    this.connection = connection;
    this.dialect = dialect;
  }

  public <T> List<T> query(String sql, List<?> parameters, RowReader<T> reader) {
    List<T> results = new ArrayList<>();
    stream(sql, parameters, reader, results::add);
    return results;
  }

  /** Runs a query, and passes each row to {@code sink} as soon as the driver returns it. */
  public <T> void stream(String sql, List<?> parameters, RowReader<T> reader, Consumer<T> sink) {
    try (PreparedStatement statement = connection.prepareStatement(queued + sql)) {
      bind(statement, parameters);
      drain(
          queued.isEmpty() ? statement.executeQuery() : queryAfterQueued(statement), reader, sink);
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  private ResultSet queryAfterQueued(PreparedStatement statement) throws SQLException {
    clearQueue();
    // Each queued statement has an update count for its result.
    boolean hasRows = statement.execute();
    while (!hasRows && statement.getUpdateCount() >= 0) {
      hasRows = statement.getMoreResults();
    }
    return statement.getResultSet();
  }

  private void clearQueue() {
    queued = "";
    isBeginQueued = false;
  }

  /**
   * Inserts a row, and fetches some of its columns as JDBC's generated keys. The driver takes the
   * column names exactly as given.
   */
  public <T> List<T> insertReturning(
      InsertStatementParts insert, List<String> columns, RowReader<T> reader) {
    try (PreparedStatement statement =
        flushed().prepareStatement(insert.text(), columns.toArray(String[]::new))) {
      bind(statement, insert.parameters());
      statement.executeUpdate();
      return generatedKeys(statement, reader);
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  /**
   * Like {@link #insertReturning}, for a batch that runs one insert with each list of parameters.
   */
  <T> List<T> insertEachReturning(
      String sql,
      List<? extends List<?>> parameterLists,
      List<String> columns,
      RowReader<T> reader) {
    try (PreparedStatement statement =
        flushed().prepareStatement(sql, columns.toArray(String[]::new))) {
      executeBatch(statement, parameterLists);
      return generatedKeys(statement, reader);
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  private static <T> List<T> generatedKeys(Statement statement, RowReader<T> reader)
      throws SQLException {
    List<T> results = new ArrayList<>();
    drain(statement.getGeneratedKeys(), reader, results::add);
    return results;
  }

  private static void executeBatch(
      PreparedStatement statement, List<? extends List<?>> parameterLists) throws SQLException {
    for (List<?> parameters : parameterLists) {
      bind(statement, parameters);
      statement.addBatch();
    }
    statement.executeBatch();
  }

  private static <T> void drain(ResultSet rows, RowReader<T> reader, Consumer<T> sink)
      throws SQLException {
    try (rows) {
      while (rows.next()) {
        sink.accept(reader.read(rows));
      }
    }
  }

  public <T> List<T> query(String sql, RowReader<T> reader) {
    return query(sql, List.of(), reader);
  }

  /** The first column of each row. */
  public List<String> strings(String sql, String... parameters) {
    return query(sql, List.of(parameters), row -> row.getString(1));
  }

  public long number(String sql, String... parameters) {
    return query(sql, List.of(parameters), row -> row.getLong(1)).stream().findFirst().orElse(0L);
  }

  /** Runs a statement and returns how many rows it matched. */
  public int update(String sql, List<?> parameters) {
    if (!queued.isEmpty()) {
      return updateAfterQueued(sql, parameters);
    }
    try (PreparedStatement statement = flushed().prepareStatement(sql)) {
      bind(statement, parameters);
      return statement.executeUpdate();
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  private int updateAfterQueued(String sql, List<?> parameters) {
    try (PreparedStatement statement = connection.prepareStatement(queued + sql)) {
      bind(statement, parameters);
      // Not earlier, because the driver can reject a parameter without sending anything.
      clearQueue();
      statement.execute();
      int count = 0;
      while (statement.getUpdateCount() >= 0) {
        count = statement.getUpdateCount();
        statement.getMoreResults();
      }
      return count;
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  /** Saves a round trip by sending a statement together with the next one of this transaction. */
  void queue(String sql) {
    queued += sql + "; ";
  }

  private Connection flushed() throws SQLException {
    if (!queued.isEmpty()) {
      try (Statement statement = connection.createStatement()) {
        String statements = queued;
        clearQueue();
        statement.execute(statements);
      }
    }
    return connection;
  }

  public void updateEach(String sql, List<? extends List<?>> parameterLists) {
    if (!queued.isEmpty() && parameterLists.size() == 1) {
      updateAfterQueued(sql, parameterLists.get(0));
      return;
    }
    try (PreparedStatement statement = flushed().prepareStatement(sql)) {
      executeBatch(statement, parameterLists);
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  public void execute(String sql) {
    try (Statement statement = flushed().createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  /** Runs statements as one batch, which drivers send without waiting for each reply. */
  public void executeAll(List<String> statements) {
    if (statements.size() < 2) {
      statements.forEach(this::execute);
      return;
    }
    try (Statement statement = flushed().createStatement()) {
      for (String sql : statements) {
        statement.addBatch(sql);
      }
      statement.executeBatch();
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  /**
   * Begins a transaction, and runs the dialect's opening statements, if possible together with the
   * transaction's first statement.
   */
  public void begin(List<String> statements) {
    if (!dialect.beginsTransactionInSql()) {
      try {
        connection.setAutoCommit(false);
        opened = true;
      } catch (SQLException e) {
        throw dialect.translate(e);
      }
    }
    if (dialect.pipelinesBegin()) {
      statements.forEach(this::queue);
      isBeginQueued = true;
    } else {
      executeAll(statements);
    }
  }

  void commit() {
    if (!opened) {
      execute("COMMIT");
      return;
    }
    try {
      flushed().commit();
      opened = false;
      connection.setAutoCommit(true);
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  /** Ends the open transaction, if the store has not ended it already. */
  public void rollback() {
    boolean hasBegun = !isBeginQueued;
    clearQueue();
    if (dialect.beginsTransactionInSql() && hasBegun) {
      executeQuietly("ROLLBACK");
    } else if (opened) {
      try {
        connection.rollback();
        opened = false;
        connection.setAutoCommit(true);
      } catch (SQLException broken) {
        abort();
      }
    }
  }

  private void abort() {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException alreadyBroken) {
      // Nothing is left to release.
    }
  }

  /** Runs a cleanup statement and ignores failure, because a broken connection needs no cleanup. */
  public void executeQuietly(String sql) {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException alreadyOver) {
      // If the connection is broken, its next use reports that.
    }
  }

  /**
   * Whether a problem was caused by the statement, or by a trigger or index that the statement
   * invoked.
   */
  boolean isStatementFault(Problem problem) {
    return problem.kind() == Problem.Kind.UNREACHABLE
        && problem.getCause() instanceof SQLException error
        && dialect.isStatementFault(error);
  }

  /** Code that uses the JDBC connection directly. */
  public interface ConnectionCallback<T> {
    T call(Connection connection) throws SQLException;
  }

  public <T> T withConnection(ConnectionCallback<T> callback) {
    try {
      return callback.call(flushed());
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  /** Sets how long a reply may take. */
  public void timeout(Duration longest) {
    try {
      connection.setNetworkTimeout(Runnable::run, (int) longest.toMillis());
    } catch (SQLException e) {
      throw dialect.translate(e);
    }
  }

  private static void bind(PreparedStatement statement, List<?> parameters) throws SQLException {
    for (int i = 0; i < parameters.size(); i++) {
      Object parameter = parameters.get(i);
      // Typed setters are faster: with setObject, a driver searches all its codecs for each value.
      if (parameter instanceof String text) {
        statement.setString(i + 1, text);
      } else if (parameter instanceof Long number) {
        statement.setLong(i + 1, number);
      } else if (parameter instanceof ParameterBinding binding) {
        binding.set(statement, i + 1);
      } else {
        statement.setObject(i + 1, parameter == NULL ? null : parameter);
      }
    }
  }

  @Override
  public void close() {
    if (opened) {
      // Abort first, because JDBC allows a driver to commit an open transaction on close.
      abort();
    }
    try {
      connection.close();
    } catch (SQLException alreadyBroken) {
      // Nothing is left to release.
    }
  }
}
