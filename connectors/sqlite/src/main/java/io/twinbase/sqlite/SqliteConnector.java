package io.twinbase.sqlite;

import io.twinbase.jdbc.TimeZoneSettingApplier;
import io.twinbase.spi.Connector;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import java.util.List;

/** The connector for {@code sqlite:FILE} URLs. */
public final class SqliteConnector implements Connector {
  /** For {@link java.util.ServiceLoader}. */
  public SqliteConnector() {}

  @Override
  public List<String> schemes() {
    return List.of("sqlite");
  }

  @Override
  public List<String> keys() {
    return List.of(TimeZoneSettingApplier.KEY, SqliteEpochTimeCodec.KEY);
  }

  @Override
  public Store open(StoreSettings settings) {
    return new SqliteStore(settings);
  }
}
