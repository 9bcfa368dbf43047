package io.twinbase.mysql;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TWINBASE_OLDEST_MARIADB", matches = ".+")
final class OldestMariaDbTest extends MariaDbContract {
  OldestMariaDbTest() {
    super(SharedTestServers.OLDEST_MARIADB);
  }
}
