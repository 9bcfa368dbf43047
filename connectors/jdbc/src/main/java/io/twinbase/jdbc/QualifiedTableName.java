package io.twinbase.jdbc;

import org.jspecify.annotations.Nullable;

/**
 * A table's name, with its schema unless that is the session's own. The first dot parts the two.
 */
public record QualifiedTableName(@Nullable String schema, String table) {
  public static QualifiedTableName parse(String name) {
    int dot = name.indexOf('.');
    return dot < 0
        ? new QualifiedTableName(null, name)
        : new QualifiedTableName(name.substring(0, dot), name.substring(dot + 1));
  }

  /** How a mapping names a table, in a session whose schema is {@code home}. */
  public static String shown(String home, String schema, String table) {
    return schema.equals(home) && !table.contains(".") ? table : schema + "." + table;
  }

  public String quoted(SqlStoreDialect dialect) {
    return schema == null ? dialect.quote(table) : dialect.table(schema, table);
  }
}
