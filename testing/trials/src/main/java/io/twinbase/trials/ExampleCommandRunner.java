package io.twinbase.trials;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A temporary folder in which an example runs the real {@code twinbase} command. A step that fails
 * ends the example with an exception.
 */
final class ExampleCommandRunner implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(3);

  final Path home;
  private final String launcher;
  private final List<Process> started = new ArrayList<>();

  ExampleCommandRunner(String launcher) throws IOException {
    this.launcher = launcher;
    home = Files.createTempDirectory("twinbase-story");
  }

  static void say(String line) {
    System.out.println(line);
  }

  /**
   * Runs a command and requires it to succeed. The arguments after the first two are not printed,
   * because they may be URLs with passwords.
   */
  void twinbase(String... arguments) throws IOException {
    say(
        "$ twinbase "
            + Stream.of(arguments).limit(2).collect(joining(" "))
            + (arguments.length > 2 ? " ..." : ""));
    Process process = command(arguments).start();
    say(new String(process.getInputStream().readAllBytes(), UTF_8).indent(2).stripTrailing());
    if (process.onExit().join().exitValue() != 0) {
      throw new IllegalStateException("The command has failed.");
    }
  }

  /** Starts a command in the background, with its output going to the file {@code log}. */
  Process start(String... arguments) throws IOException {
    Process process =
        command(arguments)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(home.resolve("log").toFile()))
            .start();
    started.add(process);
    return process;
  }

  private ProcessBuilder command(String... arguments) {
    return new ProcessBuilder(Stream.concat(Stream.of(launcher), Stream.of(arguments)).toList())
        .directory(home.toFile())
        .redirectErrorStream(true);
  }

  /** Waits until the actual value equals the wanted value, and prints it. */
  void expect(String wanted, Supplier<String> actual) throws IOException {
    await(wanted, actual);
    say("  " + wanted);
  }

  void await(String wanted, Supplier<String> actual) throws IOException {
    Instant deadline = Instant.now().plus(TIMEOUT);
    for (String seen = actual.get(); !seen.equals(wanted); seen = actual.get()) {
      if (Instant.now().isAfter(deadline)) {
        Path log = home.resolve("log");
        throw new IllegalStateException(
            "Expected "
                + wanted
                + ", and found "
                + seen
                + "\n"
                + (Files.exists(log) ? Files.readString(log) : ""));
      }
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
  }

  @Override
  public void close() throws IOException {
    started.forEach(process -> process.destroyForcibly().onExit().join());
    try (Stream<Path> files = Files.walk(home)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
