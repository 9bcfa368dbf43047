package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.DedicatedTestServer;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Echoes, deletes and the order of edits. */
final class TwoWayCasesTest extends DatabaseServerScenario {
  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case46AnEchoNeitherLoopsNorUndoes(SharedTestServers server) {
    open(server);
    pair.begin(
        "CREATE TABLE dial (id INT PRIMARY KEY, v INT, touched TIMESTAMP(6) DEFAULT"
            + " CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6)); CREATE TABLE history (n"
            + " SERIAL, v INT); CREATE TRIGGER noted AFTER UPDATE ON dial FOR EACH ROW INSERT INTO"
            + " history (v) VALUES (NEW.v)",
        "dial");
    for (String statement :
        List.of(
            "INSERT INTO dial (id, v) VALUES (1, 1)",
            "UPDATE dial SET v = 2",
            "UPDATE dial SET v = 3")) {
      pair.sql(statement);
      project.expect(0, "sync");
    }
    pair.update("dial", 1, "{$set: {v: 1}}");
    project.sync();
    String receipts = pair.receipts();
    project.sync();
    assertThat(pair.receipts()).isEqualTo(receipts);
    assertThat(pair.query("SELECT v FROM history ORDER BY n")).isEqualTo("2; 3; 1");
    assertThat(pair.query("SELECT floor(unix_timestamp(touched) * 1000) FROM dial"))
        .isEqualTo(Long.toString(pair.documents("dial").get(0).getDateTime("touched").getValue()));
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  @ThoroughOnly(on = SharedTestServers.MARIADB)
  void case47ADeletedRecordStaysDeleted(SharedTestServers server) throws InterruptedException {
    open(server);
    pair.begin(
        "CREATE TABLE dial (id INT PRIMARY KEY, v INT); INSERT INTO dial VALUES (1, 0), (2, 0), (3,"
            + " 0)",
        "dial");
    pair.update("dial", 1, "{$set: {v: 55}}");
    apart();
    pair.sql("DELETE FROM dial WHERE id IN (1, 2); INSERT INTO dial VALUES (2, 77)");
    project.sync();
    assertThat(project.expect(0, "conflicts").out()).contains("lost  docs: {\"v\":55}");
    project.expect(0, "resume", "dial", "--prefer", "docs");
    pair.assertHolds("dial", "{_id: 2, v: 77}, {_id: 3, v: 0}");
    assertThat(pair.query("SELECT * FROM dial ORDER BY id")).isEqualTo("2,77; 3,0");
  }

  /** A lock on the target holds the copy between its read and its write. */
  @Test
  void case47ARowThatIsDeletedUnderTheCopyStaysDeleted() throws Exception {
    open(SharedTestServers.MARIADB);
    SqlAndMongoFixture copy = closeLater(new SqlAndMongoFixture(SharedTestServers.POSTGRES, home));
    List.of(pair, copy).forEach(each -> each.sql("CREATE TABLE dial (id INT PRIMARY KEY)"));
    copy.sql(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM"
            + " nextval(''tries''), pg_advisory_xact_lock(1); RETURN NEW; END'; CREATE SEQUENCE"
            + " tries; CREATE TRIGGER held BEFORE INSERT ON dial FOR EACH ROW EXECUTE FUNCTION"
            + " hold()");
    Statement holder = closeLater(copy.server.connect(copy.name)).createStatement();
    holder.execute("SELECT pg_advisory_lock(1)");
    pair.sql("INSERT INTO dial VALUES (3), (4)");
    pair.configure(
        pair.server.url(pair.name), copy.server.url(copy.name), SqlAndMongoFixture.plain("dial"));
    project.start("run");
    CliProjectFixture.eventually(
        () -> assertThat(copy.query("SELECT is_called FROM tries")).isEqualTo("t"));
    pair.sql("DELETE FROM dial WHERE id = 3");
    holder.execute("SELECT pg_advisory_unlock(1)");
    project.sync();
    project.kill();
    assertThat(copy.query("SELECT id FROM dial")).isEqualTo("4");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case48TheLaterEditWinsRecordByRecord(SharedTestServers server) throws InterruptedException {
    open(server);
    pair.begin(
        "CREATE TABLE dial (id INT PRIMARY KEY, v TEXT); INSERT INTO dial VALUES (1, ''), (2, '')",
        "dial");
    pair.sql("UPDATE dial SET v = 'sql' WHERE id = 1");
    pair.update("dial", 2, "{$set: {v: 'doc'}}");
    apart();
    pair.update("dial", 1, "{$set: {v: 'doc'}}");
    pair.sql("UPDATE dial SET v = 'sql' WHERE id = 2");
    project.sync();
    pair.assertHolds("dial", "{_id: 1, v: 'doc'}, {_id: 2, v: 'sql'}");
    assertThat(project.expect(0, "conflicts").out())
        .contains("lost  shop: \"sql\"", "lost  docs: \"doc\"");
  }

  @Test
  void case48AFastClockWinsNothingAndIsReported() throws InterruptedException {
    open(
        closeLater(
            new DedicatedTestServer(SharedTestServers.POSTGRES, Map.of("SERVER_CLOCK", "+10m"))));
    pair.begin(
        "CREATE TABLE dial (id INT PRIMARY KEY, v INT); INSERT INTO dial VALUES (1, 0), (2, 0)",
        "dial");
    pair.sql("UPDATE dial SET v = 1 WHERE id = 1");
    project.sync();
    pair.sql("UPDATE dial SET v = 1 WHERE id = 2");
    apart();
    List.of(1, 2).forEach(id -> pair.update("dial", id, "{$set: {v: 2}}"));
    project.sync();
    assertThat(pair.query("SELECT v FROM dial")).isEqualTo("2; 2");
    assertThat(project.expect(0, "conflicts", "--json").rows()).hasSize(1);
    assertThat(project.expect(0, "status").out())
        .containsPattern("clock of store shop is (59.|60.) s ahead");
  }

  /** MariaDB logs whole seconds. */
  private static void apart() throws InterruptedException {
    Thread.sleep(2000);
  }
}
