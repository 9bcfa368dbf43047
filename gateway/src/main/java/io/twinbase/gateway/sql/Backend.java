package io.twinbase.gateway.sql;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.value.Scalar;
import io.twinbase.jdbc.Dialect;
import io.twinbase.jdbc.Frontable;
import io.twinbase.jdbc.Rows;
import io.twinbase.jdbc.Sql;
import io.twinbase.jdbc.SqlValues;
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

/** One application's own connection to the SQL store. */
public final class Backend implements AutoCloseable {
  private static final int ROWS_AT_A_TIME = 1000;

  private final Frontable store;
  private final Connection connection;
  private @Nullable Settings settings;
  private @Nullable Unread<?> unread;

  /** Those of a session that bear on what a statement means. */
  public record Settings(String zone, String collation, String mode, boolean usualNumbers) {}

  /** Work with the driver. */
  public interface Work<T> {
    T apply(Connection connection) throws SQLException;
  }

  public Backend(Frontable store) {
    this.store = store;
    connection = store.connectAsApplication();
  }

  public <T> T use(Work<T> work) {
    try {
      return work.apply(connection);
    } catch (SQLException e) {
      throw SqlFault.of(e);
    }
  }

  /** Like {@link #use}, for work that sends something. */
  public <T> T send(Work<T> work) {
    Optional.ofNullable(unread).ifPresent(Unread::takeIn);
    unread = null;
    return use(work);
  }

  private <T> Stream<T> receive(
      Statement statement, ResultSet rows, Sql.RowReader<T> reader, ToLongFunction<T> scale) {
    Unread<T> result = new Unread<>(statement, rows, reader, scale);
    unread = result;
    return result.stream();
  }

  public Dialect dialect() {
    return store.dialect();
  }

  Rows rows() {
    return send(open -> new Rows(new Sql(open, dialect()), dialect()));
  }

  public boolean isInTransaction() {
    return store.isInTransaction(connection);
  }

  /** Whether a statement now is a transaction of its own. */
  public boolean commitsEach() {
    return !isInTransaction() && use(Connection::getAutoCommit);
  }

  public Settings settings() {
    if (settings == null) {
      settings =
          first(
              "SELECT @@time_zone, @@collation_connection, @@sql_mode, LENGTH(@@sql_select_limit) >"
                  + " 18 AND @@div_precision_increment = 4",
              row ->
                  new Settings(
                      row.getString(1), row.getString(2), row.getString(3), row.getBoolean(4)));
    }
    return settings;
  }

  public void forgetSettings() {
    settings = null;
  }

  <T> T first(String query, Sql.RowReader<T> reader) {
    return send(
        open -> {
          try (Statement statement = open.createStatement();
              ResultSet rows = statement.executeQuery(query)) {
            rows.next();
            return reader.read(rows);
          }
        });
  }

  public Scalar evaluate(String expression) {
    return first(
        "SELECT " + expression,
        row -> {
          Heading heading = Heading.of(row.getMetaData()).get(0);
          Object value = heading.read(row, 1);
          return value == null
              ? Scalar.NULL
              : value instanceof byte[] bytes
                  ? new Scalar.Octets(new Value.Bytes(bytes))
                  : value instanceof Double real
                      ? new Scalar.Approximate(real)
                      : value instanceof Number
                          ? new Scalar.Exact(new BigDecimal(value.toString()))
                          : heading.description().columnClassName.matches(".*(Date|Timestamp)")
                              ? Scalar.Moment.parse(value.toString()).orElseThrow()
                              : new Scalar.Text(value.toString(), null);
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

  /** Sends a statement as it is. Of several results, it gives the first. */
  public Outcome execute(String sql, List<Value> parameters) {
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
              List<Heading> headings = Heading.of(rows.getMetaData());
              return new Outcome.Table(
                  headings,
                  receive(statement, rows, row -> cellsOf(row, headings), Backend::weightOf));
            }
            try (statement) {
              return new Outcome.Count(
                  statement.getLargeUpdateCount(),
                  stream(statement.getGeneratedKeys(), key -> key.getBigDecimal(1)).toList());
            }
          } catch (SQLException | RuntimeException e) {
            quietly(statement);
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
              : SqlValues.parameter(value, new Column("", new ColumnType.Untyped())));
    }
    return statement;
  }

  public static Outcome.Table tableOf(ResultSet rows) throws SQLException {
    List<Heading> headings = Heading.of(rows.getMetaData());
    return new Outcome.Table(headings, stream(rows, row -> cellsOf(row, headings)));
  }

  private static List<@Nullable Object> cellsOf(ResultSet row, List<Heading> headings)
      throws SQLException {
    List<@Nullable Object> cells = new ArrayList<>(headings.size());
    for (Heading heading : headings) {
      cells.add(heading.read(row, cells.size() + 1));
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

  /** It must be closed. */
  <T> Stream<T> query(
      String sql, List<Value> parameters, Sql.RowReader<T> reader, ToLongFunction<T> scale) {
    return send(
        open -> {
          PreparedStatement statement = open.prepareStatement(sql);
          statement.setFetchSize(ROWS_AT_A_TIME);
          return receive(statement, bound(statement, parameters).executeQuery(), reader, scale);
        });
  }

  private static <T> Stream<T> stream(ResultSet rows, Sql.RowReader<T> reader) {
    return Stream.generate(
            () -> {
              try {
                return rows.next() ? Optional.of(reader.read(rows)) : Optional.<T>empty();
              } catch (SQLException e) {
                throw SqlFault.of(e);
              }
            })
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow);
  }

  static void quietly(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Exception alreadyBroken) {
      // Nothing is left to release.
    }
  }

  @Override
  public void close() {
    quietly(connection);
  }
}
