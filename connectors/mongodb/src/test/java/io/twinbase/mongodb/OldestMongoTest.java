package io.twinbase.mongodb;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The connector on the oldest MongoDB that Twinbase accepts. */
@EnabledIfEnvironmentVariable(named = "TWINBASE_OLDEST_MONGODB", matches = ".+")
final class OldestMongoTest extends MongoStoreTest {
  @Override
  SharedTestServers server() {
    return SharedTestServers.OLDEST_MONGODB;
  }
}
