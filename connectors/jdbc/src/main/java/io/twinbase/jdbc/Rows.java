package io.twinbase.jdbc;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The statements that read and write rows. Names are quoted, and values are always parameters. */
final class Rows {
  // Far below every store's limits on parameters and on the depth of an expression.
  private static final int KEYS_PER_STATEMENT = 500;
  private static final int VALUES_PER_INSERT = 10_000;

  private final Sql sql;
  private final Dialect dialect;

  Rows(Sql sql, Dialect dialect) {
    this.sql = sql;
    this.dialect = dialect;
  }

  List<Row> select(Table table, List<String> by, Collection<Key> values, boolean lock) {
    String selectFrom = selectFrom(table, table.columns());
    List<Row> rows = new ArrayList<>();
    for (List<Key> chunk : chunks(List.copyOf(values), KEYS_PER_STATEMENT)) {
      String where = anyOf(by, chunk.size());
      String statement =
          lock
              ? dialect.locking(selectFrom, where, table.isKey(by))
              : selectFrom + " WHERE " + where;
      rows.addAll(
          sql.query(
              statement, parameters(table, by, chunk), result -> read(result, table.columns())));
    }
    return rows;
  }

  /**
   * Pages by the store's own order, whatever its collation. Rows with NULL in their key have no
   * record.
   */
  List<Key> keysAfter(Table table, @Nullable Key after, int limit) {
    List<Column> key = table.dataset().key();
    List<String> sorted = key.stream().map(dialect::sorting).toList();
    List<String> conditions =
        new ArrayList<>(
            table.key().stream().map(column -> dialect.quote(column) + " IS NOT NULL").toList());
    List<Object> parameters = new ArrayList<>();
    if (after != null) {
      // The first bound is implied, and lets a planner seek in the index.
      conditions.add(sorted.get(0) + " >= ?");
      parameters.add(parameter(after.parts().get(0), key.get(0)));
      StringJoiner greater = new StringJoiner(" OR ", "(", ")");
      for (int last = 0; last < key.size(); last++) {
        StringJoiner branch = new StringJoiner(" AND ", "(", ")");
        for (int i = 0; i <= last; i++) {
          branch.add(sorted.get(i) + (i == last ? " > ?" : " = ?"));
          parameters.add(parameter(after.parts().get(i), key.get(i)));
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
            + String.join(", ", sorted)
            + " LIMIT "
            + limit;
    return sql.query(statement, parameters, result -> read(result, key).key(table.key()));
  }

  void insert(Table table, List<Row> rows) {
    for (List<Row> run : runsOfSameColumns(rows)) {
      List<String> columns = List.copyOf(run.get(0).values().keySet());
      String head =
          "INSERT INTO "
              + dialect.quote(table.name())
              + " ("
              + dialect.quoted(columns)
              + ") VALUES ";
      for (List<Row> chunk : chunks(run, Math.max(1, VALUES_PER_INSERT / columns.size()))) {
        String tuples =
            repeated("(" + repeated("?", ", ", columns.size()) + ")", ", ", chunk.size());
        sql.update(
            head + tuples,
            parameters(table, columns, chunk.stream().map(row -> row.key(columns)).toList()));
      }
    }
  }

  void update(Table table, List<Row> rows) {
    for (List<Row> run : runsOfSameColumns(rows)) {
      List<String> set =
          run.get(0).values().keySet().stream()
              .filter(column -> !table.key().contains(column))
              .toList();
      List<String> bound = Stream.concat(set.stream(), table.key().stream()).toList();
      sql.updateEach(
          "UPDATE "
              + dialect.quote(table.name())
              + " SET "
              + equalities(set, ", ")
              + " WHERE "
              + equalities(table.key(), " AND "),
          run.stream().map(row -> parameters(table, bound, List.of(row.key(bound)))).toList());
    }
  }

  void delete(Table table, List<Key> keys) {
    if (keys.isEmpty()) {
      return;
    }
    // One by one, since a list of keys may be planned as a scan, which waits for others' locks.
    sql.updateEach(
        "DELETE FROM " + dialect.quote(table.name()) + " WHERE " + equalities(table.key(), " AND "),
        keys.stream().map(key -> parameters(table, table.key(), List.of(key))).toList());
  }

  private String selectFrom(Table table, List<Column> columns) {
    return columns.stream().map(dialect::selecting).collect(joining(", ", "SELECT ", " FROM "))
        + dialect.quote(table.name());
  }

  private Row read(ResultSet result, List<Column> columns) throws SQLException {
    Map<String, Value> values = new LinkedHashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      values.put(columns.get(i).name(), dialect.read(result, i + 1, columns.get(i)));
    }
    return new Row(values);
  }

  private String anyOf(List<String> columns, int count) {
    return columns.size() == 1
        ? dialect.quote(columns.get(0)) + " IN (" + repeated("?", ", ", count) + ")"
        : repeated("(" + equalities(columns, " AND ") + ")", " OR ", count);
  }

  private String equalities(List<String> columns, String separator) {
    return columns.stream()
        .map(column -> dialect.quote(column) + " = ?")
        .collect(joining(separator));
  }

  private List<Object> parameters(Table table, List<String> names, List<Key> tuples) {
    List<Column> columns = names.stream().map(table::column).toList();
    List<Object> parameters = new ArrayList<>();
    for (Key tuple : tuples) {
      for (int i = 0; i < columns.size(); i++) {
        parameters.add(parameter(tuple.parts().get(i), columns.get(i)));
      }
    }
    return parameters;
  }

  private Object parameter(Value value, Column column) {
    return value == NULL ? value : dialect.parameter(column.type().adopt(value), column);
  }

  private static String repeated(String part, String separator, int count) {
    return String.join(separator, Collections.nCopies(count, part));
  }

  /** Splits without reordering, since a row may point at an earlier one. */
  private static List<List<Row>> runsOfSameColumns(List<Row> rows) {
    List<List<Row>> runs = new ArrayList<>();
    int start = 0;
    for (int i = 1; i <= rows.size(); i++) {
      if (i == rows.size()
          || !rows.get(i).values().keySet().equals(rows.get(start).values().keySet())) {
        runs.add(rows.subList(start, i));
        start = i;
      }
    }
    return runs;
  }

  private static <T> List<List<T>> chunks(List<T> items, int size) {
    return IntStream.iterate(0, start -> start < items.size(), start -> start + size)
        .mapToObj(start -> items.subList(start, Math.min(items.size(), start + size)))
        .toList();
  }
}
