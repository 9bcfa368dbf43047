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
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds and runs the statements that read and write rows. Names are quoted, and values are always
 * parameters.
 */
public final class SqlRowAccessor {
  // Far below every store's limits on the length of a list and on the depth of an expression.
  private static final int KEYS_PER_STATEMENT = 500;

  private static final int ROWS_PER_UPDATE = 100;
  private static final int SHORT_VALUE = 1000;

  private final SqlConnection sql;
  private final SqlStoreDialect dialect;
  private final JdbcParameterConverter asParameters;

  public SqlRowAccessor(SqlConnection sql, SqlStoreDialect dialect) {
    this.sql = sql;
    this.dialect = dialect;
    asParameters = new JdbcParameterConverter(dialect);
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
              result -> read(result, table.columns(), header)));
    }
    return rows;
  }

  private ParameterizedSql within(Table table, List<String> by, DenseKeyRange range) {
    return new ParameterizedSql(
        dialect.quote(by.get(0)) + " BETWEEN ? AND ?",
        asParameters.ofKeys(table, by, List.of(Key.of(range.min()), Key.of(range.max()))));
  }

  private List<ParameterizedSql> among(Table table, List<String> by, Collection<Key> values) {
    return chunks(comparable(table, by, values), fitting(KEYS_PER_STATEMENT, by.size())).stream()
        .map(
            chunk -> {
              List<Object> parameters = asParameters.ofKeys(table, by, chunk);
              return by.size() == 1
                  ? dialect.among(table.column(by.get(0)), parameters)
                  : new ParameterizedSql(anyOf(table, by, chunk.size()), parameters);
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
              result -> read(result, key, RowColumnNames.of(table.key())).key(table.key())));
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

  public void insert(Table table, List<Row> rows) {
    for (List<Row> run : runsOfSameColumns(rows)) {
      List<String> columns = run.get(0).header().names();
      dialect.inserting(sql, table, columns, () -> insert(table, columns, run));
    }
  }

  private void insert(Table table, List<String> columns, List<Row> rows) {
    if (columns.isEmpty()) {
      sql.updateEach(
          insertParts(table, Row.EMPTY).text(), Collections.nCopies(rows.size(), List.of()));
      return;
    }
    List<Object> cells = asParameters.ofRows(table, columns, rows);
    int most = fitting(dialect.rowsPerInsert(), columns.size());
    Optional<ParameterizedSql> query =
        rows.size() == 1
            ? Optional.empty()
            : dialect.selectGivenRows(columns.stream().map(table::column).toList(), cells);
    if (query.isPresent()) {
      sql.update(insertInto(table, columns) + " " + query.get().text(), query.get().parameters());
    } else if (most == 1 || (rows.size() > 1 && dialect.insertsInBulk(sql))) {
      sql.updateEach(
          insertInto(table, columns) + values(columns.size(), 1), chunks(cells, columns.size()));
    } else {
      for (List<Object> some : chunks(cells, most * columns.size())) {
        sql.update(
            insertInto(table, columns) + values(columns.size(), some.size() / columns.size()),
            some);
      }
    }
  }

  private String insertInto(Table table, List<String> columns) {
    return "INSERT INTO "
        + dialect.table(table.name())
        + " ("
        + dialect.quoted(columns)
        + ")"
        + dialect.insertOptions();
  }

  private static String values(int columns, int rows) {
    return " VALUES " + repeated("(" + repeated("?", ", ", columns) + ")", ", ", rows);
  }

  private InsertStatementParts insertParts(Table table, Row row) {
    List<String> columns = row.header().names();
    return columns.isEmpty()
        ? new InsertStatementParts(
            "INSERT INTO " + dialect.table(table.name()), dialect.noValues(table), List.of())
        : new InsertStatementParts(
            insertInto(table, columns),
            values(columns.size(), 1),
            asParameters.ofRows(table, columns, List.of(row)));
  }

  Row insertReturning(Table table, Row row, List<String> made) {
    List<String> given = row.header().names();
    List<Column> wanted = made.stream().map(table::column).toList();
    List<Row> rows = new ArrayList<>();
    dialect.inserting(
        sql,
        table,
        given,
        () ->
            rows.addAll(
                dialect.insertReturning(
                    sql,
                    insertParts(table, row),
                    wanted,
                    result -> read(result, wanted, RowColumnNames.of(made)))));
    return rows.stream()
        .filter(returned -> !returned.key(made).hasNull())
        .findFirst()
        .orElseThrow(() -> noKeyGenerated(table));
  }

  /**
   * Sends the inserts as a JDBC batch, because one statement would return its keys in any order.
   */
  List<Row> insertAllReturning(Table table, List<Row> rows, List<String> made) {
    List<Column> wanted = made.stream().map(table::column).toList();
    RowColumnNames header = RowColumnNames.of(made);
    List<Row> returned = new ArrayList<>();
    for (List<Row> run : runsOfSameColumns(rows)) {
      List<String> given = run.get(0).header().names();
      dialect.inserting(
          sql,
          table,
          given,
          () ->
              returned.addAll(
                  sql.insertEachReturning(
                      insertParts(table, run.get(0)).text(),
                      run.stream()
                          .map(row -> asParameters.ofRows(table, given, List.of(row)))
                          .toList(),
                      made,
                      result -> read(result, wanted, header))));
    }
    if (returned.size() != rows.size()
        || returned.stream().anyMatch(row -> row.key(made).hasNull())) {
      throw noKeyGenerated(table);
    }
    return returned;
  }

  private static StoreRefusedException noKeyGenerated(Table table) {
    return new StoreRefusedException(
        StoreRefusedException.Kind.MISFIT,
        "a trigger or rule undid the insert into table "
            + table.name()
            + ", or the table did not generate a key");
  }

  void rekey(Table table, Key key, Row changes) {
    List<String> set = changes.header().names();
    sql.update(
        updateOfOne(table, set),
        Stream.concat(
                asParameters.ofRows(table, set, List.of(changes)).stream(),
                asParameters.ofKeys(table, table.key(), List.of(key)).stream())
            .toList());
  }

  void update(Table table, List<Row> rows) {
    // Rows are regrouped only if their keys are distinct, because the later of two changes to one
    // row must win.
    boolean distinct =
        rows.stream().map(row -> row.key(table.key())).distinct().count() == rows.size();
    for (List<Row> run :
        distinct
            ? rows.stream()
                .collect(
                    Collectors.groupingBy(Row::header, LinkedHashMap::new, Collectors.toList()))
                .values()
            : runsOfSameColumns(rows)) {
      List<String> set =
          run.get(0).header().names().stream()
              .filter(column -> !table.key().contains(column))
              .toList();
      List<String> bound = Stream.concat(set.stream(), table.key().stream()).toList();

      for (List<Row> chunk : chunks(run, fitting(ROWS_PER_UPDATE, bound.size()))) {
        List<List<Object>> cells = chunks(asParameters.ofRows(table, bound, chunk), bound.size());
        (distinct && chunk.size() > 1
                ? dialect.multiRowUpdate(table, set, cells)
                : Optional.<ParameterizedSql>empty())
            .ifPresentOrElse(
                all -> sql.update(all.text(), all.parameters()),
                () -> sql.updateEach(updateOfOne(table, set), cells));
      }
    }
  }

  private String updateOfOne(Table table, List<String> set) {
    return "UPDATE "
        + dialect.table(table.name())
        + " SET "
        + set.stream().map(column -> dialect.quote(column) + " = ?").collect(joining(", "))
        + " WHERE "
        + equalities(table, table.key());
  }

  void delete(Table table, List<Key> keys) {
    String deleteOne =
        "DELETE FROM " + dialect.table(table.name()) + " WHERE " + equalities(table, table.key());
    for (List<Key> chunk : chunks(keys, KEYS_PER_STATEMENT)) {
      List<Object> parameters = asParameters.ofKeys(table, table.key(), chunk);
      (chunk.size() > 1 && mayDeleteInAnyOrder(table)
              ? dialect.multiRowDelete(table, parameters)
              : Optional.<ParameterizedSql>empty())
          .ifPresentOrElse(
              all -> sql.update(all.text(), all.parameters()),
              () -> sql.updateEach(deleteOne, chunks(parameters, table.key().size())));
    }
  }

  /** In a table that refers to itself, a row has to go before the row that it refers to. */
  private static boolean mayDeleteInAnyOrder(Table table) {
    return table.hasPrimaryKey() && table.key().size() == 1 && !table.refersToItself();
  }

  private String selectFrom(Table table, List<Column> columns) {
    return columns.stream()
            .map(dialect::selectExpression)
            .collect(joining(", ", "SELECT ", " FROM "))
        + dialect.table(table.name());
  }

  private Row read(ResultSet result, List<Column> columns, RowColumnNames header)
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

  private String anyOf(Table table, List<String> columns, int count) {
    return repeated("(" + equalities(table, columns) + ")", " OR ", count);
  }

  private String equalities(Table table, List<String> columns) {
    return columns.stream()
        .map(column -> dialect.quote(column) + " = " + dialect.comparand(table.column(column)))
        .collect(joining(" AND "));
  }

  /**
   * Returns how many tuples of {@code width} parameters fit in one statement, up to {@code most}.
   */
  private int fitting(int most, int width) {
    return Math.max(1, Math.min(most, dialect.maxParameters() / width));
  }

  /**
   * Splits rows into runs with the same columns. The order is kept, because a row may refer to an
   * earlier row.
   */
  private static List<List<Row>> runsOfSameColumns(List<Row> rows) {
    List<List<Row>> runs = new ArrayList<>();
    int start = 0;
    for (int i = 1; i <= rows.size(); i++) {
      if (i == rows.size() || !rows.get(i).header().hasNamesOf(rows.get(start).header())) {
        runs.add(rows.subList(start, i));
        start = i;
      }
    }
    return runs;
  }

  static <T> List<List<T>> chunks(List<T> items, int size) {
    return IntStream.iterate(0, start -> start < items.size(), start -> start + size)
        .mapToObj(start -> items.subList(start, Math.min(items.size(), start + size)))
        .toList();
  }
}
