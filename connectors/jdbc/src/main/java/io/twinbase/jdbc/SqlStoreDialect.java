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
import java.util.function.BinaryOperator;
import java.util.function.Consumer;

/**
 * Describes how one SQL database differs from the others in syntax, value conversion and errors.
 */
public interface SqlStoreDialect {
  String quote(String identifier);

  default String table(String name) {
    return quote(name);
  }

  /**
   * Wraps a user's condition for use in a statement. The line break ends any trailing comment in
   * the condition.
   */
  default String condition(String text) {
    return "(" + text + "\n)";
  }

  /** Returns an expression for the size of a column's value in bytes. */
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

  /**
   * Returns the SQL for a parameter that is compared with a column, in a form that lets an index be
   * used.
   */
  default String comparand(Column column) {
    return "?";
  }

  /** The maximum number of parameters in one statement. */
  default int maxParameters() {
    return 10_000;
  }

  /**
   * Whether the server takes the values of a column as an array. A statement with such columns can
   * have thousands of rows.
   */
  default boolean takesArrayOf(Column column) {
    return false;
  }

  /** The maximum number of rows in one insert. With 1, rows are sent as a JDBC batch. */
  default int rowsPerInsert() {
    return Integer.MAX_VALUE;
  }

  /** Limits a select to its first rows. */
  default String first(int rows, String select) {
    return select + " LIMIT " + rows;
  }

  /**
   * Runs the inserts of rows that have these columns. A dialect may run its own statements around
   * the inserts.
   */
  default void inserting(SqlConnection sql, Table table, List<String> columns, Runnable inserts) {
    inserts.run();
  }

  /** Returns the condition that a column equals one of the values. */
  default ParameterizedSql among(Column column, List<Object> values) {
    return new ParameterizedSql(
        quote(column.name())
            + " IN ("
            + ParameterizedSql.repeated(comparand(column), ", ", values.size())
            + ")",
        values);
  }

  /**
   * Returns a single statement that updates several rows, if the store supports that. Each row
   * holds the values to set, followed by its key.
   */
  default Optional<ParameterizedSql> multiRowUpdate(
      Table table, List<String> set, List<List<Object>> rows) {
    return Optional.empty();
  }

  /**
   * Returns a single statement that deletes several rows by their one-column primary key, if the
   * store can do that without waiting for the locks on other rows.
   */
  default Optional<ParameterizedSql> multiRowDelete(Table table, List<Object> keys) {
    return Optional.empty();
  }

  /** Returns the clause between the column list and {@code VALUES} in an insert. */
  default String insertOptions() {
    return "";
  }

  /** The expression that selects a column without loss. */
  default String selectExpression(Column column) {
    return quote(column.name());
  }

  /**
   * Returns an expression that sorts a key column in the order in which the column compares with a
   * parameter.
   */
  default String sortExpression(Column column) {
    return quote(column.name());
  }

  /**
   * Reads a column's value. Throws {@link ValueMismatchException} for a value that cannot be
   * represented outside the store.
   */
  Value read(ResultSet row, int index, Column column) throws SQLException;

  /** Like {@link #read}, but for listing keys, where a bad value must not stop the listing. */
  default Value readKey(ResultSet row, int index, Column column) throws SQLException {
    return read(row, index, column);
  }

  /**
   * Returns the JDBC object for a value that fits its column's type and is not NULL. A local time
   * is passed as if it were in UTC.
   *
   * @throws ValueMismatchException if the store would alter the value
   */
  Object parameter(Value value, Column column);

  /** Returns the type to read and write a column as, so that its values keep their stored form. */
  default ColumnType verbatimType(Column column) {
    return column.type();
  }

  /**
   * Whether a timestamp column holds absolute instants, so that {@code time_zone} does not apply.
   */
  default boolean holdsInstants(Column column) {
    return false;
  }

  /**
   * Runs the writes to a table with the session at an offset from UTC, so that {@code now()} in a
   * default or a trigger gives the local time. {@code writes} receives the table description to
   * use.
   */
  default void writeAtOffset(
      SqlConnection sql, ZoneOffset offset, Table table, Consumer<Table> writes) {
    writes.accept(table);
  }

  /** The JDBC object for NULL in a column. */
  default Object nullIn(Column column) {
    return NULL;
  }

  /**
   * Whether the statements of {@link #beginWrites} and {@link #beginSnapshot} open the transaction.
   * If not, it is opened by turning off the driver's auto-commit.
   */
  default boolean beginsTransactionInSql() {
    return true;
  }

  /** The statements that begin a consistent read. */
  List<String> beginSnapshot(List<String> tables);

  /** Like {@link #beginSnapshot}, for a snapshot that is to be taken before its first read. */
  default List<String> beginHeldSnapshot(List<String> tables) {
    return beginSnapshot(tables);
  }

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

  /**
   * Returns a select that locks its rows. {@code byKey} is true if the condition is on the primary
   * key.
   */
  String selectForUpdate(String selectFrom, String where, boolean byKey);

  /** Like {@link #selectForUpdate}, with {@code SKIP LOCKED}. Empty if the server lacks that. */
  default Optional<BinaryOperator<String>> skippingLocked(SqlConnection sql, boolean byKey) {
    return Optional.empty();
  }

  /**
   * Like {@link #selectForUpdate}, but waits for the locks. Empty unless the session limits that
   * wait to about a second.
   */
  default Optional<BinaryOperator<String>> awaitingLocks(boolean byKey) {
    return Optional.empty();
  }

  /** How a server's savepoints are used. */
  enum Savepoints {
    NONE,
    /** Each is released before the next is set. */
    RELEASED,
    /** A new one replaces an older one of the same name. */
    REPLACED,
    /**
     * Like {@link #RELEASED}, where one call can hold several statements, and where an error never
     * removes a savepoint.
     */
    PIPELINED
  }

  /**
   * Whether a transaction's opening statements are sent together with its first statement, which
   * then also reports their errors.
   */
  default boolean pipelinesBegin() {
    return false;
  }

  default Savepoints savepoints() {
    return Savepoints.NONE;
  }

  /** The type to declare for a new column. */
  String declare(ColumnType type, boolean inKey);

  /** Returns the clause that follows the type of an integer key that the store generates. */
  String autoIncrementClause();

  /** Like {@link #declare}, for a column of a unique index of {@code width} columns. */
  default String declareUnique(ColumnType type, int width) {
    return declare(type, false);
  }

  /** Whether every index, and not only a unique index, limits the length of its columns. */
  default boolean limitsAllIndexedColumns() {
    return false;
  }

  /** Returns the SQL for a column in the definition of a non-unique index. */
  default String indexExpression(Column column, int width) {
    return quote(column.name());
  }

  /** Whether a JDBC batch of single-row inserts is faster than one statement with all rows. */
  default boolean insertsInBulk(SqlConnection sql) {
    return false;
  }

  /**
   * Returns a query to insert from, if the store has one that is faster than a list of values.
   *
   * @param cells the parameters for the columns, row after row
   */
  default Optional<ParameterizedSql> selectGivenRows(List<Column> columns, List<Object> cells) {
    return Optional.empty();
  }

  /** Returns the clause that replaces the columns and values in an insert that sets no column. */
  default String noValues(Table table) {
    return " DEFAULT VALUES";
  }

  /**
   * Whether the driver returns these generated columns for each insert of a JDBC batch, in a form
   * that {@link #read} understands.
   */
  default boolean batchesGeneratedKeys(List<Column> wanted) {
    return false;
  }

  /** Inserts one row, and returns the wanted columns of the inserted row. */
  default <T> List<T> insertReturning(
      SqlConnection sql,
      InsertStatementParts insert,
      List<Column> wanted,
      SqlConnection.RowReader<T> reader) {
    return sql.query(
        insert.text()
            + wanted.stream().map(this::selectExpression).collect(joining(", ", " RETURNING ", "")),
        insert.parameters(),
        reader);
  }

  /** Returns the last clause of a new column's definition, such as a {@code CHECK} constraint. */
  default String check(Column column) {
    return "";
  }

  /** False if the store turns empty text and empty bytes into NULL. */
  default boolean holdsEmptyValues() {
    return true;
  }

  /** Whether a unique constraint treats two NULLs as equal. */
  default boolean nullsCollide() {
    return false;
  }

  /** Returns the keywords that add a column in {@code ALTER TABLE}. */
  default String addColumnClause() {
    return "ADD COLUMN";
  }

  /** Returns the quoted name of a table in the given schema. */
  default String table(String schema, String name) {
    return quote(schema) + "." + quote(name);
  }

  /** Returns the clause that follows the column list in {@code CREATE TABLE}. */
  default String tableOptions() {
    return "";
  }

  /**
   * Returns a {@link StoreRefusedException} if the error concerns a record, and otherwise a {@link
   * Problem}.
   */
  RuntimeException translate(SQLException error);

  /**
   * Whether an error that is not a refusal was caused by the statement, or by a trigger or index
   * that the statement invoked.
   */
  boolean isStatementFault(SQLException error);

  /** Returns the condition that each of some columns equals a parameter. */
  default String equalities(Table table, List<String> columns) {
    return columns.stream()
        .map(column -> quote(column) + " = " + comparand(table.column(column)))
        .collect(joining(" AND "));
  }

  default String quoted(List<String> identifiers) {
    return identifiers.stream().map(this::quote).collect(joining(", "));
  }
}
