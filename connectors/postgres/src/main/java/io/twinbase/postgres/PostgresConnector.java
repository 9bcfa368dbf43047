package io.twinbase.postgres;

import io.twinbase.jdbc.TimeZoneSettingApplier;
import io.twinbase.spi.Connector;
import io.twinbase.spi.LedgerHost;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import java.sql.Connection;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/** The connector for {@code postgresql://} and {@code postgres://} URLs. */
public final class PostgresConnector implements Connector, LedgerHost {
  // The driver's logging is turned off, because it logs a URL that it cannot parse. Its errors
  // reach Twinbase as exceptions.
  private static final Logger DRIVER = Logger.getLogger("org.postgresql");

  /** For {@link java.util.ServiceLoader}. */
  public PostgresConnector() {
    DRIVER.setLevel(Level.OFF);
  }

  @Override
  public List<String> schemes() {
    return List.of("postgresql", "postgres");
  }

  @Override
  public List<String> keys() {
    return List.of(TimeZoneSettingApplier.KEY);
  }

  @Override
  public Store open(StoreSettings settings) {
    PostgresStore store = new PostgresStore(settings, new PostgresConnectionFactory(settings));
    store.now();
    return store;
  }

  @Override
  public Connection connect(StoreSettings settings) {
    return new PostgresConnectionFactory(settings).connectForLedger();
  }
}
