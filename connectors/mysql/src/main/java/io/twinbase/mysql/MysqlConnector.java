package io.twinbase.mysql;

import io.twinbase.jdbc.TimeZoneSettingApplier;
import io.twinbase.spi.Connector;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import java.util.List;

/**
 * The connector for {@code mysql://} and {@code mariadb://} URLs. The product is detected from the
 * server, whichever scheme is used.
 */
public final class MysqlConnector implements Connector {
  /** For {@link java.util.ServiceLoader}. */
  public MysqlConnector() {}

  @Override
  public List<String> schemes() {
    return List.of("mysql", "mariadb");
  }

  @Override
  public List<String> keys() {
    return List.of(TimeZoneSettingApplier.KEY);
  }

  @Override
  public Store open(StoreSettings settings) {
    MysqlStore store = new MysqlStore(settings, new MysqlConnectionFactory(settings));
    store.now();
    return store;
  }
}
