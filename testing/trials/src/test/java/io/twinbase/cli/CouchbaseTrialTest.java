package io.twinbase.cli;

import static io.twinbase.cli.CliProjectFixture.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.couchbase.client.java.codec.RawBinaryTranscoder;
import com.couchbase.client.java.kv.MutateInSpec;
import com.couchbase.client.java.kv.UpsertOptions;
import io.twinbase.core.value.Values;
import io.twinbase.standin.CouchbaseTestDatabase;
import io.twinbase.standin.SqlTestDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests a sync of SQL Server and Couchbase against failures that are common in production. */
final class CouchbaseTrialTest {
  private final SqlTestDatabase sql = SqlTestDatabase.sqlServer();
  private final CouchbaseTestDatabase docs = new CouchbaseTestDatabase();
  private final CliProjectFixture project;

  CouchbaseTrialTest(@TempDir Path home) {
    project = new CliProjectFixture(home);
  }

  @AfterEach
  void close() throws IOException {
    project.close();
    docs.close();
    sql.close();
  }

  private void given(String columns, String more) {
    sql.execute("CREATE TABLE item (" + columns + ")");
    docs.create("items");
    project.configure(
        "{shop: '" + sql.url() + "', docs: '" + docs.url() + "'}",
        "items: {between: [shop.item, docs.items]" + more + "}");
  }

  private String rows() {
    return sql.query("SELECT * FROM item ORDER BY 1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDroppedCollectionPausesItsMappingHoweverSmall(boolean madeAgain) {
    given("id int PRIMARY KEY, v int", "");
    sql.execute("INSERT INTO item VALUES (1, 1)");
    project.sync();
    docs.drop("items");
    if (madeAgain) {
      docs.create("items");
    }
    assertThat(project.expect(1, "sync").out()).contains("dropped");
    assertThat(rows()).isEqualTo("1,1");
    project.expect(0, "resume", "items", "--restore");
    project.sync();
    assertThat(docs.document("items", "1")).isEqualTo("{'v':1}");
  }

  @Test
  void initProposesNamesThatCouchbaseTakesAndAnIdOfAnyLengthIsOnlyParked() {
    sql.execute(
        "CREATE TABLE [_Order Details] (k varchar(300) PRIMARY KEY)",
        "INSERT INTO [_Order Details] VALUES ('" + "k".repeat(250) + "'), ('a')");
    project.expect(0, "init", sql.url(), docs.url());
    assertThat(project.expect(0, "check", "--sql").out()).contains("\nGO", "CREATE COLLECTION");
    project.expect(1, "sync");
    assertThat(project.expect(1, "parked", "--json").rows()).hasSize(1);
    assertThat(docs.document("x_Order_Details", "a")).isEqualTo("{}");
  }

  @Test
  void aDocumentThatATransactionHasStagedIsLeftAloneUntilThatEnds() throws IOException {
    given("id int PRIMARY KEY, v int", "");
    sql.execute("INSERT INTO item VALUES (1, 1), (2, 1)");
    project.sync();
    docs.collection("items")
        .mutateIn("1", List.of(MutateInSpec.upsert("txn.id", "t").xattr().createPath()));
    project.start("run", "--listen", "none");
    sql.execute("UPDATE item SET v = 2");
    CliProjectFixture.eventually(
        () -> assertThat(docs.document("items", "2")).isEqualTo("{'v':2}"));
    assertThat(docs.document("items", "1")).isEqualTo("{'v':1}");
    docs.collection("items").mutateIn("1", List.of(MutateInSpec.remove("txn").xattr()));
    CliProjectFixture.eventually(
        () -> assertThat(docs.document("items", "1")).isEqualTo("{'v':2}"));
  }

  @Test
  void aKeyThatTheCollationTakesForAnotherIsParked() {
    given("k varchar(5) COLLATE Latin1_General_CI_AS PRIMARY KEY, v int", "");
    sql.execute("INSERT INTO item VALUES ('w', 1), ('Berry', 2)");
    project.sync();
    // H2 does not pad text with spaces when comparing it.
    List<String> rivals = sql.isReal() ? List.of("berry", "w ") : List.of("berry");
    rivals.forEach(id -> docs.save("items", id, "{'v': 9}"));
    project.expect(1, "sync");
    assertThat(project.expect(1, "parked", "--json").rows())
        .map(row -> Values.text(row.get("key")))
        .containsExactlyInAnyOrderElementsOf(rivals);
    assertThat(rows()).isEqualTo("Berry,2; w,1");
    rivals.forEach(docs.collection("items")::remove);
    sql.execute("DELETE FROM item WHERE k = 'w'", "INSERT INTO item VALUES ('W', 1)");
    project.sync();
    assertThat(List.of(docs.document("items", "w"), docs.document("items", "W")))
        .containsExactly("none", "{'v':1}");
  }

  @Test
  void identitiesPassSyncedKeysAndDocumentsKeepTheirOwnIds() {
    given("id int IDENTITY PRIMARY KEY, v nvarchar(9)", "");
    docs.save("items", "7", "{'v': 'a'}");
    project.sync();
    sql.execute("INSERT INTO item (v) VALUES ('b')");
    docs.save("items", "made-in-app", "{'v': 'c'}");
    project.sync();
    assertThat(rows()).isEqualTo("7,a; 8,b; 9,c");
    assertThat(docs.document("items", "made-in-app")).isEqualTo("{'v':'c','id':9}");
  }

  @Test
  void aCoarseDatetimeAndARowversionComeToRest() {
    given("id int PRIMARY KEY, seen datetime, note nvarchar(9), rv rowversion", "");
    docs.save("items", "1", "{'seen': '2030-12-31T23:59:59.999Z'}");
    project.sync();
    sql.execute("UPDATE item SET note = 'x'");
    project.sync();
    String version = sql.query("SELECT CAST(rv AS bigint) FROM item");
    project.sync();
    assertThat(sql.query("SELECT CONVERT(varchar(40), seen, 126), CAST(rv AS bigint) FROM item"))
        .isEqualTo("2030-12-31T23:59:59.997," + version);
    assertThat(docs.document("items", "1")).contains("59.999Z", "'rv':" + version);
    assertThat(project.expect(0, "conflicts", "--json").rows()).isEmpty();
  }

  @Test
  void changesThatHaveOutlivedRetentionAreFoundByReadingAgain() {
    assumeTrue(!sql.isReal(), "a real server cleans up only every half an hour");
    given("id int PRIMARY KEY", "");
    sql.execute("INSERT INTO item VALUES (1), (2)");
    project.sync();
    sql.execute(
        "DELETE FROM item WHERE id = 1",
        "INSERT INTO item VALUES (3)",
        "CALL NUMBER_COMMITS()",
        "DELETE FROM sys.changes_1",
        "UPDATE sys.change_tracking_tables SET min_valid_version ="
            + " CHANGE_TRACKING_CURRENT_VERSION()");
    docs.save("items", "4", "{}");
    project.sync();
    assertThat(rows()).isEqualTo("2; 3; 4");
    assertThat(docs.document("items", "1")).isEqualTo("none");
  }

  @Test
  void aTruncateThatTakesManyRowsPausesItsMapping() {
    given("id int PRIMARY KEY", "");
    sql.execute(
        IntStream.range(0, 20)
            .mapToObj(id -> "(" + id + ")")
            .collect(joining(", ", "INSERT INTO item VALUES ", "")));
    project.sync();
    sql.execute("TRUNCATE TABLE item");
    assertThat(project.expect(1, "sync").out()).contains("paused");
    assertThat(docs.document("items", "1")).isEqualTo("{}");
  }

  @Test
  void afterAStopTheLaterEditOfEachRecordWins() {
    given("id int PRIMARY KEY, v int", "");
    sql.execute("INSERT INTO item VALUES (1, 0), (2, 0)");
    project.sync();
    sql.execute("UPDATE item SET v = 1 WHERE id = 1");
    docs.save("items", "2", "{'v': 2}");
    LockSupport.parkNanos(Duration.ofMillis(2100).toNanos());
    docs.save("items", "1", "{'v': 2}");
    CliProjectFixture.later();
    sql.execute("UPDATE item SET v = 1 WHERE id = 2");
    project.sync();
    assertThat(rows()).isEqualTo("1,2; 2,1");
  }

  @Test
  void bothSidesAgreeAfterARollbackAndNoEditFromSqlIsUndone() throws IOException {
    assumeTrue(!docs.isReal(), "a real server cannot be made to fail");
    given("k nvarchar(9) PRIMARY KEY, v int", "");
    sql.execute("INSERT INTO item VALUES ('k1', 1), ('k4', 1)");
    project.run("Caught up");
    docs.standIn()
        .orElseThrow()
        .runThenLoseUndurableWrites(
            () -> {
              sql.execute("UPDATE item SET v = 5 WHERE k = 'k4'");
              eventually(() -> assertThat(docs.document("items", "k4")).isEqualTo("{'v':5}"));
              docs.save("items", "k1", "{'v': 2}");
              docs.save("items", "k2", "{'v': 1}");
              eventually(() -> assertThat(rows()).isEqualTo("k1,2; k2,1; k4,5"));
            });
    eventually(() -> docs.save("items", "k3", "{'v': 1}"));
    eventually(() -> assertThat(rows()).isEqualTo("k1,1; k3,1; k4,5"));
    assertThat(project.read("log")).contains("rolled back");
  }

  @Test
  void tombstonesCountersAndBinaryValuesAreNoRecordsAndAnExpiryIsADelete() throws IOException {
    given("k nvarchar(9) PRIMARY KEY, v int", ", expired: delete");
    Stream.of("u1", "u2", "u3").forEach(id -> docs.save("items", id, "{'v': 1}"));
    docs.collection("items").remove("u3");
    docs.save("items", "seq", "41");
    docs.collection("items")
        .upsert(
            "image",
            new byte[] {-1, 0},
            UpsertOptions.upsertOptions().transcoder(RawBinaryTranscoder.INSTANCE));
    assertThat(project.start("sync").onExit().join().exitValue()).isZero();
    assertThat(project.read("log")).contains("skipped 2 counters");
    assertThat(rows()).isEqualTo("u1,1; u2,1");
    sql.execute("INSERT INTO item VALUES ('seq', 1)");
    docs.collection("items").touch("u2", Duration.ofSeconds(1));
    eventually(() -> assertThat(docs.document("items", "u2")).isEqualTo("none"));
    project.expect(1, "sync");
    assertThat(rows()).isEqualTo("seq,1; u1,1");
    assertThat(docs.document("items", "seq")).isEqualTo("41");
  }

  @Test
  void theFirstExpiryPausesItsMappingAndKeepTellsItFromADelete() {
    given("id int PRIMARY KEY, v int", "");
    sql.execute("INSERT INTO item VALUES (1, 1), (2, 2), (3, 3)");
    project.sync();
    docs.collection("items").touch("1", Duration.ofSeconds(1));
    docs.collection("items").remove("2");
    eventually(() -> assertThat(docs.document("items", "1")).isEqualTo("none"));
    assertThat(project.expect(1, "sync").out()).contains("expired: keep");
    assertThat(rows()).contains("1,1");
    project.write(
        "twinbase.yaml",
        project.read("twinbase.yaml").replace("docs.items]", "docs.items], expired: keep"));
    project.sync();
    assertThat(rows()).isEqualTo("1,1; 3,3");
    assertThat(docs.document("items", "1")).isEqualTo("none");
  }

  @Test
  void sumsStayExactThroughKills() throws IOException {
    given("id int PRIMARY KEY, n int", ", merge: {n: sum}");
    sql.execute("INSERT INTO item VALUES (0, 0), (1, 0), (2, 0), (3, 0)");
    project.sync();
    int added = 0;
    for (int kill = 0; kill < 3; kill++) {
      project.run("Caught up");
      for (int i = 0; i < 100; i++, added += 2) {
        sql.execute("UPDATE item SET n = n + 1 WHERE id = " + i % 4);
        docs.collection("items")
            .mutateIn(Integer.toString(i % 4), List.of(MutateInSpec.increment("n", 1)));
      }
      project.kill();
    }
    project.sync();
    assertThat(sql.query("SELECT sum(n) FROM item")).isEqualTo(Integer.toString(added));
  }

  @Test
  void tablesAreMadeFromDocuments() {
    docs.create("notes");
    docs.save(
        "notes", "n1", "{'title': 'é🍵', 'stars': 4, 'done': true, 'tags': ['a'], 'price': 0.10}");
    project.expect(0, "init", sql.url(), docs.url());
    project.sync();
    assertThat(sql.query("SELECT title, stars, done, tags FROM notes"))
        .isEqualTo("é🍵,4,1,[\"a\"]");
    project.expect(0, "uninstall");
    assertThat(sql.query("SELECT name FROM sys.tables")).isEqualTo("notes");
  }
}
