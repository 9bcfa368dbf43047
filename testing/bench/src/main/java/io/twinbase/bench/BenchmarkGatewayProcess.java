package io.twinbase.bench;

import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs {@code twinbase run} with a gateway in front of MariaDB, and calls its HTTP API. */
final class BenchmarkGatewayProcess implements AutoCloseable {
  private static final String TOKEN = UUID.randomUUID().toString();

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Path file;
  private final BenchmarkChildProcess child;
  private final String url;

  BenchmarkGatewayProcess(String documents, List<String> tables) {
    Path folder =
        ReplicationBenchmarkFixture.io(
            () ->
                Files.createTempDirectory(
                    Files.createDirectories(Path.of("testing/bench/target/runs").toAbsolutePath()),
                    ""));
    Path log = folder.resolve("twinbase.log");
    file =
        ReplicationBenchmarkFixture.io(
            () ->
                Files.writeString(
                    folder.resolve("twinbase.yaml"),
                    """
                    name: bench
                    server: {listen: 0, tokens: {bench: %s}}
                    gateway: {store: a, write_timeout: 10m}
                    stores: {a: '%s/%s', b: %s}
                    mappings: {%s}
                    """
                        .formatted(
                            TOKEN,
                            BenchmarkServer.MARIADB.uri(),
                            BenchmarkDatabase.NAME,
                            documents,
                            tables.stream()
                                .map("%1$s: {between: [a.%1$s, b.%1$s]}"::formatted)
                                .collect(joining(", ")))));
    child = new BenchmarkChildProcess(log, List.of("./twinbase", "-c", file.toString(), "run"));
    child.awaitLine("Caught up");
    url =
        found("jdbc:twinbase:(\\S+)", ReplicationBenchmarkFixture.io(() -> Files.readString(log)));
  }

  private static String found(String pattern, String text) {
    return Pattern.compile(pattern)
        .matcher(text)
        .results()
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(text))
        .group(1);
  }

  Connection connect() throws SQLException {
    return DriverManager.getConnection("jdbc:twinbase:" + url, "", TOKEN);
  }

  /** Starts a job and waits until it has finished. The body is JSON with single quotes. */
  void post(String path, String body) {
    String job = call(path, "POST", body.replace('\'', '"'));
    while (found("\"state\": ?\"(\\w+)", job).equals("running")) {
      ReplicationBenchmarkFixture.pause(Duration.ofMillis(20));
      job = call("jobs/" + found("\"id\": ?\"?([\\w-]+)", job), "GET", "");
    }
    found("\"problem\": ?(null)", job);
  }

  /**
   * Returns how many milliseconds writes were paused during the last switch of the first switched
   * table.
   */
  double lastPause() {
    return Double.parseDouble(found("\"pause_ms\": ?(\\d+)", call("gateway", "GET", "")));
  }

  private String call(String path, String method, String body) {
    return client
        .sendAsync(
            HttpRequest.newBuilder(URI.create(url).resolve("/api/" + path))
                .header("Authorization", "Bearer " + TOKEN)
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build(),
            HttpResponse.BodyHandlers.ofString())
        .join()
        .body();
  }

  /** Stops the process, and throws if the sides differ. */
  @Override
  public void close() {
    try (child) {
      Stream.of("verify", "uninstall")
          .forEach(command -> TwinbaseReplicator.requireSuccess(file, command));
    }
  }
}
