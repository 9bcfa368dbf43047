package io.twinbase.postgres;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.jdbc.InvalidKeyBytesSqlExpression;
import io.twinbase.jdbc.ParameterizedSql;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStateDescriptions;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.spi.PemTlsLoader;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** The SQL, types and error codes of PostgreSQL. */
final class PostgresDialect implements SqlStoreDialect {
  private static final Pattern LOCKED_STATES = Pattern.compile("55P03|40001|40P01");
  private static final Pattern CONSTRAINT_STATES = Pattern.compile("2350[35]|23P01|23001");
  private static final Pattern BAD_VALUE_STATES = Pattern.compile("(22|23|54).*");
  private static final Pattern BAD_CONVERSION_STATES = Pattern.compile("22(?!001).*");
  private static final Pattern MESSAGE_END = Pattern.compile("(?s)\\.( Check that .*)?$");
  private static final Set<String> PLAIN_TYPES =
      Set.of("int2", "int4", "int8", "uuid", "text", "varchar");
  private static final Set<String> ARRAY_ELEMENT_TYPES =
      Set.of(
          "int2",
          "int4",
          "int8",
          "uuid",
          "text",
          "varchar",
          "bool",
          "numeric",
          "float4",
          "float8",
          "date",
          "timestamp",
          "timestamptz",
          "json",
          "jsonb");
  private static final int LONGEST_VARCHAR = 10_485_760;
  // The server also accepts a UUID without hyphens.
  private static final Pattern UUID_TEXT =
      Pattern.compile("\\p{XDigit}{8}(-?\\p{XDigit}{4}){3}-?\\p{XDigit}{12}");

  private final StoreSettings settings;
  private volatile boolean uncheckedText;

  PostgresDialect(StoreSettings settings) {
    this.settings = settings;
  }

  /** Records the database's encoding. Each new connection reports it, and it never changes. */
  void noteEncoding(String encoding) {
    uncheckedText = encoding.equals(SqlAsciiDatabaseTextReader.ENCODING);
  }

  /** Whether the database stores text without checking its bytes. */
  boolean hasUncheckedText() {
    return uncheckedText;
  }

  private boolean isUnchecked(Column column) {
    return uncheckedText && SqlAsciiDatabaseTextReader.canBeIn(column);
  }

  @Override
  public String quote(String identifier) {
    return PostgresTableName.quote(identifier);
  }

  @Override
  public String table(String name) {
    return PostgresTableName.parse(name).sql();
  }

  /**
   * Doubles each {@code ?} outside quotes, because the driver would mistake jsonb's operator for a
   * parameter.
   */
  @Override
  public String condition(String text) {
    return SqlStoreDialect.super.condition(
        text.replaceAll("('[^']*+'|\"[^\"]*+\")|(\\?)", "$1$2$2"));
  }

  /** Selects {@code money} as a number, because its text depends on the server's locale. */
  @Override
  public String selectExpression(Column column) {
    String name = quote(column.name());
    // The alias keeps ORDER BY from mistaking the expression for a column named "encode".
    return isUnchecked(column)
        ? SqlAsciiDatabaseTextReader.escaping(name) + " AS _twinbase_text"
        : name + (isMoney(column) ? "::numeric" : "");
  }

  private static boolean isMoney(Column column) {
    return column.declared().equals("money") && column.type() instanceof ColumnType.Exact;
  }

  @Override
  public String size(Column column) {
    return "octet_length("
        + quote(column.name())
        + (column.type() instanceof ColumnType.Binary ? ")" : "::text)");
  }

  @Override
  public boolean isComparable(Value value, Column column) {
    if (value instanceof Value.Invalid) {
      return isUnchecked(column);
    }
    try {
      return !(column.fit(value) instanceof Value.Text text)
          || (text.value().indexOf(0) < 0
              && (!column.declared().equals("uuid")
                  || Values.isUuid(text.value())
                  || UUID_TEXT.matcher(text.value()).matches()));
    } catch (ValueMismatchException e) {
      return false;
    }
  }

  /**
   * Passes the values as one array where possible, so that the statement is the same for any number
   * of values and is planned once.
   */
  @Override
  public ParameterizedSql among(Column column, List<Object> values) {
    return values.size() == 1
            || !PLAIN_TYPES.contains(column.declared())
            || values.stream()
                .anyMatch(value -> value == NULL || value instanceof InvalidKeyBytesSqlExpression)
        ? SqlStoreDialect.super.among(column, values)
        : new ParameterizedSql(
            quote(column.name()) + " = ANY (?)",
            List.of(PostgresArrayLiteralCodec.ofTexts(values)));
  }

  @Override
  public boolean takesArrayOf(Column column) {
    return ARRAY_ELEMENT_TYPES.contains(column.declared()) && !isUnchecked(column);
  }

  @Override
  public Optional<ParameterizedSql> multiRowUpdate(
      Table table, List<String> set, List<List<Object>> rows) {
    if (set.stream().map(table::column).anyMatch(PostgresDialect::isMoney)) {
      return Optional.empty();
    }
    List<String> names = Stream.concat(set.stream(), table.key().stream()).toList();
    List<Column> columns = names.stream().map(table::column).toList();
    List<Object> cells = new ArrayList<>(rows.size() * names.size());
    rows.forEach(cells::addAll);
    ParameterizedSql given =
        columns.stream().allMatch(this::takesArrayOf)
            ? selectGivenRows(columns, cells).orElseThrow()
            : typedValues(table, names, cells);
    Function<String, String> assigning = column -> quote(column) + " = given." + quote(column);
    return Optional.of(
        new ParameterizedSql(
            "UPDATE %s AS stored SET %s FROM (%s) AS given (%s) WHERE stored.%s"
                .formatted(
                    table(table.name()),
                    set.stream().map(assigning).collect(joining(", ")),
                    given.text(),
                    quoted(names),
                    table.key().stream().map(assigning).collect(joining(" AND stored."))),
            given.parameters()));
  }

  /**
   * Returns a {@code VALUES} list. Its first row matches nothing, and only gives the parameters
   * their columns' types.
   */
  private ParameterizedSql typedValues(Table table, List<String> columns, List<Object> cells) {
    return new ParameterizedSql(
        columns.stream()
                .map(
                    column ->
                        "(SELECT "
                            + quote(column)
                            + " FROM "
                            + table(table.name())
                            + " WHERE false)")
                .collect(joining(", ", "VALUES (", "), "))
            + ParameterizedSql.repeated(
                "(" + ParameterizedSql.repeated("?", ", ", columns.size()) + ")",
                ", ",
                cells.size() / columns.size()),
        cells);
  }

  /**
   * Passes each column as one array, so that the statement is planned once for any number of rows.
   * The arrays' types have no length or precision, because a cast would cut a value where the
   * insert refuses it.
   */
  @Override
  public Optional<ParameterizedSql> selectGivenRows(List<Column> columns, List<Object> cells) {
    List<String> types = columns.stream().map(Column::declared).toList();
    if (!ARRAY_ELEMENT_TYPES.containsAll(types)) {
      return Optional.empty();
    }
    List<Object> arrays = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      arrays.add(
          PostgresArrayLiteralCodec.ofTexts(
              IntStream.iterate(i, cell -> cell < cells.size(), cell -> cell + columns.size())
                  .mapToObj(cells::get)
                  .toList()));
    }
    return Optional.of(
        new ParameterizedSql(
            types.stream()
                .map(type -> "?::pg_catalog." + type + "[]")
                .collect(joining(", ", "SELECT * FROM unnest(", ")")),
            arrays));
  }

  @Override
  public boolean batchesGeneratedKeys(List<Column> wanted) {
    return wanted.stream()
        .allMatch(column -> selectExpression(column).equals(quote(column.name())));
  }

  @Override
  public String insertOptions() {
    return " OVERRIDING SYSTEM VALUE";
  }

  @Override
  public ColumnType verbatimType(Column column) {
    return column.type() instanceof ColumnType.JsonTree
            || column.type() instanceof ColumnType.ArrayOf
        ? new ColumnType.Characters(ColumnType.UNLIMITED)
        : column.type();
  }

  @Override
  public Value read(ResultSet row, int index, Column column) throws SQLException {
    String text = row.getString(index);
    return text == null ? NULL : read(text, column);
  }

  /** Reads the text that {@link #selectExpression} selects. */
  private Value read(String text, Column column) {
    return isUnchecked(column)
        ? SqlAsciiDatabaseTextReader.readEscaped(text, column)
        : PostgresLiteralCodec.read(text, column);
  }

  /**
   * Sets the transaction's time zone around the writes. If a write fails, the rollback resets the
   * zone.
   */
  @Override
  public void writeAtOffset(
      SqlConnection sql, ZoneOffset offset, Table table, Consumer<Table> writes) {
    sql.execute("SET LOCAL TIME ZONE INTERVAL '" + offset + "' HOUR TO MINUTE");
    writes.accept(table);
    sql.execute("SET LOCAL TIME ZONE 'UTC'");
  }

  @Override
  public boolean holdsInstants(Column column) {
    return column.declared().startsWith("timestamptz");
  }

  /** Sends a value as text of unspecified type, which the server parses as the column's type. */
  @Override
  public Object parameter(Value value, Column column) {
    if (value instanceof Value.Invalid invalid) {
      return SqlAsciiDatabaseTextReader.comparand(invalid, column);
    }
    return isMoney(column) && value instanceof Value.Decimal amount
        ? amount.value()
        : PostgresLiteralCodec.write(value, column.type());
  }

  /**
   * Locks the tables before the snapshot is taken, because a rewritten table looks empty to a
   * snapshot from before the rewrite.
   */
  @Override
  public List<String> beginSnapshot(List<String> tables) {
    return List.of(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '1s'; LOCK "
            + tables.stream().map(this::table).collect(joining(", "))
            + " IN ACCESS SHARE MODE");
  }

  /**
   * Sets a lock timeout far below the server's deadlock timeout, so that Twinbase gives way and no
   * application becomes the deadlock victim.
   */
  @Override
  public List<String> beginWrites() {
    return List.of("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '200ms'");
  }

  /** Even a scan locks only the rows that it deletes. */
  @Override
  public Optional<ParameterizedSql> multiRowDelete(Table table, List<Object> keys) {
    ParameterizedSql where = among(table.column(table.key().get(0)), keys);
    return Optional.of(
        new ParameterizedSql(
            "DELETE FROM " + table(table.name()) + " WHERE " + where.text(), where.parameters()));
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
  public Optional<BinaryOperator<String>> awaitingLocks(boolean byKey) {
    return Optional.of((selectFrom, where) -> selectFrom + " WHERE " + where + " FOR UPDATE");
  }

  @Override
  public Optional<BinaryOperator<String>> skippingLocked(SqlConnection sql, boolean byKey) {
    return Optional.of(
        (selectFrom, where) -> selectFrom + " WHERE " + where + " FOR UPDATE SKIP LOCKED");
  }

  @Override
  public boolean pipelinesBegin() {
    return true;
  }

  @Override
  public Savepoints savepoints() {
    return Savepoints.PIPELINED;
  }

  @Override
  public String declare(ColumnType type, boolean inKey) {
    if (type instanceof ColumnType.Whole whole) {
      return whole.max().toBigInteger().bitLength() > 63
          ? "numeric(20)"
          : whole.wide() ? "bigint" : "integer";
    } else if (type instanceof ColumnType.Exact exact) {
      return exact.precision() == ColumnType.UNLIMITED
          ? "numeric"
          : "numeric(" + exact.precision() + "," + exact.scale() + ")";
    } else if (type instanceof ColumnType.Floating) {
      return "double precision";
    } else if (type instanceof ColumnType.Truth) {
      return "boolean";
    } else if (type instanceof ColumnType.Binary) {
      return "bytea";
    } else if (type instanceof ColumnType.Date) {
      return "date";
    } else if (type instanceof ColumnType.Timestamp timestamp) {
      return "timestamptz(" + Math.min(timestamp.digits(), 6) + ")";
    } else if (type instanceof ColumnType.ArrayOf array) {
      return declare(array.element(), false) + "[]";
    } else if (type instanceof ColumnType.Characters text) {
      return text.length() > 0 && text.length() <= LONGEST_VARCHAR
          ? "varchar(" + text.length() + ")"
          : "text";
    }
    return type instanceof ColumnType.Untyped && inKey ? "text" : "jsonb";
  }

  @Override
  public String autoIncrementClause() {
    return " GENERATED BY DEFAULT AS IDENTITY";
  }

  /** Classifies an error by the appendix "PostgreSQL Error Codes" of the PostgreSQL manual. */
  @Override
  public RuntimeException translate(SQLException error) {
    String state = String.valueOf(error.getSQLState());
    if (LOCKED_STATES.matcher(state).matches()) {
      return new StoreRefusedException(
          StoreRefusedException.Kind.BUSY, "another transaction holds its lock");
    } else if (CONSTRAINT_STATES.matcher(state).matches()
        || (state.equals("42501") && isFromRoutine(error))) {
      return new StoreRefusedException(StoreRefusedException.Kind.BLOCKED, displayMessage(error));
    } else if (BAD_VALUE_STATES.matcher(state).matches()) {
      return new StoreRefusedException(StoreRefusedException.Kind.MISFIT, displayMessage(error));
    }
    return problem(error);
  }

  Problem problem(SQLException error) {
    String state = String.valueOf(error.getSQLState());
    String store = "Store " + settings.name();
    String message = displayMessage(error);
    // The driver verifies the host name itself, and its message names the verifier class in every
    // language.
    Optional<String> distrust =
        message.contains("PgjdbcHostnameVerifier")
            ? Optional.of("it was issued for a different host name")
            : PemTlsLoader.whyDistrusted(error);
    if (distrust.isPresent()) {
      return settings.untrustedCertificate(
          distrust.get(), PostgresConnectionFactory.CA_OPTION, error);
    } else if (state.startsWith("28") || state.equals("08004")) {
      return Problem.setup(
          store + " refused the login: " + message + ".",
          "Check the user and password in its URL, and the server's pg_hba.conf.",
          error);
    } else if (state.matches("08...|57P0.")) {
      return Problem.unreachable(
          store + " cannot be reached: " + message + ".",
          "Check that the server is running, and that the host and port in the store's URL are"
              + " correct.",
          error);
    }
    return switch (state) {
      case "3D000" ->
          Problem.setup(
              store + " does not exist: " + message + ".",
              "Create the database, or correct its URL.",
              error);
      case "42501" ->
          Problem.setup(
              store + " lacks a privilege: " + message + ".",
              "Grant the privilege to the user in the store's URL. A schema needs USAGE, and"
                  + " 'twinbase check' lists the other grants.",
              error);
      case "25006" ->
          Problem.setup(store + " is read-only.", "Point its URL at the primary server.", error);
      default ->
          Problem.unreachable(
              store + " failed: " + message + ".",
              "Run 'twinbase check', and see the server's log.",
              error);
    };
  }

  private static boolean isFromRoutine(SQLException error) {
    ServerErrorMessage server = fromServer(error);
    return server != null && server.getWhere() != null;
  }

  private static @Nullable ServerErrorMessage fromServer(SQLException error) {
    return requireNonNullElse(error.getNextException(), error) instanceof PSQLException own
        ? own.getServerErrorMessage()
        : null;
  }

  /**
   * Returns the text to show for an error. The error's detail, which quotes the row, is never
   * included. The message itself may also quote values if it comes from a routine or a failed
   * conversion, so it is then withheld if the store hides values.
   */
  private String displayMessage(SQLException error) {
    String state = String.valueOf(error.getSQLState());
    return isFromRoutine(error) || BAD_CONVERSION_STATES.matcher(state).matches()
        ? settings.withoutValues(message(error), SqlStateDescriptions.describe(state))
        : message(error);
  }

  /**
   * Returns the error's message without the statement and its values, which the driver's own
   * message for a batch quotes.
   */
  private static String message(SQLException error) {
    ServerErrorMessage server = fromServer(error);
    return String.valueOf(
            server == null
                ? requireNonNullElse(error.getNextException(), error).getMessage()
                : server.getMessage())
        .transform(text -> MESSAGE_END.matcher(text).replaceFirst(""));
  }

  /**
   * Counts every error except those about the connection or the server, because a trigger may raise
   * any code.
   */
  @Override
  public boolean isStatementFault(SQLException error) {
    return error.getSQLState() != null
        && !error.getSQLState().matches("(08|25|28|40|53|57|58|XX).*");
  }
}
