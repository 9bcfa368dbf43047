package io.twinbase.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.jdbc.RowLevelSecurityChecker;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.TimeZoneSettingApplier;
import io.twinbase.spi.Connector;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import java.util.List;

/** Opens Oracle stores from {@code oracle://} URLs and from the thin driver's own URL form. */
public final class OracleConnector implements Connector {
  /** Called by {@link java.util.ServiceLoader}. */
  public OracleConnector() {}

  @Override
  public List<String> schemes() {
    return List.of("oracle");
  }

  @Override
  public List<String> keys() {
    return List.of(RowLevelSecurityChecker.KEY, TimeZoneSettingApplier.KEY);
  }

  @Override
  public Store open(StoreSettings settings) {
    OracleConnectionFactory connectionFactory = new OracleConnectionFactory(settings);
    try (SqlConnection probe = connectionFactory.connect(new OracleDialect(settings, UTF_8))) {
      String name =
          probe
              .strings(
                  "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'")
              .get(0);
      return new OracleStore(
          settings, connectionFactory, new OracleDialect(settings, OracleTypeMapper.charset(name)));
    }
  }
}
