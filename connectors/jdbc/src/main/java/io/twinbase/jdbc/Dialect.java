package io.twinbase.jdbc;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** How one SQL database differs from the others. */
public interface Dialect {
  String quote(String identifier);

  /** The expression that selects a column without loss. */
  default String selecting(Column column) {
    return quote(column.name());
  }

  /** An expression that sorts a key column as comparing it with a parameter does. */
  default String sorting(Column column) {
    return quote(column.name());
  }

  Value read(ResultSet row, int index, Column column) throws SQLException;

  /** The JDBC object for a value that fits its column and is not NULL. */
  Object parameter(Value value, Column column);

  /** The statements that begin a consistent read. */
  List<String> beginSnapshot();

  List<String> beginWrites();

  /** Makes a select lock its rows. {@code byKey} says that it goes by the primary key. */
  String locking(String selectFrom, String where, boolean byKey);

  /** The type to declare for a new column. */
  String declare(ColumnType type, boolean inKey);

  /** What follows the columns of a new table. */
  default String tableOptions() {
    return "";
  }

  /** A {@link Refusal} if the error is a record's, and otherwise a {@link Problem}. */
  RuntimeException translate(SQLException error);

  /**
   * Whether an error that is no refusal lies in the statement, or a trigger or index that it set
   * off.
   */
  boolean isStatementFault(SQLException error);

  default String quoted(List<String> identifiers) {
    return identifiers.stream().map(this::quote).collect(joining(", "));
  }
}
