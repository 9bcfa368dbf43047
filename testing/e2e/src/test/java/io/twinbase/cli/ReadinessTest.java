package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.DedicatedTestServer;
import io.twinbase.testkit.FaultInjectingProxy;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The probes and the metrics, through an outage of a real server. */
class ReadinessTest extends DatabaseServerScenario {
  @Test
  void isNotReadyWhileAStoreIsDown() throws IOException {
    DedicatedTestServer server = closeLater(new DedicatedTestServer(SharedTestServers.POSTGRES));
    open(server);
    pair.begin("CREATE TABLE items (id INT PRIMARY KEY)", "items");
    ControlRoomFixture controlRoom = closeLater(new ControlRoomFixture(project));
    controlRoom.await("/readyz", "/ready", "true");
    assertThat(controlRoom.expect(200, "GET", "/metrics", "").text())
        .contains("twinbase_retained_log_bytes{side=\"shop\"}")
        .contains(metricsIn("alerts.yml"))
        .contains(metricsIn("grafana-dashboard.json"));

    server.kill();
    CliProjectFixture.eventually(
        () ->
            assertThat(controlRoom.expect(503, "GET", "/readyz", "").text())
                .contains("Store shop is down", "cannot be reached"));
    controlRoom.await("/healthz", "/alive", "true");
    controlRoom.await("/api/status", "/mappings/0/state", "'waiting'");
    assertThat(controlRoom.expect(200, "GET", "/metrics", "").text())
        .contains("twinbase_store_up{side=\"shop\"} 0.0");
    controlRoom.expect(503, "GET", "/api/mappings/items/record?key=1", "");
    controlRoom.post("/api/pause");

    server.start();
    controlRoom.await("/readyz", "/ready", "true");
  }

  @Test
  void isNotReadyWhileAStoreHangs() throws IOException {
    open(SharedTestServers.MARIADB);
    FaultInjectingProxy proxy = closeLater(new FaultInjectingProxy(SharedTestServers.MARIADB));
    pair.sql("CREATE TABLE items (id INT PRIMARY KEY)");
    pair.configure(
        proxy.url(pair.name), pair.mongo.url(pair.name), SqlAndMongoFixture.plain("items"));
    ControlRoomFixture controlRoom = closeLater(new ControlRoomFixture(project));
    controlRoom.post("/api/sync");

    proxy.silence();
    pair.insert("items", "{_id: 1}");
    CliProjectFixture.eventually(
        () ->
            assertThat(controlRoom.expect(503, "GET", "/readyz", "").text())
                .containsAnyOf("waiting for a store", "shop is down"));
    proxy.cut();
  }

  private static List<String> metricsIn(String file) throws IOException {
    return Pattern.compile("twinbase_\\w+")
        .matcher(Files.readString(Path.of("../../deploy", file)))
        .results()
        .map(name -> "\n" + name.group() + "{")
        .toList();
  }
}
