package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import java.time.Instant;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Local times and zero dates on real servers. Berlin changed its clocks on 30 March and 26 October.
 */
class TimeZoneTest extends DatabaseServerScenario {
  private static final String BERLIN = "Europe/Berlin";

  private void configure(String zone, String other, String mappings) {
    project.configure(
        "{shop: {url: '%s', time_zone: '%s'}, docs: '%s'}"
            .formatted(pair.server.url(pair.name), zone, other),
        mappings);
  }

  private void configure(String zone, String... tables) {
    configure(zone, pair.mongo.url(pair.name), SqlAndMongoFixture.plain(tables));
  }

  private String localTimes(String column, String table) {
    return pair.query("SELECT concat(" + column + ", '') FROM " + table + " ORDER BY 1");
  }

  private void assertAtRest() {
    project.sync();
    String receipts = pair.query("SELECT batch FROM _twinbase_receipts");
    project.sync();
    assertThat(pair.query("SELECT batch FROM _twinbase_receipts")).isEqualTo(receipts);
    project.expect(0, "verify");
    assertNoConflicts();
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, timestamp, timestamptz", "MARIADB, datetime, timestamp NULL"})
  void localTimesAreMomentsBothWays(SharedTestServers server, String local, String zoned) {
    open(server);
    pair.sql(
        (server == SharedTestServers.POSTGRES
                ? "SET TIME ZONE 'UTC';"
                : "SET time_zone = '+00:00';")
            + """
            CREATE TABLE t (id int PRIMARY KEY, at %s, fixed %s, n int);
            INSERT INTO t VALUES (1, '2025-01-15 12:00:00', '2025-01-15 12:00:00', 0),
              (2, '2025-03-30 02:30:00', NULL, 0), (3, '2025-10-26 02:30:00', NULL, 0)
            """
                .formatted(local, zoned));
    configure(BERLIN, "t");
    project.sync();
    pair.insert(
        "t",
        """
        {_id: 4, at: ISODate('2025-07-01T10:00:00Z'), fixed: null, n: 0},
        {_id: 5, at: ISODate('2025-10-26T01:45:00Z'), fixed: null, n: 0}
        """);
    pair.update("t", 2, "{$set: {n: 1}}");
    project.sync();
    pair.sql("UPDATE t SET n = 2 WHERE id = 5");
    assertAtRest();
    assertThat(localTimes("at", "t"))
        .isEqualTo(
            "2025-01-15 12:00:00; 2025-03-30 02:30:00; 2025-07-01 12:00:00; 2025-10-26 02:30:00;"
                + " 2025-10-26 02:45:00");
    pair.assertHolds(
        "t",
        """
        {_id: 1, at: ISODate('2025-01-15T11:00:00Z'), fixed: ISODate('2025-01-15T12:00:00Z'), n: 0},
        {_id: 2, at: '2025-03-30T02:30:00+01:00', fixed: null, n: 1},
        {_id: 3, at: ISODate('2025-10-26T00:30:00Z'), fixed: null, n: 0},
        {_id: 4, at: ISODate('2025-07-01T10:00:00Z'), fixed: null, n: 0},
        {_id: 5, at: ISODate('2025-10-26T01:45:00Z'), fixed: null, n: 2}
        """);

    String before = localTimes("at", "t");
    pair.sql("UPDATE t SET at = '2025-01-15 13:00:00' WHERE id = 1");
    pair.update("t", 4, "{$set: {at: ISODate('2025-07-01T07:30:00Z')}}");
    configure("+05:30", "t");
    assertAtRest();
    assertThat(localTimes("at", "t")).isEqualTo(before.replace(" 12:", " 13:"));
    assertThat(pair.documents("t"))
        .map(document -> Instant.ofEpochMilli(document.getDateTime("at").getValue()).toString())
        .containsExactly(
            "2025-01-15T07:30:00Z",
            "2025-03-29T21:00:00Z",
            "2025-10-25T21:00:00Z",
            "2025-07-01T07:30:00Z",
            "2025-10-25T21:15:00Z");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, timestamp", "MARIADB, datetime"})
  void aLocalTimeInAKeyFindsItsRow(SharedTestServers server, String local) {
    open(server);
    pair.sql("CREATE TABLE k (at " + local + " PRIMARY KEY, n int)");
    configure(BERLIN, "k");
    project.sync();
    pair.sql("INSERT INTO k VALUES ('2025-03-30 02:30:00', 1), ('2025-03-30 03:30:00', 2)");
    pair.insert("k", "{_id: ISODate('2025-07-01T10:00:00Z'), n: 3}");
    assertAtRest();
    pair.assertHolds(
        "k",
        """
        {_id: '2025-03-30T02:30:00+01:00', n: 1}, {_id: ISODate('2025-03-30T01:30:00Z'), n: 2},
        {_id: ISODate('2025-07-01T10:00:00Z'), n: 3}
        """);
    String rows = "2025-03-30 02:30:00; 2025-03-30 03:30:00; 2025-07-01 12:00:00";
    assertThat(localTimes("at", "k")).isEqualTo(rows);

    pair.insert("k", "{_id: ISODate('2025-10-26T01:30:00Z'), n: 4}");
    assertThat(pair.parked()).contains("2025-10-26T01:30:00Z");
    configure("UTC", "k");
    assertThat(project.expect(1, "sync").out()).contains("time zone");
    assertThat(localTimes("at", "k")).isEqualTo(rows);
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, timestamp, timestamptz", "MARIADB, datetime, timestamp NULL"})
  void aDefaultIsInLocalTimeAsItIsForTheApplication(
      SharedTestServers server, String local, String zoned) {
    open(server);
    pair.sql(
        "CREATE TABLE t (id int PRIMARY KEY, at %s DEFAULT now(), made %2$s DEFAULT now(), given %2$s)"
            .formatted(local, zoned));
    configure("Asia/Kolkata", "t");
    project.sync();
    pair.insert("t", "{_id: 1, given: ISODate('2025-01-15T12:00:00Z')}");
    assertAtRest();
    BsonDocument document = pair.documents("t").get(0);
    assertThat(document.getDateTime("at")).isEqualTo(document.getDateTime("made"));
    assertThat(document.getDateTime("given").getValue())
        .isEqualTo(Instant.parse("2025-01-15T12:00:00Z").toEpochMilli());
  }

  @Test
  void aSecondTableKeepsItsColumnsWhenItsZoneChanges() {
    open(SharedTestServers.MARIADB);
    project.sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME); INSERT INTO t VALUES (1, '2025-01-15"
            + " 12:00:00')");
    String mapping = "t: {between: [docs.t, shop.t]}";
    configure("UTC", "sqlite:shop.db", mapping);
    project.sync();
    configure(BERLIN, "sqlite:shop.db", mapping);
    assertAtRest();
    assertThat(localTimes("at", "t")).isEqualTo("2025-01-15 12:00:00.000000");
    assertThat(project.query("SELECT at FROM t")).isEqualTo("2025-01-15 11:00:00");
  }

  @Test
  void aJournalHasMomentsAndAnArrayItsZone() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        "CREATE TABLE t (id int PRIMARY KEY, at timestamp, more timestamp[]); ALTER TABLE t REPLICA"
            + " IDENTITY FULL");
    configure(BERLIN, "sqlite:shop.db", "t: {from: shop.t, to: docs.t, journal: docs.history}");
    project.sync();
    pair.sql("INSERT INTO t VALUES (1, '2025-01-15 12:00', '{2025-07-01 12:00}')");
    project.sync();
    assertThat(project.query("SELECT t.at, t.more, history.at FROM t, history"))
        .isEqualTo("2025-01-15 11:00:00,[\"2025-07-01T10:00:00Z\"],2025-01-15 11:00:00");
  }

  @Test
  void aZeroDateIsNullAndBack() {
    open(SharedTestServers.MARIADB);
    pair.begin(
        """
        CREATE TABLE t (id int PRIMARY KEY, due date NOT NULL, seen timestamp(3) NULL, n int);
        INSERT INTO t VALUES (1, '0000-00-00', '0000-00-00', 0), (2, '2030-01-31', '2030-01-31', 0)
        """,
        "t");
    pair.update("t", 1, "{$set: {n: 1}}");
    pair.update("t", 2, "{$set: {due: null, seen: null}}");
    pair.insert("t", "{_id: 3, due: null, seen: null, n: 0}");
    assertAtRest();
    pair.assertHolds(
        "t",
        "{_id: 1, due: null, seen: null, n: 1}, {_id: 2, due: null, seen: null, n: 0}, {_id: 3,"
            + " due: null, seen: null, n: 0}");
    assertThat(pair.query("SELECT concat_ws(' ', due, seen) FROM t ORDER BY id"))
        .isEqualTo("0000-00-00 0000-00-00 00:00:00.000; 0000-00-00; 0000-00-00");
  }

  @Test
  void nullIsParkedWhereAZeroDateWouldNotReadAsNull() {
    open(SharedTestServers.MARIADB);
    pair.sql("CREATE TABLE t (id int PRIMARY KEY, due date NOT NULL)");
    project.sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, due DATE); INSERT INTO t VALUES (1,"
            + " '2030-01-31')");
    pair.configure(pair.server.url(pair.name), "sqlite:shop.db", SqlAndMongoFixture.plain("t"));
    project.sync();
    project.sql("UPDATE t SET due = NULL");

    assertThat(pair.parked()).contains("due", "null");
    assertThat(localTimes("due", "t")).isEqualTo("2030-01-31");
    assertThat(project.query("SELECT count(due) FROM t")).isEqualTo("0");
  }

  @Test
  void nullIsParkedWhereTheServerForbidsZeroDates() {
    open(SharedTestServers.MYSQL);
    pair.begin("CREATE TABLE t (id int PRIMARY KEY, due date NOT NULL)", "t");
    pair.insert("t", "{_id: 1, due: null}");
    assertThat(pair.parked()).contains("due", "null");
  }
}
