package io.twinbase.mysql;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TWINBASE_OLDEST_MYSQL", matches = ".+")
final class OldestMySqlTest extends MySqlContract {
  OldestMySqlTest() {
    super(SharedTestServers.OLDEST_MYSQL);
  }
}
