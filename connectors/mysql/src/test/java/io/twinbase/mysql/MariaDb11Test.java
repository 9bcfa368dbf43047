package io.twinbase.mysql;

import io.twinbase.testkit.SharedTestServers;

final class MariaDb11Test extends MariaDbContract {
  MariaDb11Test() {
    super(SharedTestServers.MARIADB11);
  }
}
