package io.twinbase.jdbc.generic;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.LocalTimeConverter;
import io.twinbase.core.schema.ValueCaster;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlValueConverter;
import java.sql.JDBCType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Maps JDBC types to column types, and converts their values. Times are passed with a UTC calendar,
 * which even old drivers accept.
 */
final class JdbcTypeMapper {
  private static final int MOST_DIGITS = 31;
  private static final int KEY_CHARACTERS = 200;
  private static final int INLINE_CHARACTERS = 4000;

  private JdbcTypeMapper() {}

  /** Returns the {@link Column#declared} text for a code in {@link Types}. */
  static String declared(int kind) {
    return "JDBC " + kind;
  }

  static int kindOf(Column column) {
    return column.declared().startsWith("JDBC ")
        ? Integer.parseInt(column.declared().substring("JDBC ".length()))
        : Types.VARCHAR;
  }

  /** Returns the column type for a JDBC type. An unknown type is read and written as text. */
  static ColumnType of(int kind, String name, int size, int scale) {
    int length = size <= 0 || size >= 1_000_000_000 ? ColumnType.UNLIMITED : size;
    if (name.equalsIgnoreCase("UUID")) {
      return new ColumnType.Characters(36);
    }
    return switch (kind) {
      case Types.TINYINT, Types.SMALLINT -> ColumnType.Whole.signed(16);
      case Types.INTEGER -> ColumnType.Whole.signed(32);
      case Types.BIGINT -> ColumnType.Whole.signed(64);
      case Types.DECIMAL, Types.NUMERIC ->
          size <= 0 || size > 1000 || name.equalsIgnoreCase("DECFLOAT")
              ? new ColumnType.Exact(ColumnType.UNLIMITED, 0)
              : new ColumnType.Exact(size, scale);
      case Types.REAL, Types.FLOAT, Types.DOUBLE -> new ColumnType.Floating(kind == Types.REAL);
      case Types.BIT, Types.BOOLEAN -> new ColumnType.Truth();
      case Types.DATE -> new ColumnType.Date();
      case Types.TIMESTAMP, Types.TIMESTAMP_WITH_TIMEZONE ->
          new ColumnType.Timestamp(Math.min(scale, 9));
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB ->
          new ColumnType.Binary(length);
      case Types.CHAR, Types.VARCHAR, Types.NCHAR, Types.NVARCHAR ->
          new ColumnType.Characters(length);
      default -> new ColumnType.Characters(ColumnType.UNLIMITED);
    };
  }

  /**
   * Returns the type to declare for a new column. {@code names} holds the database's own type
   * names; see {@link JdbcDatabaseCapabilities#typeNames}.
   */
  static String declare(ColumnType type, boolean inKey, Map<Integer, String> names) {
    Function<List<Integer>, String> first =
        kinds ->
            kinds.stream()
                .flatMap(kind -> Stream.ofNullable(names.get(kind)))
                .findFirst()
                .orElse(JDBCType.valueOf(kinds.get(0)).getName());
    if (type instanceof ColumnType.Whole whole) {
      return whole.max().toBigInteger().bitLength() > 63
          ? "DECIMAL(20,0)"
          : first.apply(List.of(whole.wide() ? Types.BIGINT : Types.INTEGER));
    } else if (type instanceof ColumnType.Exact exact) {
      return exact.precision() <= MOST_DIGITS
          ? "DECIMAL(" + exact.precision() + "," + exact.scale() + ")"
          : "DECIMAL(" + MOST_DIGITS + ",10)";
    } else if (type instanceof ColumnType.Floating) {
      return "DOUBLE PRECISION";
    } else if (type instanceof ColumnType.Truth) {
      return first.apply(List.of(Types.BOOLEAN, Types.SMALLINT));
    } else if (type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp) {
      return first.apply(List.of(type instanceof ColumnType.Date ? Types.DATE : Types.TIMESTAMP));
    } else if (type instanceof ColumnType.Binary binary) {
      return inKey
          ? "VARBINARY(" + Math.min(binary.length(), KEY_CHARACTERS) + ")"
          : first.apply(List.of(Types.BLOB, Types.LONGVARBINARY));
    }
    int length =
        Math.min(
            type instanceof ColumnType.Characters text ? text.length() : ColumnType.UNLIMITED,
            inKey ? KEY_CHARACTERS : ColumnType.UNLIMITED);
    return length <= INLINE_CHARACTERS
        ? "VARCHAR(" + length + ")"
        : first.apply(List.of(Types.CLOB, Types.LONGVARCHAR));
  }

  private static Calendar utc() {
    return GregorianCalendar.from(Instant.EPOCH.atZone(ZoneOffset.UTC));
  }

  static Value read(ResultSet row, int index, Column column) throws SQLException {
    ColumnType type = column.type();
    Optional<Value> value;
    if (type instanceof ColumnType.Binary) {
      value = Optional.ofNullable(row.getBytes(index)).map(Value.Bytes::new);
    } else if (type instanceof ColumnType.Floating) {
      value = Optional.of(new Value.Real(row.getDouble(index)));
    } else if (type instanceof ColumnType.Truth) {
      value = Optional.of(new Value.Bool(row.getBoolean(index)));
    } else if (type instanceof ColumnType.Whole || type instanceof ColumnType.Exact) {
      value = Optional.ofNullable(row.getBigDecimal(index)).map(Value.Decimal::new);
    } else if (type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp) {
      value =
          Optional.ofNullable(row.getTimestamp(index, utc()))
              .map(
                  moment -> LocalTimeConverter.fromLocal(type, new Value.Time(moment.toInstant())));
    } else {
      value = Optional.ofNullable(row.getString(index)).map(Value.Text::new);
    }
    return row.wasNull() ? NULL : value.map(type::fitOrKeep).orElse(NULL);
  }

  static Object parameter(Value value, Column column) {
    if (value instanceof Value.Time || value instanceof Value.Day) {
      Timestamp moment = Timestamp.from(ValueCaster.moment(value).orElseThrow());
      return (SqlConnection.ParameterBinding)
          (statement, index) -> statement.setTimestamp(index, moment, utc());
    }
    return value instanceof Value.Bool bool
        ? bool.value()
        : SqlValueConverter.parameter(value, column);
  }
}
