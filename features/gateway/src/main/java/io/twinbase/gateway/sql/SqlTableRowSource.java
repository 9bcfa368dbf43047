package io.twinbase.gateway.sql;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.query.QueryRowSource;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlCollation;
import io.twinbase.jdbc.ParameterizedSql;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.spi.GatewayDocumentQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Reads a table that is still served from SQL, for a query that also uses a switched table. The
 * read runs in the application's own transaction.
 */
public record SqlTableRowSource(GatewayTableDefinition table, SqlBackendConnection backend)
    implements QueryRowSource {
  private static final int MOST_VALUES = 10_000;

  @Override
  public List<String> columns() {
    return table.table().columnNames();
  }

  @Override
  public Stream<MySqlCollation> collations(Predicate<String> wanted) {
    return table.collationsOf(wanted);
  }

  /** Counts foreign keys as indexed, because InnoDB indexes every one. */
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
  public Stream<SourceRow> read(List<ColumnBound> bounds, Predicate<String> wanted) {
    SqlStoreDialect dialect = backend.dialect();
    List<Column> columns = table.table().columns();
    columns.stream()
        .filter(column -> wanted.test(column.name()))
        .flatMap(column -> GatewayTableDefinition.whyUnsupported(column).stream())
        .findFirst()
        .ifPresent(
            why -> {
              throw GatewayStatementException.unsupported(
                  "a join with " + table.name() + ", whose " + why + ",");
            });
    List<GatewayDocumentQuery.Condition> conditions =
        bounds.stream()
            .flatMap(bound -> table.conditionOf(bound).stream())
            .filter(condition -> condition.values().size() <= MOST_VALUES)
            .toList();
    String select =
        columns.stream()
                .map(
                    column ->
                        wanted.test(column.name()) ? dialect.selectExpression(column) : "NULL")
                .collect(joining(", ", "SELECT ", " FROM "))
            + dialect.quote(table.name())
            + " WHERE TRUE"
            + conditions.stream().map(this::sqlOf).collect(joining());
    return backend.query(
        select,
        conditions.stream().flatMap(this::parametersOf).toList(),
        row -> {
          List<GatewayExpressionOperand> values = new ArrayList<>();
          long weight = 0;
          for (Column column : columns) {
            // JSON is read as text, so that it keeps its formatting.
            Column read =
                column.type() instanceof ColumnType.JsonTree
                    ? column.mirrored(
                        column.name(), new ColumnType.Characters(ColumnType.UNLIMITED))
                    : column;
            Value value = dialect.read(row, values.size() + 1, read);
            weight += value == Value.Null.NULL ? 0 : Values.estimatedBytes(value);
            values.add(table.scalarOf(read, value));
          }
          return new SourceRow(values, null, weight);
        },
        SourceRow::weight);
  }

  private Stream<Value> parametersOf(GatewayDocumentQuery.Condition condition) {
    ColumnType type = table.table().column(condition.name()).type();
    return condition.values().stream().map(value -> LocalTimeConverter.toLocal(type, value));
  }

  private String sqlOf(GatewayDocumentQuery.Condition condition) {
    return condition.values().isEmpty()
        ? " AND FALSE"
        : " AND "
            + backend.dialect().quote(condition.name())
            + switch (condition.relation()) {
              case AT_LEAST -> " >= ?";
              case AT_MOST -> " <= ?";
              default ->
                  " IN (" + ParameterizedSql.repeated("?", ", ", condition.values().size()) + ")";
            };
  }
}
