package io.twinbase.mysql;

import io.twinbase.testkit.SharedTestServers;

final class MariaDbTest extends MariaDbContract {
  MariaDbTest() {
    super(SharedTestServers.MARIADB);
  }
}
