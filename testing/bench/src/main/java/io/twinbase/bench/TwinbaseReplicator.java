package io.twinbase.bench;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/** Runs {@code twinbase run} with its default settings and two-way mappings. */
final class TwinbaseReplicator implements MeasuredReplicator {
  private final Path file;
  private final BenchmarkChildProcess child;

  TwinbaseReplicator(ReplicationBenchmarkFixture environment, String... mappings) {
    this(TwinbaseBuild.CURRENT, environment, mappings);
  }

  TwinbaseReplicator(
      TwinbaseBuild build, ReplicationBenchmarkFixture environment, String... mappings) {
    file = environment.folder.resolve("twinbase.yaml");
    ReplicationBenchmarkFixture.io(
        () ->
            Files.writeString(
                file,
                """
                name: bench
                stores:
                  a: %s/%s
                  b: %s/%2$s
                mappings:
                """
                        .formatted(
                            environment.pair.source().uri(),
                            BenchmarkDatabase.NAME,
                            environment.pair.target().uri())
                    + String.join("", mappings)));
    child =
        new BenchmarkChildProcess(
            environment.folder.resolve("twinbase.log"),
            List.of(build.launcher().toString(), "-c", file.toString(), "run"));
  }

  static String mapping(BenchmarkPassengerTable table, String... more) {
    return "  %1$s:\n    between: [a.%1$s, b.%1$s]\n".formatted(table.name())
        + (table.isNested() ? "    embed: {tickets: {table: " + table.tickets() + "}}\n" : "")
        + (table.generatesKeys() ? "    id: objectid\n" : "")
        + Stream.of(more).map(line -> "    " + line + "\n").collect(joining());
  }

  void awaitCaughtUp() {
    child.awaitLine("Caught up");
  }

  /**
   * Adds a mapping, and returns when Twinbase has noticed the new configuration, before the copy
   * begins.
   */
  void add(BenchmarkPassengerTable table) {
    ReplicationBenchmarkFixture.io(
        () -> Files.writeString(file, mapping(table), StandardOpenOption.APPEND));
    child.awaitLine("The configuration has changed");
  }

  @Override
  public List<BenchmarkChildProcess> processes() {
    return List.of(child);
  }

  static void requireSuccess(Path file, String command) {
    if (ReplicationBenchmarkFixture.io(
                () ->
                    new ProcessBuilder("./twinbase", "-c", file.toString(), command)
                        .redirectErrorStream(true)
                        .redirectOutput(file.resolveSibling(command + ".log").toFile())
                        .start())
            .onExit()
            .join()
            .exitValue()
        != 0) {
      throw new IllegalStateException("'" + command + "' has failed; see " + file.getParent());
    }
  }
}
