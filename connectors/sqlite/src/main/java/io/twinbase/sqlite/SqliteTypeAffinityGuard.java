package io.twinbase.sqlite;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.jdbc.SqlValueConverter;
import java.util.regex.Pattern;

/**
 * Keeps SQLite's type affinity from changing a value that is written. A column whose declared type
 * SQLite does not know, such as {@code JSON}, {@code UUID} or {@code DECIMAL}, has numeric
 * affinity: text that looks like a number is stored as a 64-bit integer or a double.
 *
 * @see <a href="https://sqlite.org/datatype3.html#type_affinity">Type Affinity</a>
 */
final class SqliteTypeAffinityGuard {
  private static final Pattern KEEPS_TEXT = Pattern.compile("(?i)CHAR|CLOB|TEXT|BLOB");

  // SQLite stops reading a number at a NUL character, and drops the rest of the text.
  private static final Pattern NUMBER =
      Pattern.compile("(?s)\\s*+[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?\\s*+(\\x00.*)?");

  private static final ColumnType INTEGER = ColumnType.Whole.signed(64);
  private static final ColumnType ANY = new ColumnType.Untyped();

  private SqliteTypeAffinityGuard() {}

  /**
   * The JDBC object that SQLite stores as exactly this value.
   *
   * @throws ValueMismatchException if the column would round the value, or turn text into a number
   */
  static Object parameter(Value value, Column column) {
    if (turnsIntoNumber(value, column)) {
      throw new ValueMismatchException(
          "SQLite would turn the text "
              + Values.brief(value)
              + " into a number in a column of type "
              + column.declared()
              + "; declare the column as TEXT");
    }
    boolean isFraction = value instanceof Value.Decimal || value instanceof Value.Real;
    if (column.type() instanceof ColumnType.JsonTree) {
      return isFraction && isNumeric(column)
          ? exactNumber(value, "declare the column as JSON TEXT, which keeps every digit")
          : SqlValueConverter.parameter(value, column);
    }
    return value instanceof Value.Decimal
            || (isFraction && column.type() instanceof ColumnType.Untyped && isNumeric(column))
        ? exactNumber(value, "use fewer digits, or keep the number as a string in a TEXT column")
        : SqlValueConverter.parameter(value, column);
  }

  /** Whether the value is text that the column cannot hold, such as "007" for a UUID column. */
  static boolean turnsIntoNumber(Value value, Column column) {
    return column.type() instanceof ColumnType.Untyped
        && value instanceof Value.Text text
        && isNumeric(column)
        && NUMBER.matcher(text.value()).matches();
  }

  /**
   * Whether a JSON or untyped column has numeric affinity. The declared type of such a column never
   * contains INT.
   */
  private static boolean isNumeric(Column column) {
    return !column.declared().isEmpty() && !KEEPS_TEXT.matcher(column.declared()).find();
  }

  /**
   * Returns a number in a form that SQLite stores exactly. A whole number is bound as an integer,
   * because SQLite would turn a large double into the integer of its binary value, whose digits
   * differ from those that the double prints as.
   */
  private static Object exactNumber(Value number, String fix) {
    if (INTEGER.fitOrKeep(number) instanceof Value.Int whole) {
      return whole.value();
    } else if (ANY.fitOrKeep(number) instanceof Value.Real real) {
      return real.value();
    }
    throw new ValueMismatchException(
        "SQLite would round " + Values.brief(number) + " to 15 digits; " + fix);
  }
}
