package io.twinbase.standin.sql;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.h2.api.Trigger;
import org.jspecify.annotations.Nullable;

/**
 * A base class for H2 triggers that need their table's column names. The names can be cached,
 * because H2 creates a new trigger instance when the table is altered.
 */
abstract class ColumnAwareH2Trigger implements Trigger {
  String schema = "";
  String table = "";
  String name = "";
  private @Nullable List<String> columns;

  @Override
  public final void init(
      Connection h2,
      String schemaName,
      String triggerName,
      String tableName,
      boolean before,
      int type) {
    schema = schemaName;
    table = TestDoubleJdbcQueries.original(tableName);
    name = triggerName.replaceFirst(".*_COPY_\\d+_\\d+_", "");
  }

  final List<String> columns(Connection h2) throws SQLException {
    if (columns == null) {
      columns = TestDoubleJdbcQueries.ofColumns(h2, "column_name", schema, table);
    }
    return columns;
  }
}
