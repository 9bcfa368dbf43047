package io.twinbase.jdbc;

import org.jspecify.annotations.Nullable;

/**
 * A table's name and schema. The schema is null for the session's default schema. In text, the
 * first dot separates the schema from the table.
 */
public record QualifiedTableName(@Nullable String schema, String table) {
  public static QualifiedTableName parse(String name) {
    int dot = name.indexOf('.');
    return dot < 0
        ? new QualifiedTableName(null, name)
        : new QualifiedTableName(name.substring(0, dot), name.substring(dot + 1));
  }

  /**
   * Returns the name by which a mapping refers to a table, when the default schema is {@code home}.
   */
  public static String shown(String home, String schema, String table) {
    return schema.equals(home) && !table.contains(".") ? table : schema + "." + table;
  }

  public String quoted(SqlStoreDialect dialect) {
    return schema == null ? dialect.quote(table) : dialect.table(schema, table);
  }
}
