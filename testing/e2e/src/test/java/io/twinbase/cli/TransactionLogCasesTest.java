package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Changes that a log hides, and transactions that it shows too early. */
final class TransactionLogCasesTest extends DatabaseServerScenario {
  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case22CascadesCross(SharedTestServers server) {
    open(server);
    pair.begin(
        """
        CREATE TABLE league (id INT PRIMARY KEY);
        CREATE TABLE team (id INT PRIMARY KEY, league INT, FOREIGN KEY (league) REFERENCES league (id) ON DELETE CASCADE);
        CREATE TABLE player (id INT PRIMARY KEY, team INT, FOREIGN KEY (team) REFERENCES team (id) ON DELETE CASCADE ON UPDATE CASCADE);
        CREATE TABLE goal (id INT PRIMARY KEY, player INT, FOREIGN KEY (player) REFERENCES player (id) ON DELETE SET NULL);
        CREATE TABLE kit (team INT, n INT, PRIMARY KEY (team, n), FOREIGN KEY (team) REFERENCES team (id) ON DELETE CASCADE ON UPDATE CASCADE);
        INSERT INTO league VALUES (1), (2); INSERT INTO team VALUES (1, 1), (2, 1), (4, 2);
        INSERT INTO player VALUES (10, 1), (20, 2), (40, 4); INSERT INTO goal VALUES (100, 10); INSERT INTO kit VALUES (2, 1)\
        """,
        "player",
        "goal",
        "kit");
    for (String statement :
        List.of(
            "DELETE FROM team WHERE id = 1",
            "UPDATE team SET id = 3 WHERE id = 2",
            "DELETE FROM league WHERE id = 2")) {
      pair.sql(statement);
      project.sync();
    }
    pair.assertHolds("player", "{_id: 20, team: 3}");
    pair.assertHolds("goal", "{_id: 100, player: null}");
    pair.assertHolds("kit", "{_id: {team: 3, n: 1}}");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void case23ATruncatePausesItsMapping(SharedTestServers server) {
    open(server);
    pair.sql(
        "CREATE TABLE rate (id INT PRIMARY KEY); CREATE TABLE step (id INT PRIMARY KEY, rate INT);"
            + " INSERT INTO rate VALUES (1), (2); INSERT INTO step VALUES (5, 2)");
    pair.configure(
        "rate: {between: [shop.rate, docs.rate], embed: {steps: {table: step, join: {rate: id}}}}");
    project.sync();
    pair.sql("INSERT INTO rate VALUES (3); TRUNCATE rate; INSERT INTO rate VALUES (2), (4)");
    assertThat(project.expect(1, "sync").out()).contains("shop.rate was dropped, truncated");
    assertThat(pair.document("rate", 1)).isNotNull();
    project.expect(0, "resume", "rate", "--accept-deletes");
    pair.assertHolds("rate", "{_id: 2, steps: [{id: 5}]}, {_id: 4, steps: []}");
    pair.sql("TRUNCATE step");
    assertThat(project.expect(1, "sync").out()).contains("shop.step was dropped, truncated");
    project.expect(0, "resume", "--accept-deletes");
    pair.assertHolds("rate", "{_id: 2, steps: []}, {_id: 4, steps: []}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "POSTGRES | jsonb | j ? 'on?'",
        "MARIADB | json | json_contains_path(j, 'one', '$.\"on?\"')"
      })
  void aFilterIsInTheStoresOwnSql(SharedTestServers server, String type, String condition) {
    open(server);
    pair.sql(
        "CREATE TABLE t (id int PRIMARY KEY, j "
            + type
            + "); INSERT INTO t VALUES (1, '{\"on?\": 1}'), (2, '{}')");
    pair.configure("t:\n  between: [shop.t, docs.t]\n  where: " + condition);
    project.sync();
    pair.assertHolds("t", "{_id: 1, j: {'on?': 1}}");
    pair.update("t", 1, "{$set: {j: {}, mine: ObjectId('507f1f77bcf86cd799439011')}}");
    project.sync();
    pair.assertHolds("t", "");
    assertThat(pair.query("SELECT count(*) FROM t")).isEqualTo("2");
    assertThat(project.expect(0, "conflicts").out()).contains("507f1f77bcf86cd799439011");
  }

  @Test
  void case25PartitionsComeAndGo() throws IOException {
    open(SharedTestServers.POSTGRES);
    pair.begin(
        "CREATE TABLE sale (id int, yr int, PRIMARY KEY (id, yr)) PARTITION BY LIST (yr); CREATE"
            + " TABLE sale_a PARTITION OF sale FOR VALUES IN (2030)",
        "sale");
    project.run("Caught up");
    pair.sql(
        "INSERT INTO sale VALUES (1, 2030), (2, 2030); CREATE TABLE sale_b PARTITION OF sale FOR"
            + " VALUES IN (2031); UPDATE sale SET yr = 2031 WHERE id = 1");
    CliProjectFixture.eventually(
        () -> pair.assertHolds("sale", "{_id: {id: 1, yr: 2031}}, {_id: {id: 2, yr: 2030}}"));
    pair.sql("ALTER TABLE sale DETACH PARTITION sale_a");
    CliProjectFixture.eventually(() -> pair.assertHolds("sale", "{_id: {id: 1, yr: 2031}}"));
    pair.insert("sale", "{_id: {id: 3, yr: 2031}}");
    project.sync();
    pair.sql("TRUNCATE sale_b");
    assertThat(project.expect(1, "sync").out()).contains("truncated");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case26AMinimalRowImageBlanksNothing(SharedTestServers server) {
    open(server);
    pair.begin(
        "CREATE TABLE post (id INT PRIMARY KEY, likes INT, body TEXT DEFAULT NULL); INSERT INTO"
            + " post VALUES (1, 0, 'keep')",
        "post");
    for (String image : List.of("MINIMAL", "NOBLOB")) {
      pair.sql("SET binlog_row_image = '" + image + "'; UPDATE post SET likes = likes + 1");
      project.sync();
    }
    pair.assertHolds("post", "{_id: 1, likes: 2, body: 'keep'}");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case27AStatementIsFollowedEvenThroughATriggerOrAView(SharedTestServers server) {
    open(server);
    pair.begin(
        "CREATE TABLE stock (id INT PRIMARY KEY, n INT); INSERT INTO stock VALUES (1, 10); CREATE"
            + " TABLE scratch (id INT); CREATE TABLE sale (n INT); CREATE VIEW shelf AS SELECT *"
            + " FROM stock; CREATE TRIGGER sold AFTER INSERT ON sale FOR EACH ROW UPDATE stock SET"
            + " n = n - NEW.n",
        "stock");
    for (String statement :
        List.of(
            "DELETE FROM scratch; UPDATE stock SET n = n + 5",
            "INSERT INTO sale VALUES (1)",
            "UPDATE shelf SET n = n * 2")) {
      pair.sql("SET binlog_format = 'STATEMENT'; " + statement);
      project.sync();
    }
    pair.assertHolds("stock", "{_id: 1, n: 28}");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void case30APreparedTransactionCountsOnlyOnceCommitted(SharedTestServers server) {
    open(server);
    pair.begin("CREATE TABLE pay (id INT PRIMARY KEY)", "pay");
    pair.sql(
        "XA START '%1$s'; INSERT INTO pay VALUES (7); XA END '%1$s'; XA PREPARE '%1$s'; XA ROLLBACK '%1$s'; XA START '%1$s'; INSERT INTO pay VALUES (8); XA END '%1$s'; XA PREPARE '%1$s'"
            .formatted(pair.name));
    try {
      project.sync();
      assertThat(pair.documents("pay")).isEmpty();
    } finally {
      pair.sql("XA COMMIT '" + pair.name + "'");
    }
    project.sync();
    pair.assertHolds("pay", "{_id: 8}");
  }

  /** MariaDB's setting is global, so its half is in {@code PositionCasesTest}. */
  @Test
  void case31ACompressedTransactionCrosses() {
    open(SharedTestServers.MYSQL);
    pair.begin("CREATE TABLE bulk (id INT PRIMARY KEY, pad TEXT)", "bulk");
    pair.sql(
        "SET binlog_transaction_compression = ON; INSERT INTO bulk VALUES (1, REPEAT('ab', 2000))");
    project.sync();
    assertThat(pair.document("bulk", 1).getString("pad")).hasSize(4000);
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case33ATransactionThatEndsLateIsNotPassed(SharedTestServers server) throws SQLException {
    open(server);
    pair.begin("CREATE TABLE pay (id INT PRIMARY KEY)", "pay");
    Statement late = session();
    late.execute("BEGIN; INSERT INTO pay VALUES (1)");
    pair.sql("INSERT INTO pay VALUES (2)");
    project.sync();
    pair.assertHolds("pay", "{_id: 2}");
    late.execute("COMMIT");
    project.sync();
    pair.assertHolds("pay", "{_id: 1}, {_id: 2}");
  }

  @Test
  void case42ACollectionThatIsReplacedOrDroppedPauses() throws IOException {
    open(SharedTestServers.POSTGRES);
    pair.begin(
        "CREATE TABLE price (id INT PRIMARY KEY); INSERT INTO price VALUES (1), (2)", "price");
    pair.insert("price_next", "{_id: 2}, {_id: 3}");
    pair.client
        .getDatabase("admin")
        .runCommand(
            BsonDocument.parse(
                "{renameCollection: '%1$s.price_next', to: '%1$s.price', dropTarget: true}"
                    .formatted(pair.name)));
    pair.insert("price", "{_id: 4}");
    assertThat(project.expect(1, "sync").out())
        .contains("docs.price was dropped, truncated or replaced");
    project.expect(0, "resume", "price", "--accept-deletes");
    assertThat(pair.query("SELECT id FROM price ORDER BY id")).isEqualTo("2; 3; 4");
    project.run("Caught up");
    pair.collection("price").drop();
    assertThat(project.expect(1, "sync").out()).contains("docs.price was dropped");
    project.kill();
    project.expect(0, "resume", "price", "--restore");
    pair.assertHolds("price", "{_id: 2}, {_id: 3}, {_id: 4}");
  }
}
