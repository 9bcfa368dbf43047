package io.twinbase.mongodb;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The connector on MongoDB 8. */
@EnabledIfEnvironmentVariable(named = "TWINBASE_MONGODB8", matches = ".+")
final class Mongo8Test extends MongoStoreTest {
  @Override
  SharedTestServers server() {
    return SharedTestServers.MONGODB8;
  }
}
