package io.twinbase.jdbc;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.List;

/**
 * Converts values to the JDBC objects for their columns. It throws {@link StoreRefusedException}
 * for a value that the column would alter.
 */
public record JdbcParameterConverter(SqlStoreDialect dialect) {
  /** Whether a column could hold a value at all. */
  public static boolean canBind(SqlStoreDialect dialect, Value value, Column column) {
    try {
      Value held = column.type().fit(value);
      if (held != NULL) {
        dialect.parameter(LocalTimeConverter.toLocal(column.type(), held), column);
      }
      return held != NULL;
    } catch (ValueMismatchException e) {
      // A stored value may be outside the range that its type accepts.
      return value instanceof Value.Decimal && column.type() instanceof ColumnType.Whole;
    }
  }

  List<Object> ofRows(Table table, List<String> names, List<Row> rows) {
    List<Column> columns = names.stream().map(table::column).toList();
    List<Object> parameters = new ArrayList<>(rows.size() * columns.size());
    for (Row row : rows) {
      for (Column column : columns) {
        parameters.add(of(row.get(column.name()), column));
      }
    }
    return parameters;
  }

  List<Object> ofKeys(Table table, List<String> names, List<Key> tuples) {
    List<Column> columns = names.stream().map(table::column).toList();
    List<Object> parameters = new ArrayList<>(tuples.size() * columns.size());
    for (Key tuple : tuples) {
      for (int i = 0; i < columns.size(); i++) {
        parameters.add(of(tuple.parts().get(i), columns.get(i)));
      }
    }
    return parameters;
  }

  Object of(Value value, Column column) {
    if (value instanceof Value.Verbatim verbatim) {
      return of(verbatim.held(), column.withType(dialect.verbatimType(column)));
    }
    Value held = column.type().fitOrKeep(value);
    if (held == NULL) {
      // A record does not distinguish SQL NULL from JSON null. In a NOT NULL column, only JSON null
      // can be meant.
      return column.type() instanceof ColumnType.JsonTree && !column.nullable()
          ? "null"
          : dialect.nullIn(column);
    }
    try {
      return dialect.parameter(LocalTimeConverter.toLocal(column.type(), held), column);
    } catch (ValueMismatchException e) {
      throw new StoreRefusedException(e.in(column.name()));
    }
  }
}
