package io.twinbase.gateway.sql;

import static java.util.stream.Collectors.joining;

import io.twinbase.config.Bound;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.LocalTimes;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.driver.Line;
import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.query.Source;
import io.twinbase.gateway.value.Collation;
import io.twinbase.gateway.value.Scalar;
import io.twinbase.jdbc.Clause;
import io.twinbase.jdbc.Dialect;
import io.twinbase.spi.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A table that is still in SQL, read in the application's own transaction for a query that also
 * uses a switched one.
 */
public record SqlSource(SqlTable table, Backend backend) implements Source {
  private static final int MOST_VALUES = 10_000;

  @Override
  public List<String> columns() {
    return table.table().columnNames();
  }

  @Override
  public Stream<Collation> collations(Predicate<String> wanted) {
    return table.collationsOf(wanted);
  }

  /** InnoDB indexes every foreign key. */
  @Override
  public boolean isIndexed(int column) {
    return Stream.of(
            Stream.of(table.table().key()),
            table.table().unique().stream(),
            table.table().foreignKeys().stream().map(ForeignKey::columns))
        .flatMap(indexes -> indexes)
        .anyMatch(index -> index.indexOf(columns().get(column)) == 0);
  }

  @Override
  public Stream<Line> read(List<Bound> bounds, Predicate<String> wanted) {
    Dialect dialect = backend.dialect();
    List<Column> columns = table.table().columns();
    columns.stream()
        .filter(column -> wanted.test(column.name()))
        .flatMap(column -> SqlTable.whyStrange(column).stream())
        .findFirst()
        .ifPresent(
            why -> {
              throw SqlFault.unsupported("a join with " + table.name() + ", whose " + why + ",");
            });
    List<Query.Condition> conditions =
        bounds.stream()
            .flatMap(bound -> table.conditionOf(bound).stream())
            .filter(condition -> condition.values().size() <= MOST_VALUES)
            .toList();
    String select =
        columns.stream()
                .map(column -> wanted.test(column.name()) ? dialect.selecting(column) : "NULL")
                .collect(joining(", ", "SELECT ", " FROM "))
            + dialect.quote(table.name())
            + " WHERE TRUE"
            + conditions.stream().map(this::sqlOf).collect(joining());
    return backend.query(
        select,
        conditions.stream().flatMap(this::parametersOf).toList(),
        row -> {
          List<Scalar> values = new ArrayList<>();
          long weight = 0;
          for (Column column : columns) {
            // JSON stays the text that it is.
            Column read =
                column.type() instanceof ColumnType.JsonTree
                    ? column.mirrored(
                        column.name(), new ColumnType.Characters(ColumnType.UNLIMITED))
                    : column;
            Value value = dialect.read(row, values.size() + 1, read);
            weight += value == Value.Null.NULL ? 0 : Values.weight(value);
            values.add(table.scalarOf(read, value));
          }
          return new Line(values, null, weight);
        },
        Line::weight);
  }

  private Stream<Value> parametersOf(Query.Condition condition) {
    ColumnType type = table.table().column(condition.name()).type();
    return condition.values().stream().map(value -> LocalTimes.toLocal(type, value));
  }

  private String sqlOf(Query.Condition condition) {
    return condition.values().isEmpty()
        ? " AND FALSE"
        : " AND "
            + backend.dialect().quote(condition.name())
            + switch (condition.relation()) {
              case AT_LEAST -> " >= ?";
              case AT_MOST -> " <= ?";
              default -> " IN (" + Clause.repeated("?", ", ", condition.values().size()) + ")";
            };
  }
}
