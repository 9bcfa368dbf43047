package io.twinbase.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Triggers and polling, for users who cannot read a log. */
final class TriggerAndPollingCaptureTest extends DatabaseServerScenario {
  private static final String MAPPING =
      "t: {between: [shop.t, docs.t], embed: {parts: {table: part, value: n}}}";

  private void begin(SharedTestServers server, String shop, String docs) {
    open(server);
    pair.sql(
        """
        CREATE TABLE t (id int PRIMARY KEY, v int, at %s);
        CREATE TABLE part (t_id int, n int, PRIMARY KEY (t_id, n), FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE);
        INSERT INTO t VALUES (1, 0, now()), (2, 0, now()), (3, 0, now()); INSERT INTO part VALUES (1, 1)\
        """
            .formatted(server.isPostgres() ? "timestamptz" : "timestamp(6) NULL"));
    capture(shop, docs);
  }

  private void capture(String shop, String docs) {
    project.configure(
        "{shop: {url: '%s', %s}, docs: {url: '%s', %s}}"
            .formatted(pair.server.url(pair.name), shop, pair.mongo.url(pair.name), docs),
        MAPPING);
    project.sync();
  }

  private String values() {
    return pair.documents("t").stream()
        .map(
            document ->
                document.getInt32("_id").getValue() + "=" + document.getInt32("v").getValue())
        .collect(joining(" "));
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "PLAIN_MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void triggersHearOfEveryChangeInAnyOrderOfCommits(SharedTestServers server) throws SQLException {
    begin(server, "capture: triggers", "capture: log");
    Statement slow = session();
    slow.execute("BEGIN");
    slow.execute("UPDATE t SET v = 1 WHERE id = 1");
    pair.sql(
        "UPDATE t SET id = 4, v = 4 WHERE id = 2; DELETE FROM t WHERE id = 3; INSERT INTO part"
            + " VALUES (4, 7)");
    project.sync();
    assertThat(values()).isEqualTo("1=0 4=4");
    slow.execute("COMMIT");
    pair.update("t", 4, "{$set: {v: 5}}");
    project.sync();
    assertThat(values()).isEqualTo("1=1 4=5");

    pair.sql("ALTER TABLE t ADD w int DEFAULT 9");
    project.sync();
    assertThat(pair.document("t", 4)).containsEntry("w", 9).containsEntry("parts", List.of(7));
    assertThat(pair.query("SELECT count(*) FROM _twinbase_test_changes")).isEqualTo("0");
    pair.sql("TRUNCATE part");
    project.twinbase("sync");
    assertThat(
            server.isPostgres()
                ? project.expect(1, "status").out()
                : pair.document("t", 4).toJson())
        .containsAnyOf("truncated", "\"parts\": []");
    project.expect(0, "uninstall");
    pair.sql("UPDATE t SET v = 0");
    assertThat(
            pair.query(
                "SELECT count(*) FROM information_schema.triggers WHERE trigger_name LIKE"
                    + " '%twinbase%' AND '"
                    + pair.name
                    + "' IN (trigger_catalog, trigger_schema)"))
        .isEqualTo("0");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "PLAIN_MARIADB"})
  void pollingCatchesLateCommitsAndDeletes(SharedTestServers server) throws Exception {
    begin(server, "capture: {poll: at, overlap: 1s, scan_every: 1s}", "capture: log");
    project.configure(
        "{shop: {url: '%s', capture: {poll: at, overlap: 1s, scan_every: 1s}}, docs: '%s'}"
            .formatted(server.url(pair.name), pair.mongo.url(pair.name)),
        SqlAndMongoFixture.plain("t"));
    project.run("Caught up");
    Statement slow = session();
    slow.execute("BEGIN");
    slow.execute("UPDATE t SET v = 1, at = current_timestamp(6) WHERE id = 1");
    pair.sql("UPDATE t SET at = '2037-01-01' WHERE id = 3");
    // Each round lets more than the overlap pass, and lifts the highest stamp.
    for (int round = 1; round <= 3; round++) {
      String expected = "1=0 2=" + round + " 3=0";
      pair.sql(
          "UPDATE t SET v = "
              + round
              + ", at = current_timestamp(6) WHERE id = 2; SELECT "
              + (server.isPostgres() ? "pg_sleep" : "sleep")
              + "(1.5)");
      CliProjectFixture.eventually(() -> assertThat(values()).isEqualTo(expected));
    }
    slow.execute("COMMIT");
    pair.sql("DELETE FROM t WHERE id = 3; INSERT INTO t VALUES (4, 4, NULL)");
    CliProjectFixture.eventually(() -> assertThat(values()).isEqualTo("1=1 2=3 4=4"));
  }

  @Test
  void documentsArePolledAndATableWithoutTheColumnIsReadWhole() {
    begin(SharedTestServers.POSTGRES, "capture: log", "capture: log");
    pair.sql("CREATE SCHEMA own");
    project.expect(0, "uninstall");
    capture("capture: log, receipts: own", "capture: log");
    capture("capture: {poll: at}, receipts: own", "capture: {poll: at}");
    assertThat(
            pair.query(
                "SELECT count(*), (SELECT count(*) FROM own._twinbase_receipts) FROM"
                    + " pg_replication_slots WHERE database = current_database()"))
        .isEqualTo("0,1");
    pair.update("t", 2, "{$set: {v: 2}, $currentDate: {at: true}}");
    pair.delete("t", 3);
    pair.insert("t", "{_id: 4, v: 4}");
    pair.sql("INSERT INTO part VALUES (1, 2)");
    project.sync();
    assertThat(pair.query("SELECT id, v FROM t ORDER BY id")).isEqualTo("1,0; 2,2; 4,4");
    assertThat(pair.document("t", 1)).containsEntry("parts", List.of(1, 2));

    project.write(
        "twinbase.yaml", project.read("twinbase.yaml").replaceFirst("poll: at", "poll: when"));
    assertThat(project.expect(2, "check").out()).contains("no mapped table has that column");
  }

  @Test
  void withoutReceiptsATriggersChangeIsNotTakenForAnotherBatchsEcho() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        "CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL DEFAULT 0); CREATE FUNCTION bump()"
            + " RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE t SET n = n + 1 WHERE id = NEW.id"
            + " - 10; RETURN NULL; END'; CREATE TRIGGER bump AFTER INSERT ON t FOR EACH ROW EXECUTE"
            + " FUNCTION bump()");
    project.configure(
        "{shop: {url: '"
            + pair.server.url(pair.name)
            + "', receipts: none}, docs: {url: '"
            + pair.mongo.url(pair.name)
            + "', receipts: none}}",
        SqlAndMongoFixture.plain("t"));
    project.sync();
    pair.insert(
        "t",
        IntStream.range(0, 100).mapToObj(id -> "{_id: " + id + ", n: 0}").collect(joining(", ")));
    project.sync();
    assertThat(
            pair.documents("t").stream()
                .mapToInt(document -> document.getNumber("n").intValue())
                .sum())
        .isEqualTo(90);
  }
}
