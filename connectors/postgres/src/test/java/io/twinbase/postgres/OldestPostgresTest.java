package io.twinbase.postgres;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The connector on the oldest PostgreSQL that Twinbase accepts. */
@EnabledIfEnvironmentVariable(named = "TWINBASE_OLDEST_POSTGRES", matches = ".+")
final class OldestPostgresTest extends PostgresStoreTest {
  @Override
  SharedTestServers server() {
    return SharedTestServers.OLDEST_POSTGRES;
  }
}
