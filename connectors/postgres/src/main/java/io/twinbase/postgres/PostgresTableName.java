package io.twinbase.postgres;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table's name as mappings write it: {@code table} on the search path, and otherwise {@code
 * schema.table}. Names are case-sensitive, and a part that contains a dot is written in double
 * quotes.
 */
record PostgresTableName(@Nullable String schema, String table) {
  private static final String PART = "(\"(?:[^\"]|\"\")++\"|[^.\"]++)";
  private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);

  /** The SQL for the schema and the table of the {@code pg_class} row with this alias. */
  static String selecting(String alias) {
    return "(SELECT nspname FROM pg_namespace WHERE oid = %1$s.relnamespace AND NOT pg_table_is_visible(%1$s.oid)), %1$s.relname"
        .formatted(alias);
  }

  /** Reads what {@link #selecting} selects. */
  static PostgresTableName read(ResultSet row, int index) throws SQLException {
    return new PostgresTableName(row.getString(index), row.getString(index + 1));
  }

  static PostgresTableName parse(String name) {
    Matcher parts = NAME.matcher(name);
    return parts.matches()
        ? new PostgresTableName(
            parts.group(1) == null ? null : unquote(parts.group(1)), unquote(parts.group(2)))
        : new PostgresTableName(null, name);
  }

  String sql() {
    return (schema == null ? "" : quote(schema) + ".") + quote(table);
  }

  @Override
  public String toString() {
    return (schema == null ? "" : spell(schema) + ".") + spell(table);
  }

  static String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  private static String spell(String part) {
    return part.contains(".") || part.contains("\"") ? quote(part) : part;
  }

  private static String unquote(String part) {
    return part.startsWith("\"")
        ? part.substring(1, part.length() - 1).replace("\"\"", "\"")
        : part;
  }
}
