package io.twinbase.jdbc.generic;

import io.twinbase.jdbc.JdbcConnectionOpener;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.TimeZoneSettingApplier;
import io.twinbase.spi.Connector;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.function.Function;

/**
 * The connector for a {@code jdbc:} URL that no other connector handles. The URL is passed to its
 * driver unchanged.
 */
public final class GenericConnector implements Connector {
  private static final String USER = "user";

  /** For {@link ServiceLoader}. */
  public GenericConnector() {}

  @Override
  public List<String> schemes() {
    return List.of(StoreUrl.JDBC);
  }

  @Override
  public List<String> keys() {
    return List.of(USER, TimeZoneSettingApplier.KEY);
  }

  @Override
  public Store open(StoreSettings settings) {
    Properties login = new Properties();
    Optional.ofNullable(settings.options().details())
        .flatMap(details -> details.find(USER))
        .ifPresent(user -> login.setProperty(USER, user.text()));
    Optional.ofNullable(settings.url().password())
        .ifPresent(password -> login.setProperty("password", password));
    Function<SqlStoreDialect, SqlConnection> connector =
        dialect ->
            JdbcConnectionOpener.open(
                GenericConnector.class,
                "jdbc:" + settings.url().address(),
                login,
                dialect,
                List.of());
    try (SqlConnection probe =
        connector.apply(new GenericJdbcDialect(settings, JdbcDatabaseCapabilities.UNKNOWN))) {
      return new GenericJdbcStore(
          settings,
          new GenericJdbcDialect(settings, probe.withConnection(JdbcDatabaseCapabilities::of)),
          connector);
    }
  }
}
