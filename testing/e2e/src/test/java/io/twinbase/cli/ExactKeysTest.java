package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Keys that BSON's dates and decimals cannot hold exactly, from PostgreSQL to MongoDB and back. */
final class ExactKeysTest extends DatabaseServerScenario {
  private static final String WHOLE = "{$date: '2030-01-31T12:00:00.123Z'}";
  private static final String FINE = "{date: " + WHOLE + ", nanos: 456000}";
  private static final String FINER = "{date: " + WHOLE + ", nanos: 457000}";

  @BeforeEach
  void openPostgres() {
    open(SharedTestServers.POSTGRES);
  }

  @Test
  void rowsThatDifferByAMicrosecondAreSeparateDocuments() {
    pair.begin(
        """
        CREATE TABLE events (id int, at timestamptz, note text, PRIMARY KEY (id, at))
          PARTITION BY RANGE (at);
        CREATE TABLE all_events PARTITION OF events DEFAULT;
        INSERT INTO events VALUES (1, '2030-01-31 12:00:00.123Z', 'whole'),
          (1, '2030-01-31 12:00:00.123456Z', 'fine'), (1, '2030-01-31 12:00:00.123457Z', 'finer')
        """,
        "events");
    assertThat(pair.documents("events"))
        .containsExactlyInAnyOrderElementsOf(
            SqlAndMongoFixture.parse(
                """
                {_id: {id: 1, at: %s}, note: 'whole'}, {_id: {id: 1, at: %s}, note: 'fine'},
                {_id: {id: 1, at: %s}, note: 'finer'}
                """
                    .formatted(WHOLE, FINE, FINER)));

    pair.collection("events")
        .updateOne(new Document("note", "fine"), Document.parse("{$set: {note: 'edited'}}"));
    pair.insert("events", "{_id: {id: 2, at: %s}, note: 'new'}".formatted(FINER));
    pair.sql("DELETE FROM events WHERE note = 'finer'");
    pair.project.sync();

    assertThat(pair.query("SELECT id, to_char(at, 'US'), note FROM events ORDER BY id, at"))
        .isEqualTo("1,123000,whole; 1,123456,edited; 2,123457,new");
    assertThat(pair.documents("events")).hasSize(3);
  }

  @Test
  void theKeysOfElementsAndLongDecimalsAreExactToo() {
    String digits = "1234567890".repeat(4) + "1";
    pair.sql(
        """
        CREATE TABLE meters (id numeric PRIMARY KEY);
        CREATE TABLE readings (at timestamp PRIMARY KEY, meter int REFERENCES meters, level int);
        INSERT INTO meters VALUES (1), (%s);
        INSERT INTO readings VALUES ('2030-01-31 12:00:00.123456', 1, 5),
          ('2030-01-31 12:00:00.123457', 1, 6)
        """
            .formatted(digits));
    pair.configure(
        "meters: {between: [shop.meters, docs.meters], embed: {readings: {table: readings}}}");
    pair.project.sync();
    pair.assertHolds(
        "meters",
        """
        {_id: {$numberDecimal: '1'}, readings: [{at: %s, level: 5}, {at: %s, level: 6}]},
        {_id: {decimal: '%s'}, readings: []}
        """
            .formatted(FINE, FINER, digits));

    pair.update("meters", 1, "{$set: {'readings.1.level': 7}}");
    pair.sql("UPDATE readings SET level = 4 WHERE level = 5");
    pair.project.sync();

    assertThat(pair.query("SELECT to_char(at, 'US'), level FROM readings ORDER BY at"))
        .isEqualTo("123456,4; 123457,7");
  }
}
