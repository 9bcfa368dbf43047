package io.twinbase.jdbc;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.StoreRefusedException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** How one SQL database differs from the others. */
public interface SqlStoreDialect {
  String quote(String identifier);

  default String table(String name) {
    return quote(name);
  }

  /** A user's condition as a part of a statement. The line break ends any comment in it. */
  default String condition(String text) {
    return "(" + text + "\n)";
  }

  /** An expression for the bytes in a column's value. */
  default String size(Column column) {
    return "octet_length(" + quote(column.name()) + ")";
  }

  /** Whether a primary key can have NULL in it. See {@link NullKeyRowReporter}. */
  default boolean allowsNullKeys() {
    return false;
  }

  /** Whether a column can be compared with a value at all. */
  default boolean isComparable(Value value, Column column) {
    return true;
  }

  /** A parameter that is compared with a column, in a form that lets an index be used. */
  default String comparand(Column column) {
    return "?";
  }

  /** How many parameters a statement is to have at most. */
  default int mostParameters() {
    return 10_000;
  }

  /** How many rows an insert is to have at most. With 1, rows go as a batch of the driver's. */
  default int rowsPerInsert() {
    return Integer.MAX_VALUE;
  }

  /** A select that gives only its first rows. */
  default String first(int rows, String select) {
    return select + " LIMIT " + rows;
  }

  /** Runs the inserts of rows that have these columns. */
  default void inserting(SqlConnection sql, Table table, List<String> columns, Runnable inserts) {
    inserts.run();
  }

  /** The condition that a column has one of some values. */
  default ParameterizedSql among(Column column, List<Object> values) {
    return new ParameterizedSql(
        quote(column.name())
            + " IN ("
            + ParameterizedSql.repeated(comparand(column), ", ", values.size())
            + ")",
        values);
  }

  /**
   * One statement that sets columns of several rows, if the store has one. Each row has the values
   * to set, and then its key.
   */
  default Optional<ParameterizedSql> updating(
      Table table, List<String> set, List<List<Object>> rows) {
    return Optional.empty();
  }

  /** What stands between the columns and the values of an insert. */
  default String insertOptions() {
    return "";
  }

  /** The expression that selects a column without loss. */
  default String selecting(Column column) {
    return quote(column.name());
  }

  /** An expression that sorts a key column as comparing it with a parameter does. */
  default String sorting(Column column) {
    return quote(column.name());
  }

  /** Throws {@link ValueMismatchException} for a value that has no form outside the store. */
  Value read(ResultSet row, int index, Column column) throws SQLException;

  /** Like {@link #read}, for a list of keys, which has to go on whatever is in it. */
  default Value readKey(ResultSet row, int index, Column column) throws SQLException {
    return read(row, index, column);
  }

  /**
   * The JDBC object for a value that fits its column's type and is not NULL. A local time is given
   * as if it were in UTC.
   *
   * @throws ValueMismatchException if the store would bend it
   */
  Object parameter(Value value, Column column);

  /** The type as which a column is read and written without changing how its values are spelled. */
  default ColumnType verbatimType(Column column) {
    return column.type();
  }

  /** Whether a column of timestamps knows their zone, so that {@code time_zone} does not apply. */
  default boolean holdsMoments(Column column) {
    return false;
  }

  /**
   * Runs the writes to a table with the session at an offset from UTC, so that {@code now()} in a
   * default or a trigger gives the local time. {@code writes} is given the table to write by.
   */
  default void writeAtOffset(
      SqlConnection sql, ZoneOffset offset, Table table, Consumer<Table> writes) {
    writes.accept(table);
  }

  /** The JDBC object for NULL in a column. */
  default Object nullIn(Column column) {
    return NULL;
  }

  /** Whether the statements that begin a transaction also open it. If not, the driver does that. */
  default boolean opensInSql() {
    return true;
  }

  /** The statements that begin a consistent read. */
  List<String> beginSnapshot(List<String> tables);

  default List<String> afterSnapshot() {
    return List.of();
  }

  List<String> beginWrites();

  /** The statements that follow a write transaction, however it ended. */
  default List<String> afterWrites() {
    return List.of();
  }

  default List<String> deferConstraints() {
    return List.of();
  }

  /** Makes a select lock its rows. {@code byKey} says that it goes by a primary key. */
  String locking(String selectFrom, String where, boolean byKey);

  /** The type to declare for a new column. */
  String declare(ColumnType type, boolean inKey);

  /** What follows the type of an integer key that the store makes by itself. */
  String automatic();

  /** Like {@link #declare}, for a column of a unique index of {@code width} columns. */
  default String declareUnique(ColumnType type, int width) {
    return declare(type, false);
  }

  /** Whether any index limits its columns' lengths as a unique one does. */
  default boolean indexesWhole() {
    return false;
  }

  /** A column as a part of an index that is not unique. */
  default String indexing(Column column, int width) {
    return quote(column.name());
  }

  /** What an insert that names no column has in their place. */
  default String noValues(Table table) {
    return " DEFAULT VALUES";
  }

  /** Runs an insert of one row, and reads some columns of that. */
  default <T> List<T> insertReturning(
      SqlConnection sql,
      InsertStatementParts insert,
      List<Column> wanted,
      SqlConnection.RowReader<T> reader) {
    return sql.query(
        insert.text()
            + wanted.stream().map(this::selecting).collect(joining(", ", " RETURNING ", "")),
        insert.parameters(),
        reader);
  }

  /** What comes last in a new column's definition. */
  default String check(Column column) {
    return "";
  }

  /** False if empty text and empty bytes are NULL. */
  default boolean holdsEmptyValues() {
    return true;
  }

  /** Whether a unique constraint takes two NULLs for the same value. */
  default boolean nullsCollide() {
    return false;
  }

  /** What stands before the definition of a column that is added to a table. */
  default String adding() {
    return "ADD COLUMN";
  }

  /** A table in another schema. */
  default String table(String schema, String name) {
    return quote(schema) + "." + quote(name);
  }

  /** What follows the columns of a new table. */
  default String tableOptions() {
    return "";
  }

  /**
   * A {@link StoreRefusedException} if the error is a record's, and otherwise a {@link Problem}.
   */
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
