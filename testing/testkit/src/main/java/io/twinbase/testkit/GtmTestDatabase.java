package io.twinbase.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Gives one test its own GT.M database, and runs M code on it as an application would. */
public final class GtmTestDatabase implements AutoCloseable {
  public final DedicatedTestServer server;
  private final Path program;

  public GtmTestDatabase(boolean utf8) {
    SharedTestServers.require("TWINBASE_GTM");
    server =
        new DedicatedTestServer(
            SharedTestServers.GTM, Map.of("SERVER_OPTIONS", utf8 ? "utf8" : ""));
    program = Path.of(server.url("").substring("gtm:".length()));
  }

  public String url() {
    return "gtm:" + program;
  }

  /** Runs a line of M, and returns its output. */
  public String run(String line) {
    return finish(start(line));
  }

  public Process start(String line) {
    // The code goes into a routine file, because a command line would be encoded by the machine's
    // locale.
    String name = "t" + UUID.randomUUID().toString().substring(24);
    routine(name, " set $etrap=\"write $zstatus zhalt 1\"\n " + line + "\n quit\n");
    return launch(program.toString(), "-run", name);
  }

  public void mupip(String... arguments) {
    finish(
        launch(
            Stream.concat(
                    Stream.of(program.resolveSibling("mupip").toString()), Stream.of(arguments))
                .toArray(String[]::new)));
  }

  private static Process launch(String... command) {
    try {
      return new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Closes a process's input, waits for it to succeed, and returns its output. */
  public static String finish(Process process) {
    try {
      process.getOutputStream().close();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.onExit().join().exitValue()).as(output).isZero();
      return output.strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void routine(String name, String source) {
    try {
      Files.writeString(program.resolveSibling(name + ".m"), source);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns every node of the given globals in ZWRITE format, separated by spaces. */
  public String nodes(String... globals) {
    return run(Stream.of(globals)
            .map(global -> "zwrite:$data(" + global + ") " + global)
            .collect(joining(" ")))
        .replace('\n', ' ');
  }

  /** Removes all triggers and globals. */
  public void clear() {
    run("if $ztrigger(\"item\",\"-*\") set g=\"^%\" for  set g=$order(@g) quit:g=\"\"  kill @g");
  }

  @Override
  public void close() {
    server.close();
  }
}
