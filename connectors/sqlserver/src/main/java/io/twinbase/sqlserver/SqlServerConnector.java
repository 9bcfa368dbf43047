package io.twinbase.sqlserver;

import io.twinbase.jdbc.RowLevelSecurityChecker;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.TimeZoneSettingApplier;
import io.twinbase.spi.Connector;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Opens SQL Server stores from {@code sqlserver://} URLs and from the driver's own URL form with
 * semicolons.
 */
public final class SqlServerConnector implements Connector {
  // The driver's logging is switched off, because its errors also arrive as exceptions.
  private static final Logger DRIVER = Logger.getLogger("com.microsoft.sqlserver.jdbc");

  /** Called by {@link java.util.ServiceLoader}. */
  public SqlServerConnector() {
    DRIVER.setLevel(Level.OFF);
  }

  @Override
  public List<String> schemes() {
    return List.of("sqlserver");
  }

  @Override
  public List<String> keys() {
    return List.of(RowLevelSecurityChecker.KEY, TimeZoneSettingApplier.KEY);
  }

  @Override
  public Store open(StoreSettings settings) {
    SqlServerConnectionFactory connectionFactory = new SqlServerConnectionFactory(settings);
    try (SqlConnection probe = connectionFactory.connect(new SqlServerDialect(settings, false))) {
      boolean snapshots =
          probe.number(
                  "SELECT snapshot_isolation_state FROM sys.databases WHERE database_id = DB_ID()")
              == 1;
      return new SqlServerStore(
          settings, connectionFactory, new SqlServerDialect(settings, snapshots));
    }
  }
}
