package io.twinbase.standin.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.spi.Json;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import org.h2.util.JSR310Utils;
import org.h2.value.Value;
import org.jspecify.annotations.Nullable;

/** Implements the SQL Server functions that H2 lacks. */
public final class TransactSqlFunctions {
  private static final int STYLE_HEX = 2;

  private TransactSqlFunctions() {}

  public static String schemaName() {
    return "dbo";
  }

  public static String schemaName(String id) {
    return id;
  }

  public static String same(String id) {
    return id;
  }

  public static @Nullable String nothing(long id) {
    return null;
  }

  public static String columnName(long table, String id) {
    return id;
  }

  public static @Nullable String objectName(Connection h2, long id) throws SQLException {
    return TestDoubleJdbcQueries.one(
        h2, "SELECT name FROM standin.objects WHERE id = ?", String.class, id);
  }

  public static @Nullable String objectSchemaName(Connection h2, long id) throws SQLException {
    return TestDoubleJdbcQueries.one(
        h2, "SELECT home FROM standin.objects WHERE id = ?", String.class, id);
  }

  public static @Nullable Long objectId(Connection h2, String quoted) throws SQLException {
    return TestDoubleJdbcQueries.one(
        h2,
        "SELECT id FROM standin.objects WHERE ? IN ('[' || home || '].[' || name || ']', '[' ||"
            + " name || ']')",
        Long.class,
        quoted);
  }

  public static int codePage(@Nullable String collation, String property) {
    return 1252;
  }

  public static int hasPermission(Connection h2, String securable, String kind, String permission)
      throws SQLException {
    return TestDoubleJdbcQueries.column(h2, "SELECT privilege FROM standin.denied", String.class)
            .contains(permission)
        ? 0
        : 1;
  }

  public static int isJson(String text) {
    try {
      Json.parse(text.getBytes(UTF_8));
      return 1;
    } catch (ValueMismatchException e) {
      return 0;
    }
  }

  /** Implements CONVERT to text with a style. */
  public static @Nullable String styled(Value value, int style) {
    return switch (value.getValueType()) {
      case Value.TIMESTAMP -> value.getString().replace(' ', 'T');
      case Value.TIMESTAMP_TZ -> JSR310Utils.valueToInstant(value, null).toString();
      case Value.VARBINARY ->
          style == STYLE_HEX
              ? HexFormat.of().withUpperCase().formatHex(value.getBytes())
              : value.getString();
      default -> value.getString();
    };
  }
}
