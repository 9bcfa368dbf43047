package io.twinbase.mysql;

import io.twinbase.testkit.SharedTestServers;

final class MySqlTest extends MySqlContract {
  MySqlTest() {
    super(SharedTestServers.MYSQL);
  }
}
