package io.twinbase.standin.sql;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs small queries and statements on an H2 connection. */
final class TestDoubleJdbcQueries {
  private TestDoubleJdbcQueries() {}

  static <T> List<T> column(Connection h2, String sql, Class<T> type, Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = prepare(h2, sql, parameters);
        ResultSet rows = statement.executeQuery()) {
      List<T> values = new ArrayList<>();
      while (rows.next()) {
        values.add(rows.getObject(1, type));
      }
      return values;
    }
  }

  static <T> @Nullable T one(Connection h2, String sql, Class<T> type, Object... parameters)
      throws SQLException {
    List<T> values = column(h2, sql, type, parameters);
    return values.isEmpty() ? null : values.get(0);
  }

  static int run(Connection h2, String sql, Object... parameters) throws SQLException {
    try (PreparedStatement statement = prepare(h2, sql, parameters)) {
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  /**
   * Returns one attribute of each column of a table, in column order. The table's original name is
   * used, because H2 alters a table by copying it under a temporary name.
   */
  static List<String> ofColumns(Connection h2, String what, String schema, String table)
      throws SQLException {
    return column(
        h2,
        "SELECT "
            + what
            + " FROM INFORMATION_SCHEMA.columns WHERE table_schema = ? AND table_name = ? ORDER BY"
            + " ordinal_position",
        String.class,
        schema,
        original(table));
  }

  static String original(String name) {
    return name.replaceFirst("_COPY_\\d+_\\d+$", "");
  }

  private static PreparedStatement prepare(Connection h2, String sql, Object... parameters)
      throws SQLException {
    PreparedStatement statement = h2.prepareStatement(sql);
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }
}
