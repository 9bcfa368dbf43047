package io.twinbase.jdbc;

import static io.twinbase.jdbc.ParameterizedSql.repeated;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.RowColumnNames;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds and runs the statements that write rows. Names are quoted, and values are always
 * parameters.
 */
public final class SqlRowWriter {
  private final SqlConnection sql;
  private final SqlStoreDialect dialect;
  private final JdbcParameterConverter asParameters;
  private final SqlStatementSizer sizer;

  public SqlRowWriter(SqlConnection sql, SqlStoreDialect dialect) {
    this.sql = sql;
    this.dialect = dialect;
    asParameters = new JdbcParameterConverter(dialect);
    sizer = new SqlStatementSizer(dialect);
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
    int most = sizer.fitting(dialect.rowsPerInsert(), columns.size());
    Optional<ParameterizedSql> query =
        rows.size() == 1
            ? Optional.empty()
            : dialect.selectGivenRows(columns.stream().map(table::column).toList(), cells);
    if (query.isPresent()) {
      sql.update(insertInto(table, columns) + " " + query.get().text(), query.get().parameters());
    } else if (most == 1 || (rows.size() > 1 && dialect.insertsInBulk(sql))) {
      sql.updateEach(
          insertInto(table, columns) + values(columns.size(), 1),
          SqlStatementSizer.chunks(cells, columns.size()));
    } else {
      for (List<Object> some : SqlStatementSizer.chunks(cells, most * columns.size())) {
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
                    result ->
                        SqlRowReader.read(result, wanted, RowColumnNames.of(made), dialect))));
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
                      result -> SqlRowReader.read(result, wanted, header, dialect))));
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

      int most = sizer.rowsPerUpdate(table, bound);
      for (List<Row> chunk : SqlStatementSizer.chunks(run, most)) {
        List<List<Object>> cells =
            SqlStatementSizer.chunks(asParameters.ofRows(table, bound, chunk), bound.size());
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
        + dialect.equalities(table, table.key());
  }

  void delete(Table table, List<Key> keys) {
    String deleteOne =
        "DELETE FROM "
            + dialect.table(table.name())
            + " WHERE "
            + dialect.equalities(table, table.key());
    for (List<Key> chunk :
        SqlStatementSizer.chunks(keys, sizer.keysPerStatement(table, table.key()))) {
      List<Object> parameters = asParameters.ofKeys(table, table.key(), chunk);
      (chunk.size() > 1 && mayDeleteInAnyOrder(table)
              ? dialect.multiRowDelete(table, parameters)
              : Optional.<ParameterizedSql>empty())
          .ifPresentOrElse(
              all -> sql.update(all.text(), all.parameters()),
              () ->
                  sql.updateEach(
                      deleteOne, SqlStatementSizer.chunks(parameters, table.key().size())));
    }
  }

  /** In a table that refers to itself, a row has to go before the row that it refers to. */
  private static boolean mayDeleteInAnyOrder(Table table) {
    return table.hasPrimaryKey() && table.key().size() == 1 && !table.refersToItself();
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
}
