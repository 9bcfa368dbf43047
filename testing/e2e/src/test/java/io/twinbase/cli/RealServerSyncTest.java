package io.twinbase.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.DedicatedTestServer;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What only real servers can show. */
final class RealServerSyncTest {
  private static final int BURST = 2000;

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL"})
  @ThoroughOnly(on = {SharedTestServers.POSTGRES, SharedTestServers.MYSQL})
  void aBurstThatIsDeletedAtOnceEndsEmptyAndWritesStop(SharedTestServers server, @TempDir Path home)
      throws IOException {
    // On a shared server, the bursts would stall the change streams of other tests.
    try (DedicatedTestServer mongo = new DedicatedTestServer(SharedTestServers.MONGODB);
        SqlAndMongoFixture pair = new SqlAndMongoFixture(server, mongo, home)) {
      pair.sql("CREATE TABLE burst (id INT PRIMARY KEY)");
      pair.configure("burst: {between: [shop.burst, docs.burst]}");
      pair.project.run("Caught up");
      Runnable insertRows =
          () ->
              pair.sql(
                  IntStream.range(0, BURST)
                      .mapToObj(id -> "(" + id + ")")
                      .collect(joining(",", "INSERT INTO burst VALUES ", "")));
      Runnable insertDocuments =
          () ->
              pair.collection("burst")
                  .insertMany(
                      IntStream.range(0, BURST).mapToObj(id -> new Document("_id", id)).toList());
      // Deleted straight away, and deleted while they are crossing.
      for (boolean crossing : List.of(false, true)) {
        insertRows.run();
        CliProjectFixture.eventually(
            () -> assertThat(!crossing || pair.collection("burst").countDocuments() > 0).isTrue());
        pair.sql("DELETE FROM burst");
        assertEmptyAndAtRest(pair);
        insertDocuments.run();
        CliProjectFixture.eventually(
            () ->
                assertThat(!crossing || !pair.query("SELECT id FROM burst LIMIT 1").isEmpty())
                    .isTrue());
        pair.collection("burst").deleteMany(new Document());
        assertEmptyAndAtRest(pair);
      }
      assertThat(pair.project.expect(0, "conflicts").out()).contains("No conflicts");
    }
  }

  private static void assertEmptyAndAtRest(SqlAndMongoFixture pair) {
    pair.project.expect(0, "sync");
    String receipts = pair.receipts();
    pair.project.expect(0, "sync");
    assertThat(pair.query("SELECT count(*) FROM burst")).isEqualTo("0");
    assertThat(pair.collection("burst").countDocuments()).isZero();
    assertThat(pair.receipts()).isEqualTo(receipts);
  }

  @Test
  void theFinerSideKeepsItsFractionAndWhatDoesNotFitIsParked(@TempDir Path home) {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.MARIADB, home)) {
      pair.sql(
          "CREATE TABLE ping (id INT PRIMARY KEY, note VARCHAR(4), seen DATETIME(6), extra JSON);"
              + " INSERT INTO ping VALUES (1, 'a', '2030-01-02 03:04:05.678901', '{\"a.b\":"
              + " [1.5]}')");
      pair.configure("ping: {between: [shop.ping, docs.ping]}");
      pair.project.sync();
      assertThat(pair.document("ping", 1))
          .isEqualTo(
              Document.parse(
                  "{_id: 1, note: 'a', seen: ISODate('2030-01-02T03:04:05.678Z'), extra: {'a.b':"
                      + " [1.5]}}"));
      pair.update("ping", 1, "{$set: {note: 'b'}}");
      pair.project.sync();
      assertThat(pair.query("SELECT note, CAST(seen AS CHAR) FROM ping"))
          .isEqualTo("b,2030-01-02 03:04:05.678901");

      pair.collection("ping")
          .insertMany(
              Stream.of("{_id: 2, note: 'too long'}", "{note: 'id'}", "{_id: '3'}", "{_id: 4.0}")
                  .map(Document::parse)
                  .toList());
      pair.project.expect(1, "sync");
      assertThat(pair.project.expect(1, "parked", "--json").rows()).hasSize(3);
      assertThat(pair.query("SELECT id FROM ping")).isEqualTo("1; 4");
    }
  }

  @Test
  void aTableLoadedFromADumpDoesNotOverwriteNewerDocuments(@TempDir Path home) {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.MARIADB, home)) {
      String dump =
          "DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t"
              + " VALUES (1, 'old')";
      pair.sql(dump);
      pair.configure("t: {between: [shop.t, docs.t]}");
      pair.project.sync();
      pair.update("t", 1, "{$set: {v: 'new'}}");
      pair.project.sync();
      pair.sql(dump);
      pair.project.expect(1, "sync");
      pair.project.expect(0, "resume", "t", "--restore");
      assertThat(pair.query("SELECT v FROM t")).isEqualTo("new");
    }
  }

  @Test
  void datesAsKeysCrossToSqliteAndBack(@TempDir Path home) {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.MARIADB, home)) {
      pair.sql(
          "CREATE TABLE daily (day DATE, at DATETIME, v INT, PRIMARY KEY (day, at)); INSERT INTO"
              + " daily VALUES ('2020-01-01', '2020-01-01 10:00:00', 1)");
      pair.project.configure(
          "{a: '" + pair.server.url(pair.name) + "', b: 'sqlite:shop.db'}",
          "daily: {between: [a.daily, b.daily]}");
      pair.project.sync();
      pair.project.sql("UPDATE daily SET v = 2 WHERE at = '2020-01-01 10:00:00'");
      pair.project.sync();
      assertThat(pair.query("SELECT v FROM daily")).isEqualTo("2");
    }
  }

  @Test
  void twoSqlServersSyncAndAMissingTableIsCreated(@TempDir Path home) {
    try (SqlAndMongoFixture maria = new SqlAndMongoFixture(SharedTestServers.MARIADB, home);
        SqlAndMongoFixture mysql = new SqlAndMongoFixture(SharedTestServers.MYSQL, home)) {
      maria.sql(
          "CREATE TABLE stock (sku VARCHAR(9) PRIMARY KEY, n INT UNSIGNED, price DECIMAL(6,2), at"
              + " TIMESTAMP(3) NULL); INSERT INTO stock VALUES ('tea', 40, 4.5, '2030-01-02"
              + " 03:04:05.678')");
      maria.project.configure(
          "{a: '" + maria.server.url(maria.name) + "', b: '" + mysql.server.url(mysql.name) + "'}",
          "stock: {between: [a.stock, b.stock], merge: {n: sum}}");
      maria.project.sync();
      maria.sql("UPDATE stock SET n = n - 3");
      mysql.sql("UPDATE stock SET n = n - 2, price = 5");
      maria.project.sync();
      assertThat(maria.query("SELECT sku, n, price FROM stock"))
          .isEqualTo("tea,35,5.00")
          .isEqualTo(mysql.query("SELECT sku, n, price FROM stock"));
    }
  }

  @Test
  void initKeepsAPasswordOutOfTheConfiguration(@TempDir Path home) {
    try (SqlAndMongoFixture pair = new SqlAndMongoFixture(SharedTestServers.MARIADB, home)) {
      pair.sql(
          "CREATE TABLE t (id INT PRIMARY KEY); CREATE USER %1$s IDENTIFIED BY 's3#c/r@t'; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE ON %1$s.* TO %1$s; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %1$s"
              .formatted(pair.name));
      pair.project.expect(
          0,
          "init",
          pair.server.url(pair.name).replaceFirst("//.*@", "//" + pair.name + ":s3#c/r@t@"),
          SharedTestServers.MONGODB.url(pair.name));
      assertThat(pair.project.read("twinbase.yaml")).doesNotContain("s3#");
      pair.project.sync();
      pair.sql("DROP USER " + pair.name);
    }
  }

  @Test
  void aServerThatCannotBeFollowedSaysHowToSetItUp(@TempDir Path home) {
    String name = SharedTestServers.newDatabase();
    CliProjectFixture project = new CliProjectFixture(home);
    project.configure(
        "{shop: '"
            + SharedTestServers.PLAIN_MARIADB.url(name)
            + "', docs: '"
            + SharedTestServers.PLAIN_MONGODB.url(name)
            + "'}",
        "t: {between: [shop.t, docs.t]}");
    SharedTestServers.PLAIN_MARIADB.execute(
        "", "CREATE DATABASE %1$s; CREATE TABLE %1$s.t (id INT PRIMARY KEY)".formatted(name));
    assertThat(project.expect(2, "check").out())
        .contains(
            "binlog of store shop is off", "--log-bin", "docs is not a replica set", "--replSet")
        .hasLineCount(4);
    assertThat(project.expect(2, "sync").err())
        .contains("binlog of store shop is off")
        .hasLineCount(2);
    assertThat(
            CliProjectFixture.query(
                () -> SharedTestServers.PLAIN_MARIADB.connect(name), "SHOW TABLES"))
        .isEqualTo("t");
  }
}
