package io.twinbase.mysql;

import io.twinbase.jdbc.SqlConnection;
import java.util.Locale;

/** How a server compares the names of databases and tables, by {@code lower_case_table_names}. */
enum TableNameCaseSensitivity {
  SENSITIVE,
  INSENSITIVE;

  static TableNameCaseSensitivity of(SqlConnection sql) {
    return sql.number("SELECT @@lower_case_table_names") == 0 ? SENSITIVE : INSENSITIVE;
  }

  boolean isSame(String name, String other) {
    return fold(name).equals(fold(other));
  }

  /**
   * Returns a name in the form in which the server compares it. Two names mean the same database or
   * table if these forms are equal.
   */
  String fold(String name) {
    return this == SENSITIVE ? name : name.toLowerCase(Locale.ROOT);
  }
}
