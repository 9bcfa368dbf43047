package io.twinbase.oracle;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.IdentifierCaseConverter;
import io.twinbase.jdbc.InsertStatementParts;
import io.twinbase.jdbc.JdbcParameterConverter;
import io.twinbase.jdbc.QualifiedTableName;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.spi.StoreSettings;
import java.nio.charset.Charset;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/**
 * Generates Oracle's SQL. An IN list may have 1,000 values, which is twice as many as Twinbase ever
 * sends.
 *
 * @see <a
 *     href="https://docs.oracle.com/en/database/oracle/oracle-database/19/sqlrf/IN-Condition.html">IN</a>
 */
final class OracleDialect implements SqlStoreDialect {
  // The length of a text key column, chosen so that four such columns fit in one index key.
  private static final int KEY_CHARACTERS = OracleTypeMapper.INDEX_CHARACTERS / 4;

  private final StoreSettings settings;
  private final Charset charset;

  /** Creates the dialect for a database whose character set is {@code charset}. */
  OracleDialect(StoreSettings settings, Charset charset) {
    this.settings = settings;
    this.charset = charset;
  }

  /**
   * Quotes an identifier. Oracle allows no double quote in a name, so the server rejects a name in
   * which one was escaped.
   */
  @Override
  public String quote(String identifier) {
    return '"' + IdentifierCaseConverter.flipCase(identifier).replace("\"", "\"\"") + '"';
  }

  @Override
  public String table(String name) {
    QualifiedTableName parts = QualifiedTableName.parse(name);
    return parts.schema() == null ? object(name) : table(parts.schema(), parts.table());
  }

  @Override
  public String table(String schema, String name) {
    return object(schema) + "." + object(name);
  }

  String object(String name) {
    return quote(IdentifierCaseConverter.flipCase(IdentifierCaseConverter.stored(name)));
  }

  @Override
  public String size(Column column) {
    return OracleTypeMapper.nameOf(column)
            .matches("N?VARCHAR2|N?CHAR|RAW|[BC]LOB|NCLOB|JSON|XMLTYPE")
        ? "LENGTH(" + selectExpression(column) + ")"
        : "0";
  }

  /**
   * Accepts only values that can be bound, because a value that cannot be converted would fail the
   * whole statement.
   */
  @Override
  public boolean isComparable(Value value, Column column) {
    return JdbcParameterConverter.canBind(this, value, column);
  }

  /**
   * Casts the parameter for a DATE column. Given a timestamp, the server would convert each row's
   * date instead of using the index.
   *
   * @see <a
   *     href="https://docs.oracle.com/en/database/oracle/oracle-database/19/sqlrf/Data-Type-Comparison-Rules.html">Comparison
   *     rules</a>
   */
  @Override
  public String comparand(Column column) {
    return OracleTypeMapper.nameOf(column).equals("DATE") ? "CAST(? AS DATE)" : "?";
  }

  /**
   * Returns 1, because the driver already sends a batch of inserts as one array of values.
   *
   * @see <a
   *     href="https://docs.oracle.com/en/database/oracle/oracle-database/19/jjdbc/performance-extensions.html">Update
   *     batching</a>
   */
  @Override
  public int rowsPerInsert() {
    return 1;
  }

  @Override
  public String first(int rows, String select) {
    return select + " FETCH FIRST " + rows + " ROWS ONLY";
  }

  @Override
  public String noValues(Table table) {
    return " (" + quote(table.key().get(0)) + ") VALUES (DEFAULT)";
  }

  /**
   * Inserts a row and reads its generated columns. The driver copies the column names into a
   * RETURNING clause as they are given.
   */
  @Override
  public <T> List<T> insertReturning(
      SqlConnection sql,
      InsertStatementParts insert,
      List<Column> wanted,
      SqlConnection.RowReader<T> reader) {
    return sql.insertReturning(
        insert,
        wanted.stream()
            .map(column -> quote(column.name()).replaceFirst("^\"([A-Z][A-Z0-9_]*)\"$", "$1"))
            .toList(),
        reader);
  }

  @Override
  public String selectExpression(Column column) {
    return OracleTypeMapper.selecting(quote(column.name()), column);
  }

  @Override
  public Value read(ResultSet row, int index, Column column) throws SQLException {
    return OracleTypeMapper.read(row, index, column);
  }

  @Override
  public boolean holdsInstants(Column column) {
    return OracleTypeMapper.nameOf(column).endsWith("ZONE");
  }

  @Override
  public Object parameter(Value value, Column column) {
    return OracleTypeMapper.parameter(value, column, charset);
  }

  @Override
  public boolean beginsTransactionInSql() {
    return false;
  }

  // https://docs.oracle.com/en/database/oracle/oracle-database/19/sqlrf/SET-TRANSACTION.html
  @Override
  public List<String> beginSnapshot(List<String> tables) {
    return List.of("SET TRANSACTION READ ONLY");
  }

  @Override
  public List<String> beginWrites() {
    return List.of();
  }

  @Override
  public List<String> deferConstraints() {
    return List.of("SET CONSTRAINTS ALL DEFERRED");
  }

  @Override
  public String selectForUpdate(String selectFrom, String where, boolean byKey) {
    return selectFrom + " WHERE " + where + " FOR UPDATE NOWAIT";
  }

  @Override
  public String declare(ColumnType type, boolean inKey) {
    return OracleTypeMapper.declare(type, inKey ? KEY_CHARACTERS : 0);
  }

  @Override
  public String declareUnique(ColumnType type, int width) {
    return OracleTypeMapper.declare(type, OracleTypeMapper.INDEX_CHARACTERS / width);
  }

  @Override
  public boolean holdsEmptyValues() {
    return false;
  }

  @Override
  public boolean limitsAllIndexedColumns() {
    return true;
  }

  @Override
  public String autoIncrementClause() {
    return " GENERATED BY DEFAULT AS IDENTITY";
  }

  /**
   * Adds an IS JSON constraint to a JSON column, which is how the catalog recognizes such a column.
   */
  @Override
  public String check(Column column) {
    return TableBlueprint.isJson(column.type())
        ? " CHECK (" + quote(column.name()) + " IS JSON)"
        : "";
  }

  @Override
  public String addColumnClause() {
    return "ADD";
  }

  @Override
  public RuntimeException translate(SQLException error) {
    return OracleErrorTranslator.translate(settings, error);
  }

  @Override
  public boolean isStatementFault(SQLException error) {
    return OracleErrorTranslator.isStatementFault(error);
  }
}
