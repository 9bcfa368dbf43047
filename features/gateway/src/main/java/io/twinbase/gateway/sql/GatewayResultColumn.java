package io.twinbase.gateway.sql;

import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlTypeCoercions;
import java.math.MathContext;
import java.math.RoundingMode;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import org.apache.calcite.avatica.ColumnMetaData;
import org.jspecify.annotations.Nullable;

/** A result column as the SQL store describes it, with the wire format of its values. */
public record GatewayResultColumn(WireFormat form, ColumnMetaData description) {
  /**
   * How a value is sent to the driver. Dates and times are sent as text, so that they keep every
   * digit and no time zone shifts them.
   */
  enum WireFormat {
    WHOLE(Types.BIGINT, ColumnMetaData.Rep.LONG),
    EXACT(Types.DECIMAL, ColumnMetaData.Rep.NUMBER),
    REAL(Types.DOUBLE, ColumnMetaData.Rep.DOUBLE),
    MOMENT(Types.VARCHAR, ColumnMetaData.Rep.STRING),
    BYTES(Types.VARBINARY, ColumnMetaData.Rep.BYTE_STRING),
    TEXT(Types.VARCHAR, ColumnMetaData.Rep.STRING);

    final int type;
    final ColumnMetaData.Rep representation;

    WireFormat(int type, ColumnMetaData.Rep representation) {
      this.type = type;
      this.representation = representation;
    }

    static WireFormat of(String className) {
      return switch (className.substring(className.lastIndexOf('.') + 1)) {
        case "Boolean", "Byte", "Short", "Integer", "Long" -> WHOLE;
        case "BigInteger", "BigDecimal" -> EXACT;
        case "Float", "Double" -> REAL;
        case "Timestamp" -> MOMENT;
        case "[B", "byte[]", "Blob" -> BYTES;
        default -> TEXT;
      };
    }
  }

  public static List<GatewayResultColumn> of(ResultSetMetaData columns) throws SQLException {
    List<GatewayResultColumn> gatewayResultColumns = new ArrayList<>();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      WireFormat form = WireFormat.of(columns.getColumnClassName(i));
      gatewayResultColumns.add(
          new GatewayResultColumn(
              form,
              new ColumnMetaData(
                  i - 1,
                  columns.isAutoIncrement(i),
                  columns.isCaseSensitive(i),
                  true,
                  false,
                  columns.isNullable(i),
                  columns.isSigned(i),
                  columns.getColumnDisplaySize(i),
                  columns.getColumnLabel(i),
                  columns.getColumnName(i),
                  columns.getSchemaName(i),
                  columns.getPrecision(i),
                  columns.getScale(i),
                  columns.getTableName(i),
                  columns.getCatalogName(i),
                  ColumnMetaData.scalar(
                      form.type, columns.getColumnTypeName(i), form.representation),
                  true,
                  false,
                  false,
                  form == WireFormat.BYTES
                      ? byte[].class.getName()
                      : columns.getColumnClassName(i))));
    }
    return gatewayResultColumns;
  }

  /** Describes a column of a result that the gateway creates itself. */
  public static GatewayResultColumn named(String label, Class<?> type) {
    WireFormat form = WireFormat.of(type.getName());
    return new GatewayResultColumn(
        form,
        new ColumnMetaData(
            0,
            false,
            false,
            false,
            false,
            ResultSetMetaData.columnNullable,
            true,
            0,
            label,
            label,
            "",
            0,
            0,
            "",
            "",
            ColumnMetaData.scalar(form.type, form.name(), form.representation),
            true,
            false,
            false,
            type.getName()));
  }

  @Nullable Object read(ResultSet row, int column) throws SQLException {
    Object value =
        switch (form) {
          case WHOLE -> row.getLong(column);
          case EXACT -> row.getBigDecimal(column);
          case REAL -> row.getDouble(column);
          case BYTES -> row.getBytes(column);
          case TEXT -> row.getString(column);
          case MOMENT -> moment(row, column);
        };
    return value instanceof Number && row.wasNull() ? null : value;
  }

  /**
   * Reads a timestamp through a UTC calendar. The driver's own text passes through the JVM's time
   * zone, in which an hour may be missing each spring.
   */
  private @Nullable Object moment(ResultSet row, int column) throws SQLException {
    Calendar fields = Calendar.getInstance(TimeZone.getTimeZone(ZoneOffset.UTC), Locale.ROOT);
    Timestamp time = row.getTimestamp(column, fields);
    if (time == null) {
      return row.getString(column);
    }
    fields.setTime(time);
    return toWire(
        new GatewayExpressionOperand.DateTime(
            String.format(
                Locale.ROOT,
                "%1$tF %1$tT.%2$06d",
                fields,
                time.toInstant().get(ChronoField.MICRO_OF_SECOND)),
            0));
  }

  /** Converts a value that the gateway computed to the form in which the server would send it. */
  public @Nullable Object toWire(GatewayExpressionOperand value) {
    return value == GatewayExpressionOperand.NULL
        ? null
        : switch (form) {
          case WHOLE -> MySqlTypeCoercions.decimal(value).longValue();
          case EXACT ->
              (value instanceof GatewayExpressionOperand.Exact exact
                      ? exact.value()
                      : MySqlTypeCoercions.decimal(value))
                  .setScale(description.scale, RoundingMode.HALF_UP);
          case REAL ->
              description.columnClassName.equals(Float.class.getName())
                  ? MySqlTypeCoercions.decimal(value).round(new MathContext(6)).doubleValue()
                  : MySqlTypeCoercions.real(value);
          case BYTES -> MySqlTypeCoercions.bytes(value);
          case MOMENT ->
              MySqlTypeCoercions.moment(value)
                  .full()
                  .substring(0, GatewayExpressionOperand.DateTime.lengthOf(description.scale));
          case TEXT -> MySqlTypeCoercions.text(value);
        };
  }
}
