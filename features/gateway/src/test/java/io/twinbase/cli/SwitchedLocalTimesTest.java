package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests that a switched table returns local times, while its documents hold instants. */
final class SwitchedLocalTimesTest {
  @Test
  void statementsSeeWhatTheColumnsWouldHold(@TempDir Path home) throws IOException, SQLException {
    try (GatewayTestFixture fixture =
            new GatewayTestFixture(
                home,
                SharedTestServers.MARIADB,
                """
                CREATE TABLE t (id INT PRIMARY KEY, at DATETIME);
                CREATE TABLE holiday (at DATETIME PRIMARY KEY);
                INSERT INTO t VALUES (1, '2025-01-15 12:00'), (2, '2025-03-30 02:30'), (3, '0000-00-00');
                INSERT INTO holiday VALUES ('2025-01-15 12:00')
                """,
                "'" + SharedTestServers.MONGODB.url("*") + "'",
                GatewayTestFixture.mappings("t"));
        MongoClient client = MongoClients.create(SharedTestServers.MONGODB.url(fixture.database))) {
      fixture.project.write(
          "twinbase.yaml",
          fixture
              .project
              .read("twinbase.yaml")
              .replaceFirst("shop: ('[^']*')", "shop: {url: $1, time_zone: Europe/Berlin}"));
      fixture.start().project.expect(0, "migrate");
      fixture.switchOver("--all");
      MongoDatabase documents = client.getDatabase(fixture.database);
      documents
          .getCollection("t")
          .insertOne(Document.parse("{_id: 4, at: ISODate('2025-10-26T01:30:00Z')}"));
      GatewayTestFixture.update(fixture.connect(), "INSERT INTO t VALUES (5, '2025-07-01 12:00')");

      assertThat(fixture.query("SELECT CONCAT(at) FROM t ORDER BY id"))
          .isEqualTo(
              "2025-01-15 12:00:00; 2025-03-30 02:30:00; 0000-00-00 00:00:00; 2025-10-26 02:30:00;"
                  + " 2025-07-01 12:00:00");
      assertThat(fixture.query("SELECT id FROM t WHERE at = '2025-07-01 12:00:00'")).isEqualTo("5");
      assertThat(fixture.query("SELECT id FROM t WHERE at = '2025-10-26 02:30:00'")).isEqualTo("4");
      assertThat(
              fixture.query(
                  "SELECT id FROM t JOIN holiday ON holiday.at = t.at WHERE holiday.at ="
                      + " '2025-01-15 12:00:00'"))
          .isEqualTo("1");
      assertThat(documents.getCollection("t").find(new Document("_id", 5)).first())
          .isEqualTo(Document.parse("{_id: 5, at: ISODate('2025-07-01T10:00:00Z')}"));
    }
  }
}
