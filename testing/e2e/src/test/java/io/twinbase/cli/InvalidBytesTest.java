package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * A SQL_ASCII database of PostgreSQL accepts bytes that are not UTF-8. A record with such bytes is
 * parked, all other records replicate, and the record replicates too once it has been corrected.
 */
final class InvalidBytesTest extends DatabaseServerScenario {
  @BeforeEach
  void recreateAsSqlAscii() {
    open(SharedTestServers.POSTGRES);
    pair.server.drop(pair.name);
    pair.server.execute(
        "", "CREATE DATABASE " + pair.name + " TEMPLATE template0 LOCALE 'C' ENCODING 'SQL_ASCII'");
  }

  @Test
  void inAValueAndInAKey() {
    pair.sql(
        "CREATE TABLE t (id text PRIMARY KEY, s text); INSERT INTO t VALUES ('a', 'é'), (E'b\\351',"
            + " 'copied'), ('c', 'c')");
    pair.configure(SqlAndMongoFixture.plain("t"));
    assertThat(pair.parked()).contains("b\\351", "not valid UTF-8");
    pair.sql(
        "UPDATE t SET s = E'caf\\351' WHERE id = 'c'; INSERT INTO t VALUES (E'd\\351', 'logged'),"
            + " ('e', 'e')");
    pair.insert("t", "{_id: 'ü', s: 'back\\\\slash'}");
    assertThat(pair.parked()).contains("caf", "d\\351");
    pair.assertHolds(
        "t",
        "{_id: 'a', s: 'é'}, {_id: 'c', s: 'c'}, {_id: 'e', s: 'e'}, {_id: 'ü', s:"
            + " 'back\\\\slash'}");
    pair.sql(
        "UPDATE t SET s = 'café' WHERE id = 'c'; UPDATE t SET id = 'bé' WHERE s = 'copied'; DELETE"
            + " FROM t WHERE s = 'logged' OR id IN ('a', 'e', 'ü')");
    project.sync();
    pair.assertHolds("t", "{_id: 'bé', s: 'copied'}, {_id: 'c', s: 'café'}");
    project.expect(0, "verify");
  }

  @Test
  void inAnEmbeddedRow() {
    pair.sql(
        "CREATE TABLE o (id int PRIMARY KEY); CREATE TABLE item (id text PRIMARY KEY, o_id int"
            + " REFERENCES o, s text); INSERT INTO o VALUES (1), (2), (3)");
    pair.configure("o: {between: [shop.o, docs.o], embed: {items: {table: item}}}");
    project.sync();
    pair.sql("INSERT INTO item VALUES ('a', 1, E'\\351'), (E'\\351', 2, 'b'), ('c', 3, 'c')");
    assertThat(pair.parked()).contains("not valid UTF-8");
    pair.assertHolds(
        "o", "{_id: 1, items: []}, {_id: 2, items: []}, {_id: 3, items: [{id: 'c', s: 'c'}]}");
    pair.sql("UPDATE item SET s = 'a' WHERE o_id = 1; DELETE FROM item WHERE o_id > 1");
    project.sync();
    pair.assertHolds(
        "o", "{_id: 1, items: [{id: 'a', s: 'a'}]}, {_id: 2, items: []}, {_id: 3, items: []}");
    project.expect(0, "verify");
  }
}
