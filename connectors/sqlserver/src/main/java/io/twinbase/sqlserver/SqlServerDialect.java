package io.twinbase.sqlserver;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.InsertStatementParts;
import io.twinbase.jdbc.JdbcParameterConverter;
import io.twinbase.jdbc.QualifiedTableName;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.spi.StoreSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Generates Transact-SQL for SQL Server. */
final class SqlServerDialect implements SqlStoreDialect {
  /** Whether the database allows snapshot isolation. Without it, reads take shared locks. */
  final boolean hasSnapshots;

  private final StoreSettings settings;

  SqlServerDialect(StoreSettings settings, boolean hasSnapshots) {
    this.settings = settings;
    this.hasSnapshots = hasSnapshots;
  }

  @Override
  public String quote(String identifier) {
    return "[" + identifier.replace("]", "]]") + "]";
  }

  @Override
  public String table(String name) {
    return QualifiedTableName.parse(name).quoted(this);
  }

  @Override
  public String size(Column column) {
    return "CAST(DATALENGTH(" + quote(column.name()) + ") AS bigint)";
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
   * Casts the parameter to the column's type where needed. The driver sends Unicode, and the server
   * would otherwise convert each row's value to Unicode instead of using the index.
   *
   * @see <a
   *     href="https://learn.microsoft.com/sql/t-sql/data-types/data-type-precedence-transact-sql">Precedence</a>
   */
  @Override
  public String comparand(Column column) {
    SqlServerDeclaredType declared = SqlServerDeclaredType.of(column);
    return declared.isRowVersion()
        ? "CAST(? AS binary(8))"
        : declared.is("char", "varchar")
            ? "CAST(? COLLATE " + declared.collation() + " AS varchar(8000))"
            : "?";
  }

  /**
   * Returns the parameter limit. A stored procedure takes 2,100 parameters, and the procedure that
   * the driver calls needs a few for itself.
   *
   * @see <a
   *     href="https://learn.microsoft.com/sql/sql-server/maximum-capacity-specifications-for-sql-server">Limits</a>
   */
  @Override
  public int maxParameters() {
    return 2090;
  }

  // https://learn.microsoft.com/sql/t-sql/queries/table-value-constructor-transact-sql#limitations
  @Override
  public int rowsPerInsert() {
    return 1000;
  }

  @Override
  public String first(int rows, String select) {
    return "SELECT TOP (" + rows + ")" + select.substring("SELECT".length());
  }

  /**
   * Runs the inserts with IDENTITY_INSERT on if they set an identity column. Only one table at a
   * time may have that option on. The server advances the identity past the inserted values.
   *
   * @see <a
   *     href="https://learn.microsoft.com/sql/t-sql/statements/set-identity-insert-transact-sql">IDENTITY_INSERT</a>
   */
  @Override
  public void inserting(SqlConnection sql, Table table, List<String> columns, Runnable inserts) {
    if (columns.stream().map(table::column).noneMatch(SqlServerDialect::isIdentity)) {
      inserts.run();
      return;
    }
    String setting = "SET IDENTITY_INSERT " + table(table.name());
    sql.execute(setting + " ON");
    try {
      inserts.run();
    } finally {
      sql.executeQuietly(setting + " OFF");
    }
  }

  static boolean isIdentity(Column column) {
    return SqlServerDeclaredType.of(column).keyGenerator().equals(SqlServerDeclaredType.IDENTITY);
  }

  /**
   * Inserts a row and reads its generated columns through a table variable, because OUTPUT without
   * INTO fails on a table that has a trigger.
   *
   * @see <a
   *     href="https://learn.microsoft.com/sql/t-sql/queries/output-clause-transact-sql#triggers">OUTPUT</a>
   */
  @Override
  public <T> List<T> insertReturning(
      SqlConnection sql,
      InsertStatementParts insert,
      List<Column> wanted,
      SqlConnection.RowReader<T> reader) {
    return sql.query(
        wanted.stream()
                .map(
                    column ->
                        quote(column.name())
                            + " "
                            + (SqlServerDeclaredType.of(column).is("uniqueidentifier")
                                ? "uniqueidentifier"
                                : declare(column.type(), false)))
                .collect(joining(", ", "DECLARE @made TABLE (", "); "))
            + insert.into()
            + wanted.stream()
                .map(column -> "inserted." + quote(column.name()))
                .collect(joining(", ", " OUTPUT ", " INTO @made"))
            + insert.values()
            + wanted.stream()
                .map(this::selectExpression)
                .collect(joining(", ", "; SELECT ", " FROM @made")),
        insert.parameters(),
        reader);
  }

  @Override
  public String selectExpression(Column column) {
    return SqlServerTypeMapper.selecting(quote(column.name()), column);
  }

  @Override
  public Value read(ResultSet row, int index, Column column) throws SQLException {
    return SqlServerTypeMapper.read(row, index, column);
  }

  @Override
  public boolean holdsInstants(Column column) {
    return SqlServerDeclaredType.of(column).is("datetimeoffset");
  }

  @Override
  public Object parameter(Value value, Column column) {
    return SqlServerTypeMapper.parameter(value, column);
  }

  /**
   * Gives a NULL for a binary column its type. An untyped NULL is sent as text, which does not
   * convert to binary.
   */
  @Override
  public Object nullIn(Column column) {
    return column.type() instanceof ColumnType.Binary
        ? SqlConnection.ParameterBinding.ofNull(java.sql.Types.VARBINARY)
        : NULL;
  }

  @Override
  public boolean beginsTransactionInSql() {
    return false;
  }

  // https://learn.microsoft.com/sql/t-sql/statements/set-transaction-isolation-level-transact-sql
  @Override
  public List<String> beginSnapshot(List<String> tables) {
    return List.of(
        "SET TRANSACTION ISOLATION LEVEL " + (hasSnapshots ? "SNAPSHOT" : "SERIALIZABLE"));
  }

  @Override
  public List<String> afterSnapshot() {
    return List.of("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }

  @Override
  public List<String> beginWrites() {
    return List.of();
  }

  // FORCESEEK prevents a scan, which would also run into locks on unrelated rows.
  // https://learn.microsoft.com/sql/t-sql/queries/hints-transact-sql-table
  @Override
  public String selectForUpdate(String selectFrom, String where, boolean byKey) {
    return selectFrom
        + " WITH (UPDLOCK, ROWLOCK, NOWAIT"
        + (byKey ? ", FORCESEEK" : "")
        + ") WHERE "
        + where;
  }

  @Override
  public String declare(ColumnType type, boolean inKey) {
    return SqlServerTypeMapper.declare(type, inKey ? SqlServerTypeMapper.KEY_BYTES : 0);
  }

  @Override
  public String declareUnique(ColumnType type, int width) {
    return SqlServerTypeMapper.declare(type, SqlServerTypeMapper.INDEX_BYTES / width);
  }

  @Override
  public boolean limitsAllIndexedColumns() {
    return true;
  }

  @Override
  public String autoIncrementClause() {
    return " IDENTITY";
  }

  /**
   * Adds an ISJSON constraint to a JSON column, which is how the catalog recognizes such a column.
   * The value is wrapped in brackets, because ISJSON rejects a bare number.
   */
  @Override
  public String check(Column column) {
    return TableBlueprint.isJson(column.type())
        ? " CHECK (ISJSON(CONCAT('[', " + quote(column.name()) + ", ']')) = 1)"
        : "";
  }

  // https://learn.microsoft.com/sql/relational-databases/tables/unique-constraints-and-check-constraints
  @Override
  public boolean nullsCollide() {
    return true;
  }

  @Override
  public String addColumnClause() {
    return "ADD";
  }

  @Override
  public RuntimeException translate(SQLException error) {
    return SqlServerErrorTranslator.translate(settings, error);
  }

  @Override
  public boolean isStatementFault(SQLException error) {
    return SqlServerErrorTranslator.isStatementFault(error);
  }
}
