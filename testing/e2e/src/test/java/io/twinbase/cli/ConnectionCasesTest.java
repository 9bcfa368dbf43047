package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.DedicatedTestServer;
import io.twinbase.testkit.FaultInjectingProxy;
import io.twinbase.testkit.SharedTestServers;
import io.twinbase.testkit.ThoroughOnly;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Connections that break, go silent, or get in each other's way. */
final class ConnectionCasesTest extends DatabaseServerScenario {
  private static final String PAY = "CREATE TABLE pay (id INT PRIMARY KEY)";

  @Test
  void case32AKillOrACutInTheMiddleOfATransactionLosesNoneOfIt() throws IOException {
    open(SharedTestServers.MARIADB);
    FaultInjectingProxy proxy = closeLater(new FaultInjectingProxy(pair.server));
    pair.sql(
        "CREATE TABLE box (id INT PRIMARY KEY); CREATE TABLE item (id INT PRIMARY KEY, box INT, KEY"
            + " (box))");
    pair.configure(
        proxy.url(pair.name),
        pair.mongo.url(pair.name),
        "box: {between: [shop.box, docs.box], embed: {items: {table: item, join: {box: id}}}}");
    project.run("Caught up");
    pair.sql(
        "BEGIN; INSERT INTO box SELECT seq FROM seq_1_to_5000; INSERT INTO item SELECT seq, 1 + seq"
            + " % 5000 FROM seq_1_to_50000; COMMIT");
    CliProjectFixture.eventually(
        () -> assertThat(pair.collection("box").estimatedDocumentCount()).isPositive());
    project.kill();
    project.run("Running");
    long arrived = pair.collection("box").estimatedDocumentCount();
    CliProjectFixture.eventually(
        () ->
            assertThat(pair.collection("box").estimatedDocumentCount())
                .isGreaterThanOrEqualTo(Math.min(arrived + 1, 5000)));
    proxy.cut();
    CliProjectFixture.eventually(() -> project.expect(0, "sync"));
    assertThat(pair.documents("box"))
        .hasSize(5000)
        .allMatch(box -> box.getArray("items").size() == 10);
    assertNoConflicts();
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case38TwoReadersShareAServerUnlessTheyShareAnId(SharedTestServers server) throws Exception {
    open(server);
    pair.sql(PAY);
    CliProjectFixture second =
        closeLater(new CliProjectFixture(Files.createDirectory(home.resolve("second"))));
    Consumer<String> configure =
        options ->
            Map.of("one", project, "two", second)
                .forEach(
                    (name, each) ->
                        each.configure(
                            name,
                            "{shop: '"
                                + server.url(pair.name)
                                + options
                                + "', docs: 'folder:docs'}",
                            "pay: {from: shop.pay, to: docs.pay}"));
    configure.accept("");
    project.run("Caught up");
    second.run("Caught up");
    pair.sql("INSERT INTO pay VALUES (1)");
    CliProjectFixture.eventually(
        () ->
            assertThat(List.of(project, second))
                .allMatch(each -> Files.exists(each.file("pay/1"))));
    assertThat(project.read("log")).doesNotContain("WARN");
    project.kill();
    second.kill();
    configure.accept("?serverId=38");
    Process first = project.run("Caught up");
    second.start("run");
    assertThat(first.waitFor()).isEqualTo(2);
    assertThat(project.read("log"))
        .contains("serverId of store shop is in use")
        .doesNotContain("lost history");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, 8", "MARIADB, 8000", "MYSQL, 8000"})
  @ThoroughOnly(on = SharedTestServers.MYSQL)
  void case39ASilentConnectionIsReplacedAndAQuietOneIsNot(SharedTestServers server, int timeout)
      throws IOException {
    open(server);
    FaultInjectingProxy proxy = closeLater(new FaultInjectingProxy(server));
    pair.sql(PAY);
    pair.configure(
        proxy.url(pair.name) + "?socketTimeout=" + timeout,
        pair.mongo.url(pair.name),
        SqlAndMongoFixture.plain("pay"));
    project.run("Caught up");
    int connections = proxy.accepted();
    Awaitility.await()
        .during(Duration.ofSeconds(10))
        .atMost(Duration.ofMinutes(1))
        .until(() -> proxy.accepted() == connections);
    proxy.silence();
    pair.sql("INSERT INTO pay VALUES (9)");
    CliProjectFixture.eventually(() -> pair.assertHolds("pay", "{_id: 9}"));
    assertThat(project.read("log")).contains("Trying again");
    project.kill();
  }

  @Test
  void case39ASilentMongoDbIsReplaced() throws IOException {
    open(SharedTestServers.POSTGRES);
    FaultInjectingProxy proxy = closeLater(new FaultInjectingProxy(pair.mongo));
    pair.sql(PAY);
    pair.configure(
        pair.server.url(pair.name),
        proxy.url(pair.name) + "&socketTimeoutMS=5000",
        SqlAndMongoFixture.plain("pay"));
    project.run("Caught up");
    proxy.silence();
    pair.insert("pay", "{_id: 9}");
    pair.sql("INSERT INTO pay VALUES (8)");
    CliProjectFixture.eventually(
        () ->
            assertThat(pair.query("SELECT count(*) FROM pay") + pair.documents("pay").size())
                .isEqualTo("22"));
    project.kill();
  }

  @Test
  void aStoreThatIsDownHoldsUpOnlyItsOwnMappings() throws IOException {
    open(SharedTestServers.POSTGRES);
    FaultInjectingProxy proxy = closeLater(new FaultInjectingProxy(pair.mongo));
    pair.sql(
        "CREATE TABLE pay (id INT PRIMARY KEY); INSERT INTO pay SELECT generate_series(10, 40)");
    project.configure(
        "{shop: '"
            + pair.server.url(pair.name)
            + "', mongo: '"
            + proxy.url(pair.name)
            + "&serverSelectionTimeoutMS=3000', docs: 'folder:docs'}",
        "away: {between: [shop.pay, mongo.pay]}\nhere: {between: [shop.pay, docs.pay]}");
    project.run("Caught up");
    proxy.refuse(true);
    project.awaitLog("Running without mongo");
    pair.sql("DELETE FROM pay; INSERT INTO pay VALUES (1)");
    project.save("pay/2", "{}");
    CliProjectFixture.eventually(
        () ->
            assertThat(pair.query("SELECT count(*) FROM pay") + Files.exists(project.file("pay/1")))
                .isEqualTo("2true"));
    assertThat(project.expect(3, "status").out())
        .containsPattern("away +waiting")
        .containsPattern("here +running");
    assertThat(project.expect(3, "sync").err()).contains("Store mongo");
    project.expect(0, "pause", "here");
    proxy.refuse(false);
    // The deletes were heard meanwhile, so they are no unexplained loss.
    CliProjectFixture.eventually(() -> pair.assertHolds("pay", "{_id: 1}, {_id: 2}"));
    project.expect(0, "resume");
    project.kill();
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  @ThoroughOnly(on = SharedTestServers.POSTGRES)
  void aServerIsRestartedUnderRun(SharedTestServers kind) throws IOException {
    DedicatedTestServer server = closeLater(new DedicatedTestServer(kind));
    open(server);
    pair.begin(PAY, "pay");
    project.run("Caught up");
    server.stop();
    CliProjectFixture.eventually(
        () -> assertThat(project.expect(3, "status").out()).contains("waiting"));
    pair.insert("pay", "{_id: 1}");
    server.start();
    pair.sql("INSERT INTO pay VALUES (2)");
    CliProjectFixture.eventually(project::sync);
    pair.assertHolds("pay", "{_id: 1}, {_id: 2}");
    assertThat(project.read("log")).doesNotContain("lost history");
  }
}
