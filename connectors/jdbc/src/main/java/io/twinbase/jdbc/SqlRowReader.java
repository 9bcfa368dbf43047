package io.twinbase.jdbc;

import static io.twinbase.jdbc.ParameterizedSql.repeated;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.StoreRefusedException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Builds and runs the statements that read rows. Names are quoted, and values are always
 * parameters.
 */
public final class SqlRowReader {
  private static final int SHORT_VALUE = 1000;

  private final SqlConnection sql;
  private final SqlStoreDialect dialect;
  private final JdbcParameterConverter asParameters;
  private final SqlStatementSizer sizer;

  public SqlRowReader(SqlConnection sql, SqlStoreDialect dialect) {
    this.sql = sql;
    this.dialect = dialect;
    asParameters = new JdbcParameterConverter(dialect);
    sizer = new SqlStatementSizer(dialect);
  }

  public List<Row> select(Table table, List<String> by, Collection<Key> values) {
    new NullKeyRowReporter(sql, dialect).refuseIfAmong(table, values);
    DenseKeyRange range = DenseKeyRange.of(table, by, values).orElse(null);
    if (range == null) {
      return select(
          table, among(table, by, values), (selectFrom, where) -> selectFrom + " WHERE " + where);
    }
    List<Row> rows =
        select(
            table,
            List.of(within(table, by, range)),
            (selectFrom, where) -> selectFrom + " WHERE " + where);
    rows.removeIf(row -> !range.contains(row.get(by.get(0))));
    return rows;
  }

  public List<Row> all(Table table) {
    return select(
        table, List.of(new ParameterizedSql("", List.of())), (selectFrom, where) -> selectFrom);
  }

  /**
   * Selects and locks rows. A range would also lock unwanted rows, so a range is used only to find
   * which rows exist. A missing row cannot be locked anyway.
   */
  List<Row> lock(Table table, List<String> by, Collection<Key> values) {
    Collection<Key> present =
        DenseKeyRange.of(table, by, values).isEmpty()
            ? values
            : select(table.withOnlyColumns(by), by, values).stream()
                .map(row -> row.key(by))
                .distinct()
                .toList();
    return select(
        table,
        among(table, by, present),
        (selectFrom, where) ->
            dialect.selectForUpdate(selectFrom, where, table.isKey(by) && table.hasPrimaryKey()));
  }

  Set<Key> lockedByOthers(Table table, Collection<Key> keys) {
    BinaryOperator<String> skipping =
        dialect.skippingLocked(sql, table.hasPrimaryKey()).orElse(null);
    if (skipping == null) {
      return Set.of();
    }
    Set<Key> skipped = new HashSet<>(keys);
    select(table.withOnlyColumns(List.of()), among(table, table.key(), keys), skipping)
        .forEach(row -> skipped.remove(row.key(table.key())));
    return skipped;
  }

  void awaitLock(Table table, Key key) {
    dialect
        .awaitingLocks(table.hasPrimaryKey())
        .ifPresent(
            waiting ->
                select(
                    table.withOnlyColumns(List.of()),
                    among(table, table.key(), List.of(key)),
                    waiting));
  }

  private List<Row> select(
      Table table, List<ParameterizedSql> conditions, BinaryOperator<String> statement) {
    String selectFrom = selectFrom(table, table.columns());
    RowColumnNames header = RowColumnNames.of(table.columnNames());
    List<Row> rows = new ArrayList<>();
    for (ParameterizedSql where : conditions) {
      rows.addAll(
          sql.query(
              statement.apply(selectFrom, where.text()),
              where.parameters(),
              result -> read(result, table.columns(), header, dialect)));
    }
    return rows;
  }

  private ParameterizedSql within(Table table, List<String> by, DenseKeyRange range) {
    return new ParameterizedSql(
        dialect.quote(by.get(0)) + " BETWEEN ? AND ?",
        asParameters.ofKeys(table, by, List.of(Key.of(range.min()), Key.of(range.max()))));
  }

  private List<ParameterizedSql> among(Table table, List<String> by, Collection<Key> values) {
    return SqlStatementSizer.chunks(
            comparable(table, by, values), sizer.keysPerStatement(table, by))
        .stream()
        .map(
            chunk -> {
              List<Object> parameters = asParameters.ofKeys(table, by, chunk);
              return by.size() == 1
                  ? dialect.among(table.column(by.get(0)), parameters)
                  : new ParameterizedSql(
                      repeated("(" + dialect.equalities(table, by) + ")", " OR ", chunk.size()),
                      parameters);
            })
        .map(InvalidKeyBytesSqlExpression::expand)
        .toList();
  }

  Set<Key> matching(Table table, Collection<Key> keys, String condition) {
    List<Column> key = table.dataset().key();
    Set<Key> found = new HashSet<>();
    for (ParameterizedSql where : among(table, table.key(), keys)) {
      found.addAll(
          sql.query(
              selectFrom(table, key)
                  + " WHERE ("
                  + where.text()
                  + ") AND "
                  + dialect.condition(condition),
              where.parameters(),
              result ->
                  read(result, key, RowColumnNames.of(table.key()), dialect).key(table.key())));
    }
    return found;
  }

  void measureSize(Table table, List<String> by, Collection<Key> values, ReadSizeLimiter limiter) {
    List<String> sizes =
        table.columns().stream()
            .filter(column -> !table.key().contains(column.name()) && canBeLarge(column.type()))
            .map(column -> "coalesce(sum(" + dialect.size(column) + "), 0)")
            .toList();
    if (sizes.isEmpty() && table.isUnique(by)) {
      limiter.add(values.size(), 0);
      return;
    }
    String selectFrom =
        "SELECT count(*), "
            + (sizes.isEmpty() ? "0" : String.join(" + ", sizes))
            + " FROM "
            + dialect.table(table.name());
    for (ParameterizedSql where :
        DenseKeyRange.of(table, by, values)
            .map(range -> List.of(within(table, by, range)))
            .orElseGet(() -> among(table, by, values))) {
      sql.query(
              selectFrom + " WHERE " + where.text(),
              where.parameters(),
              sums -> Map.entry(sums.getLong(1), sums.getLong(2)))
          .forEach(sums -> limiter.add(sums.getKey(), sums.getValue()));
    }
  }

  private static boolean canBeLarge(ColumnType type) {
    if (type instanceof ColumnType.Characters text) {
      return text.length() > SHORT_VALUE;
    } else if (type instanceof ColumnType.Binary binary) {
      return binary.length() > SHORT_VALUE;
    }
    return type instanceof ColumnType.JsonTree
        || type instanceof ColumnType.ArrayOf
        || type instanceof ColumnType.Geometry
        || type instanceof ColumnType.Untyped;
  }

  private List<Key> comparable(Table table, List<String> by, Collection<Key> values) {
    List<Key> comparable = new ArrayList<>(values);
    for (int i = 0; i < by.size(); i++) {
      int part = i;
      Column column = table.column(by.get(i));
      comparable.removeIf(value -> !dialect.isComparable(value.parts().get(part), column));
    }
    return comparable;
  }

  /** Returns the next page of keys in the store's own order, whatever its collation. */
  List<Key> keysAfter(Table table, @Nullable Key after, int limit) {
    return new NullKeyRowReporter(sql, dialect)
        .page(table, after, limit, () -> realKeysAfter(table, after, limit));
  }

  private List<Key> realKeysAfter(Table table, @Nullable Key after, int limit) {
    List<Column> key = table.dataset().key();
    List<String> sorted = key.stream().map(dialect::sortExpression).toList();
    List<String> conditions =
        new ArrayList<>(
            table.key().stream().map(column -> dialect.quote(column) + " IS NOT NULL").toList());
    List<Object> parameters = new ArrayList<>();
    if (after != null) {
      // The conditions below imply this bound, but stating it lets the planner seek in the index.
      conditions.add(sorted.get(0) + " >= " + dialect.comparand(key.get(0)));
      parameters.add(asParameters.of(after.parts().get(0), key.get(0)));
      StringJoiner greater = new StringJoiner(" OR ", "(", ")");
      for (int last = 0; last < key.size(); last++) {
        StringJoiner branch = new StringJoiner(" AND ", "(", ")");
        for (int i = 0; i <= last; i++) {
          branch.add(sorted.get(i) + (i == last ? " > " : " = ") + dialect.comparand(key.get(i)));
          parameters.add(asParameters.of(after.parts().get(i), key.get(i)));
        }
        greater.add(branch.toString());
      }
      conditions.add(greater.toString());
    }
    String statement =
        selectFrom(table, key)
            + " WHERE "
            + String.join(" AND ", conditions)
            + " ORDER BY "
            + String.join(", ", sorted);
    ParameterizedSql page =
        InvalidKeyBytesSqlExpression.expand(
            new ParameterizedSql(dialect.first(limit, statement), parameters));
    return sql.query(page.text(), page.parameters(), result -> key(result, key, dialect));
  }

  /** Reads the key in a result's first columns. */
  public static Key key(ResultSet result, List<Column> key, SqlStoreDialect dialect)
      throws SQLException {
    List<Value> parts = new ArrayList<>();
    for (Column column : key) {
      parts.add(dialect.readKey(result, parts.size() + 1, column));
    }
    return new Key(parts);
  }

  private String selectFrom(Table table, List<Column> columns) {
    return columns.stream()
            .map(dialect::selectExpression)
            .collect(joining(", ", "SELECT ", " FROM "))
        + dialect.table(table.name());
  }

  static Row read(
      ResultSet result, List<Column> columns, RowColumnNames header, SqlStoreDialect dialect)
      throws SQLException {
    Value[] values = new Value[columns.size()];
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = dialect.read(result, i + 1, columns.get(i));
      } catch (ValueMismatchException e) {
        throw new StoreRefusedException(e.in(columns.get(i).name()));
      }
    }
    return header.row(values);
  }
}
