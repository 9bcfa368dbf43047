package io.twinbase.mysql;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.InsertStatementParts;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.ParameterizedSql;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlErrorFactory;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.SqlValueConverter;
import io.twinbase.spi.PemTlsLoader;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The SQL, types and error codes of MySQL and MariaDB. */
final class MysqlDialect implements SqlStoreDialect {
  private static final Pattern DRIVER_PREFIX =
      Pattern.compile("^(java\\.sql\\.\\w+: )?\\(conn=-?\\d+\\) ");
  // An InnoDB index holds 3,072 bytes, which fits four utf8mb4 columns of this length.
  private static final int KEY_CHARACTERS = 191;
  private static final int INLINE_CHARACTERS = 255;

  private final StoreSettings settings;
  private volatile @Nullable MysqlServerVersion version;

  MysqlDialect(StoreSettings settings) {
    this.settings = settings;
  }

  @Override
  public String quote(String identifier) {
    return "`" + identifier.replace("`", "``") + "`";
  }

  @Override
  public String selectExpression(Column column) {
    String name = quote(column.name());
    ColumnType type = column.type();
    if (type instanceof ColumnType.Date
        || type instanceof ColumnType.Timestamp
        || column.declared().startsWith("time")) {
      return "CAST(" + name + " AS CHAR)";
    } else if (type instanceof ColumnType.Floating) {
      // The server sends a plain FLOAT with only six digits, so convert it to a DOUBLE.
      return name + " + 0e0";
    }
    return column.declared().startsWith("bit") || column.declared().startsWith("year")
        ? name + " + 0"
        : name;
  }

  /**
   * Sorts an ENUM or SET as text. Such a column normally sorts by number, but compares with a
   * parameter as text.
   */
  @Override
  public String sortExpression(Column column) {
    return MysqlLossyValueChecker.isEnumOrSet(column)
        ? "CONCAT(" + quote(column.name()) + ")"
        : quote(column.name());
  }

  @Override
  public ColumnType verbatimType(Column column) {
    return column.type() instanceof ColumnType.JsonTree
        ? new ColumnType.Characters(ColumnType.UNLIMITED)
        : column.type();
  }

  @Override
  public Value read(ResultSet row, int index, Column column) throws SQLException {
    ColumnType type = column.type();
    if (type instanceof ColumnType.Binary || type instanceof ColumnType.Geometry) {
      byte[] bytes = row.getBytes(index);
      return bytes == null
          ? NULL
          : type instanceof ColumnType.Binary
              ? new Value.Bytes(bytes)
              : MysqlGeometryCodec.read(bytes);
    }
    String text = row.getString(index);
    if (text == null) {
      return NULL;
    } else if (type instanceof ColumnType.Whole || type instanceof ColumnType.Exact) {
      return number(text, type);
    } else if (type instanceof ColumnType.Floating) {
      return type.fitOrKeep(new Value.Real(Double.parseDouble(text)));
    }
    return type instanceof ColumnType.Truth
        ? new Value.Bool(!text.equals("0"))
        : SqlValueConverter.ofText(text, type);
  }

  private static Value number(String text, ColumnType type) throws SQLException {
    try {
      return SqlValueConverter.ofNumber(text, type);
    } catch (NumberFormatException retyped) {
      throw new SQLException("the column's type has changed", "22018", retyped);
    }
  }

  @Override
  public boolean holdsInstants(Column column) {
    return column.declared().startsWith("timestamp");
  }

  @Override
  public Object parameter(Value value, Column column) {
    MysqlLossyValueChecker.refuseIfLossy(value, column);
    return column.type() instanceof ColumnType.Geometry
        ? MysqlGeometryCodec.write((Value.Struct) column.type().convert(value))
        : SqlValueConverter.parameter(value, column);
  }

  /**
   * Sets the session's time zone for the writes. The server then interprets TIMESTAMP text at that
   * offset too, so those columns are converted to match.
   */
  @Override
  public void writeAtOffset(
      SqlConnection sql, ZoneOffset offset, Table table, Consumer<Table> writes) {
    sql.execute("SET time_zone = '" + offset + "'");
    try {
      writes.accept(
          table.mapColumns(
              column ->
                  holdsInstants(column)
                      ? column.withType(LocalTimeConverter.inZone(column.type(), offset))
                      : column));
    } finally {
      sql.execute("SET time_zone = '+00:00'");
    }
  }

  @Override
  public List<String> beginSnapshot(List<String> tables) {
    return List.of(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY");
  }

  @Override
  public List<String> beginHeldSnapshot(List<String> tables) {
    return List.of(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }

  /**
   * Lowers {@code wait_timeout} during the transaction, because MySQL has a timeout only for idle
   * connections, not for idle transactions.
   */
  @Override
  public List<String> beginWrites() {
    return List.of(
        "SET wait_timeout = " + JdbcStore.IDLE_TRANSACTION_TIMEOUT.toSeconds(),
        "START TRANSACTION");
  }

  @Override
  public List<String> afterWrites() {
    return List.of("SET wait_timeout = DEFAULT");
  }

  /**
   * Forces the primary key's index where it applies. If planned as a table scan, the select would
   * also run into locks on unrelated rows.
   */
  @Override
  public String selectForUpdate(String selectFrom, String where, boolean byKey) {
    return forUpdate(selectFrom, where, byKey) + " NOWAIT";
  }

  private static String forUpdate(String selectFrom, String where, boolean byKey) {
    return selectFrom + (byKey ? " FORCE INDEX (PRIMARY)" : "") + " WHERE " + where + " FOR UPDATE";
  }

  @Override
  public Optional<BinaryOperator<String>> skippingLocked(SqlConnection sql, boolean byKey) {
    return version(sql).isMariaDb() && !version(sql).isAtLeast(10, 6)
        ? Optional.empty()
        : Optional.of((selectFrom, where) -> forUpdate(selectFrom, where, byKey) + " SKIP LOCKED");
  }

  @Override
  public Optional<BinaryOperator<String>> awaitingLocks(boolean byKey) {
    return Optional.of((selectFrom, where) -> forUpdate(selectFrom, where, byKey));
  }

  private MysqlServerVersion version(SqlConnection sql) {
    MysqlServerVersion known = requireNonNullElseGet(version, () -> MysqlServerVersion.of(sql));
    version = known;
    return known;
  }

  /** The driver sends a batch in binary form, which saves the server a third of its work. */
  @Override
  public boolean insertsInBulk(SqlConnection sql) {
    return version(sql).hasBulkInserts();
  }

  @Override
  public Savepoints savepoints() {
    return Savepoints.REPLACED;
  }

  /**
   * Updates the rows with one {@code CASE} statement. This cannot block: the rows are already
   * locked, and under READ COMMITTED an update does not wait for other rows, even if it scans.
   */
  @Override
  public Optional<ParameterizedSql> multiRowUpdate(
      Table table, List<String> set, List<List<Object>> rows) {
    if (table.key().size() > 1 || !table.hasPrimaryKey()) {
      return Optional.empty();
    }
    Column key = table.column(table.key().get(0));
    List<Object> parameters = new ArrayList<>();
    for (int i = 0; i < set.size(); i++) {
      for (List<Object> row : rows) {
        parameters.add(row.get(set.size()));
        parameters.add(row.get(i));
      }
    }
    ParameterizedSql where = among(key, rows.stream().map(row -> row.get(set.size())).toList());
    parameters.addAll(where.parameters());
    String choice = " = CASE " + quote(key.name()) + " WHEN ? THEN ?".repeat(rows.size()) + " END";
    return Optional.of(
        new ParameterizedSql(
            "UPDATE "
                + quote(table.name())
                + " FORCE INDEX (PRIMARY) SET "
                + set.stream().map(column -> quote(column) + choice).collect(joining(", "))
                + " WHERE "
                + where.text(),
            parameters));
  }

  /**
   * Joins the keys to the table, so that each row is looked up by its key. Even with an index hint,
   * an {@code IN} list may be planned as a scan, which waits for the locks on other rows. Only
   * integers and UUIDs are joined, because a list of texts would not have the column's collation.
   */
  @Override
  public Optional<ParameterizedSql> multiRowDelete(Table table, List<Object> keys) {
    Column key = table.column(table.key().get(0));
    boolean areIntegers =
        key.type() instanceof ColumnType.Whole && keys.stream().allMatch(Long.class::isInstance);
    if (!areIntegers && !key.declared().equals("uuid")) {
      return Optional.empty();
    }
    return Optional.of(
        new ParameterizedSql(
            "DELETE stored_row FROM (SELECT ? AS id%s) AS given STRAIGHT_JOIN %s AS stored_row FORCE INDEX (PRIMARY) ON stored_row.%s = given.id"
                .formatted(
                    " UNION ALL SELECT ?".repeat(keys.size() - 1),
                    quote(table.name()),
                    quote(key.name())),
            keys));
  }

  @Override
  public String declare(ColumnType type, boolean inKey) {
    if (type instanceof ColumnType.Whole whole) {
      return whole.max().toBigInteger().bitLength() > 63
          ? "BIGINT UNSIGNED"
          : whole.wide() ? "BIGINT" : "INT";
    } else if (type instanceof ColumnType.Exact exact) {
      return exact.precision() <= 65
              && exact.scale() >= 0
              && exact.scale() <= Math.min(30, exact.precision())
          ? "DECIMAL(" + exact.precision() + "," + exact.scale() + ")"
          : "DECIMAL(65,30)";
    } else if (type instanceof ColumnType.Floating) {
      return "DOUBLE";
    } else if (type instanceof ColumnType.Truth) {
      return "BOOLEAN";
    } else if (type instanceof ColumnType.Binary binary) {
      return inKey
          ? "VARBINARY(" + Math.min(binary.length(), 4 * KEY_CHARACTERS) + ")"
          : "LONGBLOB";
    } else if (type instanceof ColumnType.Date) {
      return "DATE";
    } else if (type instanceof ColumnType.Timestamp timestamp) {
      return "DATETIME(" + Math.min(timestamp.digits(), 6) + ")";
    } else if (TableBlueprint.isJson(type)) {
      return "JSON";
    }
    int length = type instanceof ColumnType.Characters text ? text.length() : ColumnType.UNLIMITED;
    if (inKey) {
      return "VARCHAR(" + Math.min(length, KEY_CHARACTERS) + ") COLLATE utf8mb4_bin";
    }
    return length <= INLINE_CHARACTERS ? "VARCHAR(" + length + ")" : "LONGTEXT";
  }

  @Override
  public String autoIncrementClause() {
    return " AUTO_INCREMENT";
  }

  @Override
  public String declareUnique(ColumnType type, int width) {
    if (type instanceof ColumnType.Characters text) {
      return "VARCHAR(" + Math.min(text.length(), indexable(width)) + ") COLLATE utf8mb4_bin";
    }
    return declare(type, type instanceof ColumnType.Binary);
  }

  private static int indexable(int width) {
    return 4 * KEY_CHARACTERS / width;
  }

  /** Indexes only a prefix of a long column. */
  @Override
  public String indexExpression(Column column, int width) {
    int most = Math.min(KEY_CHARACTERS, indexable(width));
    boolean isLong =
        column.type() instanceof ColumnType.Binary
            || (column.type() instanceof ColumnType.Characters text && text.length() > most);
    return quote(column.name()) + (isLong ? "(" + most + ")" : "");
  }

  @Override
  public String noValues(Table table) {
    return " () VALUES ()";
  }

  @Override
  public <T> List<T> insertReturning(
      SqlConnection sql,
      InsertStatementParts insert,
      List<Column> wanted,
      SqlConnection.RowReader<T> reader) {
    sql.update(insert.text(), insert.parameters());
    return sql.query("SELECT LAST_INSERT_ID()", reader);
  }

  /** The server reports only the value of an AUTO_INCREMENT column. */
  @Override
  public boolean batchesGeneratedKeys(List<Column> wanted) {
    return wanted.size() == 1 && wanted.get(0).type() instanceof ColumnType.Whole;
  }

  @Override
  public String tableOptions() {
    return " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4";
  }

  @Override
  public RuntimeException translate(SQLException error) {
    String message = DRIVER_PREFIX.matcher(String.valueOf(error.getMessage())).replaceFirst("");
    String state = String.valueOf(error.getSQLState());
    SqlErrorFactory errors = new SqlErrorFactory(settings, error, message);
    // The driver verifies the host name itself, and reports a failure only in the message text.
    Optional<String> distrust =
        message.startsWith("SSL hostname verification failed")
            ? Optional.of("it was issued for a different host name")
            : PemTlsLoader.whyDistrusted(error);
    if (distrust.isPresent()) {
      return settings.untrustedCertificate(distrust.get(), BinlogTlsConfigurer.CA_OPTION, error);
    }
    return switch (error.getErrorCode()) {
      // Lock wait, deadlock, NOWAIT, and a row or table changed since the snapshot.

      case 1205, 1213, 3572, 1020, 1412 -> errors.busy();
      // Foreign key violations. These messages, and those of the next group, contain names but no
      // values.
      case 1216, 1217, 1451, 1452 ->
          new StoreRefusedException(StoreRefusedException.Kind.BLOCKED, message);
      // NULL, truncation, range, no default, and CHECK.
      case 1048, 1264, 1265, 1364, 1406, 3819, 4025 ->
          new StoreRefusedException(StoreRefusedException.Kind.MISFIT, message);
      case 1062, 1586 ->
          new StoreRefusedException(
              StoreRefusedException.Kind.BLOCKED,
              settings.hidesValues() ? message.replaceFirst("(?s)'.*' (for key)", "$1") : message);
      // A duplicate key by way of a foreign key, and a trigger's SIGNAL.
      case 1761, 1762, 1644 -> errors.blocked();
      // Invalid characters, collation mismatches and size limits, whose SQLSTATEs are outside class
      // 22.
      case 1366, 1267, 1270, 1271, 3988, 3854, 3643, 1118, 3548 -> errors.invalidData();
      case 1045, 1698 -> errors.login();
      case 1049 -> errors.setup("does not exist", "Create the database, or correct its URL.");
      case 1044, 1142, 1143, 1227, 1370 -> errors.privilege(grants());
      case 1419 ->
          Problem.setup(
              "Store "
                  + settings.name()
                  + " has the binlog enabled, so only an administrator may create triggers.",
              "As an administrator, run SET GLOBAL log_bin_trust_function_creators = 1, or run the"
                  + " statements that 'twinbase check --sql' prints.",
              error);
      case 1290, 1836 -> errors.readOnly();
      default ->
          state.startsWith("22") || state.startsWith("23")
              ? errors.invalidData()
              : errors.failure();
    };
  }

  @Override
  public boolean isStatementFault(SQLException error) {
    // Cardinality, no data, routines, names and signals; and a trigger that writes to its own
    // table.
    return String.valueOf(error.getSQLState()).matches("(02|20|21|2F|42|45).*")
        || error.getErrorCode() == 1442;
  }

  String grants() {
    StoreOptions.Capture capture = settings.options().capture();
    return "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE"
        + (capture instanceof StoreOptions.Capture.Triggers ? ", TRIGGER" : "")
        + " on its database"
        + (capture instanceof StoreOptions.Capture.Log
            ? ", and REPLICATION SLAVE, REPLICATION CLIENT on *.*,"
            : "")
        + " to "
        + requireNonNullElse(settings.url().user(), "its user")
        + ". 'uninstall' needs DROP on Twinbase's own tables.";
  }
}
