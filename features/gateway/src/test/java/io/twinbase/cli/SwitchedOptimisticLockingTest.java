package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An application that loaded a document before a statement changed it must fail to save it. */
final class SwitchedOptimisticLockingTest {
  @Test
  void statementsRaiseTheCounterOfTheDocumentsThatTheyChange(@TempDir Path home)
      throws IOException, SQLException {
    try (GatewayTestFixture fixture =
            new GatewayTestFixture(
                home,
                SharedTestServers.MARIADB,
                "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1), (2, 2)",
                "'" + SharedTestServers.MONGODB.url("*") + "'",
                "t: {between: [shop.t, docs.t], version: docs.rev}");
        MongoClient client = MongoClients.create(SharedTestServers.MONGODB.url(fixture.database))) {
      fixture.start().project.expect(0, "migrate");
      fixture.switchOver("--all");
      GatewayTestFixture.update(fixture.connect(), "UPDATE t SET n = 2");
      GatewayTestFixture.update(fixture.connect(), "INSERT INTO t VALUES (3, 3)");

      assertThat(
              client
                  .getDatabase(fixture.database)
                  .getCollection("t")
                  .find()
                  .into(new ArrayList<>()))
          .containsExactlyInAnyOrder(
              Document.parse("{_id: 1, n: 2, rev: 1}"),
              Document.parse("{_id: 2, n: 2, rev: 0}"),
              Document.parse("{_id: 3, n: 3, rev: 0}"));
    }
  }
}
