package io.twinbase.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.spi.Json;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Locale;

/** Converts values to and from the forms that most SQL databases accept and return. */
public final class SqlValueConverter {
  private static final DateTimeFormatter TIMESTAMP =
      new DateTimeFormatterBuilder()
          .appendPattern("uuuu-MM-dd HH:mm:ss")
          .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
          .toFormatter(Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private SqlValueConverter() {}

  /**
   * Returns the JDBC object for a value. Dates and times are sent as text in UTC, so that no driver
   * applies the JVM's time zone.
   */
  public static Object parameter(Value value, Column column) {
    if (column.type() instanceof ColumnType.JsonTree) {
      return Json.compact(value);
    } else if (value instanceof Value.NonFinite) {
      throw new ValueMismatchException("the column cannot hold " + Values.text(value));
    } else if (value instanceof Value.Int whole) {
      return whole.value();
    } else if (value instanceof Value.Decimal decimal) {
      return decimal.value();
    } else if (value instanceof Value.Real real) {
      return real.value();
    } else if (value instanceof Value.Bool bool) {
      return bool.value() ? 1 : 0;
    } else if (value instanceof Value.Bytes bytes) {
      return bytes.value();
    }
    String text =
        value instanceof Value.Time time ? TIMESTAMP.format(time.value()) : Values.text(value);
    if (!(value instanceof Value.Text) && (text.startsWith("+") || text.startsWith("-"))) {
      throw new ValueMismatchException(text + " is not within the years 0 to 9999");
    }
    return text;
  }

  /**
   * Converts a column's text to a value of the column's type. Text that is not of that type stays
   * text.
   *
   * @throws ValueMismatchException for JSON that is ambiguous or exceeds the limits
   */
  public static Value ofText(String text, ColumnType type) {
    return type.fitOrKeep(
        type instanceof ColumnType.JsonTree
            ? Json.parse(text.getBytes(UTF_8))
            : new Value.Text(text));
  }

  /** Parses a number for a column's type. Throws {@link NumberFormatException} for other text. */
  public static Value ofNumber(String text, ColumnType type) {
    if (type instanceof ColumnType.Whole whole && text.length() < 19 && text.indexOf('.') < 0) {
      return whole.fitOrKeep(new Value.Int(Long.parseLong(text), whole.wide()));
    }
    return type.fitOrKeep(new Value.Decimal(new BigDecimal(text)));
  }
}
