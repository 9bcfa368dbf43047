package io.twinbase.jdbc;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.PollingColumnReader;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads change stamps for capture by polling, on a dedicated connection. A stamp is the timestamp
 * or counter that each insert and update sets in a row's polled column.
 */
public class SqlPollingColumnReader implements PollingColumnReader {
  protected final SqlConnection sql;
  protected final SqlStoreDialect dialect;
  private final Function<SqlConnection, Instant> clock;
  private final Map<String, Column> columns;
  private final Map<String, DaylightSavingPollingGuard> daylightSavingGuards = new HashMap<>();

  /** Creates a reader. {@code columns} holds the polled column of each table that has one. */
  public SqlPollingColumnReader(
      SqlConnection sql,
      SqlStoreDialect dialect,
      Function<SqlConnection, Instant> clock,
      Map<String, Column> columns) {
    this.sql = sql;
    this.dialect = dialect;
    this.clock = clock;
    this.columns = columns;
  }

  protected final Column column(Dataset table) {
    return requireNonNull(columns.get(table.name()));
  }

  @Override
  public final boolean isStamped(Dataset table) {
    return columns.containsKey(table.name());
  }

  /** Selects from the rows whose stamps lie between two bounds. */
  protected final <T> List<T> select(
      Dataset table, String what, Value floor, Value ceiling, SqlConnection.RowReader<T> reader) {
    ParameterizedSql select = between(table, what, "", floor, ceiling);
    return sql.query(select.text(), select.parameters(), reader);
  }

  /**
   * Builds a select of the rows whose stamps lie between two bounds. The {@code hints} go after the
   * table's name.
   */
  protected final ParameterizedSql between(
      Dataset table, String what, String hints, Value floor, Value ceiling) {
    String stamp = dialect.quote(column(table).name());
    String bound = dialect.comparand(column(table));
    return new ParameterizedSql(
        "SELECT "
            + what
            + " FROM "
            + dialect.table(table.name())
            + hints
            + " WHERE "
            + stamp
            + " IS NOT NULL"
            + (floor == NULL ? "" : " AND " + stamp + " > " + bound)
            + (ceiling == NULL ? "" : " AND " + stamp + " <= " + bound),
        Stream.of(floor, ceiling)
            .filter(value -> value != NULL)
            .map(
                value ->
                    LocalTimeConverter.toLocal(
                        column(table).type(), column(table).type().fitOrKeep(value)))
            .map(value -> dialect.parameter(value, column(table)))
            .toList());
  }

  @Override
  public final Map<Key, Value> above(Dataset table, Value floor, int limit) {
    Map<Key, Value> stamps = new LinkedHashMap<>();
    ParameterizedSql select =
        between(
            table,
            Stream.concat(table.key().stream(), Stream.of(column(table)))
                .map(dialect::selectExpression)
                .collect(joining(", ")),
            "",
            lowered(table, floor),
            NULL);
    sql.query(
            dialect.first(limit, select.text()),
            select.parameters(),
            row ->
                Map.entry(
                    SqlRowReader.key(row, table.key(), dialect),
                    dialect.readKey(row, table.key().size() + 1, column(table))))
        .forEach(found -> stamps.put(found.getKey(), found.getValue()));
    stamps.keySet().removeIf(Key::hasNull);
    return stamps;
  }

  private Value lowered(Dataset table, Value floor) {
    return daylightSavingGuards
        .computeIfAbsent(
            table.name(), name -> new DaylightSavingPollingGuard(column(table), this::now))
        .lower(floor);
  }

  @Override
  public final long countAbove(Dataset table, Value floor) {
    return select(table, "count(*)", lowered(table, floor), NULL, row -> row.getLong(1)).get(0);
  }

  @Override
  public final Value highest(Dataset table, Value ceiling) {
    Column column = column(table);
    ParameterizedSql select = between(table, dialect.selectExpression(column), "", NULL, ceiling);
    return sql
        .query(
            dialect.first(1, select.text() + " ORDER BY " + dialect.quote(column.name()) + " DESC"),
            select.parameters(),
            row -> dialect.readKey(row, 1, column))
        .stream()
        .findFirst()
        .orElse(NULL);
  }

  @Override
  public final Instant now() {
    return clock.apply(sql);
  }

  @Override
  public final void close() {
    sql.close();
  }
}
