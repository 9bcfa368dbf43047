package io.twinbase.postgres;

import io.twinbase.testkit.SharedTestServers;

/** The connector on PostgreSQL 18. */
final class Postgres18Test extends PostgresStoreTest {
  @Override
  SharedTestServers server() {
    return SharedTestServers.POSTGRES18;
  }
}
