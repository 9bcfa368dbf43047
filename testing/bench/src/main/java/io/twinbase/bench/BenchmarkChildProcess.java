package io.twinbase.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Controls a process that the benchmark has started, and reads its resource usage from Linux. */
final class BenchmarkChildProcess implements AutoCloseable {
  private final Process process;
  private final Path log;

  BenchmarkChildProcess(Path log, List<String> command) {
    this.log = log;
    process =
        ReplicationBenchmarkFixture.io(
            () ->
                new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start());
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  void awaitLine(String words) {
    ReplicationBenchmarkFixture.await(
        Duration.ofMillis(2),
        () -> {
          requireAlive();
          return ReplicationBenchmarkFixture.io(() -> Files.readString(log)).contains(words);
        });
  }

  void requireAlive() {
    if (!process.isAlive()) {
      throw new IllegalStateException("A process has ended; see " + log);
    }
  }

  void awaitEnd() {
    process.onExit().join();
  }

  void signal(String name) {
    ReplicationBenchmarkFixture.io(
            () -> new ProcessBuilder("bash", "-c", "kill -" + name + " " + process.pid()).start())
        .onExit()
        .join();
  }

  Duration cpu() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  long peakMebibytes() {
    return status("VmHWM") / 1024;
  }

  long threads() {
    return status("Threads");
  }

  private long status(String name) {
    return ReplicationBenchmarkFixture.io(
            () -> Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")))
        .stream()
        .filter(line -> line.startsWith(name + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  @Override
  public void close() {
    process.destroy();
    awaitEnd();
  }
}
