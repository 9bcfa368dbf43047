package io.twinbase.gateway.sql;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.jdbc.GatewayCapableStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlRowReader;
import io.twinbase.jdbc.SqlRowWriter;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.SqlValueConverter;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The connection to the SQL store that the gateway opens for one application connection. */
public final class SqlBackendConnection implements AutoCloseable {
  private static final int ROWS_AT_A_TIME = 1000;

  private final GatewayCapableStore store;
  private final Connection connection;
  private @Nullable SqlSessionVariables settings;
  private @Nullable StreamingResultBuffer<?> unread;

  /** The session variables that affect the meaning of a statement. */
  public record SqlSessionVariables(
      String zone, String collation, String mode, boolean hasDefaultLimitAndPrecision) {}

  /** An operation on the JDBC connection. */
  public interface Work<T> {
    T apply(Connection connection) throws SQLException;
  }

  public SqlBackendConnection(GatewayCapableStore store) {
    this.store = store;
    connection = store.connectAsApplication();
  }

  public <T> T use(Work<T> work) {
    try {
      return work.apply(connection);
    } catch (SQLException e) {
      throw GatewayStatementException.of(e);
    }
  }

  /** Like {@link #use}, for work that contacts the server. It first buffers any unread result. */
  public <T> T send(Work<T> work) {
    Optional.ofNullable(unread).ifPresent(StreamingResultBuffer::bufferRemaining);
    unread = null;
    return use(work);
  }

  private <T> Stream<T> receive(
      Statement statement,
      ResultSet rows,
      SqlConnection.RowReader<T> reader,
      ToLongFunction<T> sizeOf) {
    StreamingResultBuffer<T> result = new StreamingResultBuffer<>(statement, rows, reader, sizeOf);
    unread = result;
    return result.stream();
  }

  public SqlStoreDialect dialect() {
    return store.dialect();
  }

  SqlRowWriter rowWriter() {
    return send(open -> new SqlRowWriter(new SqlConnection(open, dialect()), dialect()));
  }

  SqlRowReader rowReader() {
    return send(open -> new SqlRowReader(new SqlConnection(open, dialect()), dialect()));
  }

  public boolean isInTransaction() {
    return store.isInTransaction(connection);
  }

  /** Returns whether the next statement would be a transaction of its own. */
  public boolean isAutocommitting() {
    return !isInTransaction() && use(Connection::getAutoCommit);
  }

  public SqlSessionVariables settings() {
    if (settings == null) {
      settings =
          first(
              "SELECT @@time_zone, @@collation_connection, @@sql_mode, LENGTH(@@sql_select_limit) >"
                  + " 18 AND @@div_precision_increment = 4",
              row ->
                  new SqlSessionVariables(
                      row.getString(1), row.getString(2), row.getString(3), row.getBoolean(4)));
    }
    return settings;
  }

  public void forgetSettings() {
    settings = null;
  }

  <T> T first(String query, SqlConnection.RowReader<T> reader) {
    return send(
        open -> {
          try (Statement statement = open.createStatement();
              ResultSet rows = statement.executeQuery(query)) {
            rows.next();
            return reader.read(rows);
          }
        });
  }

  public GatewayExpressionOperand evaluate(String expression) {
    return first(
        "SELECT " + expression,
        row -> {
          GatewayResultColumn column = GatewayResultColumn.of(row.getMetaData()).get(0);
          Object value = column.read(row, 1);
          return value == null
              ? GatewayExpressionOperand.NULL
              : value instanceof byte[] bytes
                  ? new GatewayExpressionOperand.Octets(new Value.Bytes(bytes))
                  : value instanceof Double real
                      ? new GatewayExpressionOperand.Approximate(real)
                      : value instanceof Number
                          ? new GatewayExpressionOperand.Exact(new BigDecimal(value.toString()))
                          : column.description().columnClassName.matches(".*(Date|Timestamp)")
                              ? GatewayExpressionOperand.DateTime.parse(value.toString())
                                  .orElseThrow()
                              : new GatewayExpressionOperand.Text(value.toString(), null);
        });
  }

  public void run(String sql) {
    use(
        open -> {
          try (Statement statement = open.createStatement()) {
            return statement.execute(sql);
          }
        });
  }

  /** Sends a statement unchanged. If the statement has several results, it returns the first. */
  public GatewayStatementResult execute(String sql, List<Value> parameters) {
    return send(
        open -> {
          Statement statement =
              parameters.isEmpty()
                  ? open.createStatement()
                  : open.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS);
          try {
            statement.setFetchSize(ROWS_AT_A_TIME);
            if (parameters.isEmpty()
                ? statement.execute(sql, Statement.RETURN_GENERATED_KEYS)
                : bound((PreparedStatement) statement, parameters).execute()) {
              ResultSet rows = statement.getResultSet();
              List<GatewayResultColumn> columns = GatewayResultColumn.of(rows.getMetaData());
              return new GatewayStatementResult.ResultRows(
                  columns,
                  receive(
                      statement,
                      rows,
                      row -> cellsOf(row, columns),
                      SqlBackendConnection::weightOf));
            }
            try (statement) {
              return new GatewayStatementResult.UpdateCount(
                  statement.getLargeUpdateCount(),
                  stream(statement.getGeneratedKeys(), key -> key.getBigDecimal(1)).toList());
            }
          } catch (SQLException | RuntimeException e) {
            closeQuietly(statement);
            throw e;
          }
        });
  }

  private static PreparedStatement bound(PreparedStatement statement, List<Value> parameters)
      throws SQLException {
    for (int i = 0; i < parameters.size(); i++) {
      Value value = parameters.get(i);
      statement.setObject(
          i + 1,
          value == Value.Null.NULL
              ? null
              : SqlValueConverter.parameter(value, new Column("", new ColumnType.Untyped())));
    }
    return statement;
  }

  public static GatewayStatementResult.ResultRows tableOf(ResultSet rows) throws SQLException {
    List<GatewayResultColumn> columns = GatewayResultColumn.of(rows.getMetaData());
    return new GatewayStatementResult.ResultRows(
        columns, stream(rows, row -> cellsOf(row, columns)));
  }

  private static List<@Nullable Object> cellsOf(ResultSet row, List<GatewayResultColumn> columns)
      throws SQLException {
    List<@Nullable Object> cells = new ArrayList<>(columns.size());
    for (GatewayResultColumn column : columns) {
      cells.add(column.read(row, cells.size() + 1));
    }
    return cells;
  }

  private static long weightOf(List<@Nullable Object> cells) {
    return cells.stream()
        .mapToLong(
            cell ->
                40
                    + (cell instanceof byte[] bytes
                        ? bytes.length
                        : cell instanceof String text ? 2L * text.length() : 0))
        .sum();
  }

  /** Runs a query and streams its rows. The caller must close the stream. */
  <T> Stream<T> query(
      String sql,
      List<Value> parameters,
      SqlConnection.RowReader<T> reader,
      ToLongFunction<T> sizeOf) {
    return send(
        open -> {
          PreparedStatement statement = open.prepareStatement(sql);
          statement.setFetchSize(ROWS_AT_A_TIME);
          return receive(statement, bound(statement, parameters).executeQuery(), reader, sizeOf);
        });
  }

  private static <T> Stream<T> stream(ResultSet rows, SqlConnection.RowReader<T> reader) {
    return Stream.generate(
            () -> {
              try {
                return rows.next() ? Optional.of(reader.read(rows)) : Optional.<T>empty();
              } catch (SQLException e) {
                throw GatewayStatementException.of(e);
              }
            })
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow);
  }

  static void closeQuietly(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception alreadyBroken) {
      // Nothing is left to release.
    }
  }

  @Override
  public void close() {
    closeQuietly(connection);
  }
}
