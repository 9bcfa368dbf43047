package io.twinbase.standin.sql;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An H2 trigger that changes a row as SQL Server does when storing it. It rounds a datetime,
 * assigns the next rowversion, and converts GUIDs to upper case.
 */
public final class SqlServerRowStorageTrigger extends ColumnAwareH2Trigger {
  private @Nullable List<String> types;

  /** Called by H2. */
  public SqlServerRowStorageTrigger() {}

  @Override
  public void fire(Connection h2, Object[] before, Object[] after) throws SQLException {
    if (types == null) {
      types = TestDoubleJdbcQueries.ofColumns(h2, "remarks", schema, table);
    }
    for (int i = 0; i < after.length; i++) {
      String type = String.valueOf(types.get(i));
      if (type.startsWith("timestamp;")) {
        after[i] =
            TestDoubleJdbcQueries.one(h2, "VALUES NEXT VALUE FOR sys.rowversions", Long.class);
      } else if (type.startsWith("datetime;") && after[i] instanceof LocalDateTime time) {
        long ticks = Math.round(time.get(ChronoField.NANO_OF_SECOND) / 1e9 * 300);
        after[i] = time.withNano(0).plus(Math.round(ticks * 10 / 3.0), ChronoUnit.MILLIS);
      } else if (type.startsWith("uniqueidentifier;") && after[i] instanceof String guid) {
        after[i] = guid.toUpperCase(Locale.ROOT);
      }
    }
  }
}
