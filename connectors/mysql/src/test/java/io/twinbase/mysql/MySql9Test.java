package io.twinbase.mysql;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TWINBASE_MYSQL9", matches = ".+")
final class MySql9Test extends MySqlContract {
  MySql9Test() {
    super(SharedTestServers.MYSQL9);
  }
}
