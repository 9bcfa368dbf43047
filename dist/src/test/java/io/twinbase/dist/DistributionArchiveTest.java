package io.twinbase.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive, unpacked as a user would, in a folder with a space in its name. */
class DistributionArchiveTest {
  private static final String NAME = "twinbase-" + System.getProperty("version");
  @TempDir static Path home;

  @BeforeAll
  static void unpack() throws Exception {
    Files.copy(Path.of("target", NAME + ".tar.gz"), home.resolve("archive.tar.gz"));
    shell(
        "mkdir 'my tools' && tar -xzf archive.tar.gz -C 'my tools' --strip-components=1 && ln -s"
            + " 'my tools/bin/twinbase' .");
  }

  @Test
  void runsTheDemoThroughALink() throws Exception {
    assertThat(shell("./twinbase --version")).isEqualTo(NAME.replaceFirst("-", " "));
    shell("./twinbase demo && ./twinbase -c twinbase-demo/twinbase.yaml verify");
  }

  @Test
  void startsFromItsArchivedClassesAndSaysNothingIfTheyDoNotFit() throws Exception {
    shell("cp -r 'my tools' archived && archived/bin/twinbase-archive-classes");

    assertThat(shell("JAVA_OPTS=-verbose:class archived/bin/twinbase --version"))
        .contains("io.twinbase.cli.Main source: shared objects file");
    assertThat(shell("touch archived/lib/*.jar && archived/bin/twinbase --version 2>&1"))
        .isEqualTo(NAME.replaceFirst("-", " "));
  }

  @Test
  void opensTheJarsOfHbaseAndCalciteOnlyForThoseWhoUseThem() throws Exception {
    String loaded = shell("mkdir plain && cd plain && JAVA_OPTS=-verbose:class ../twinbase demo");
    assertThat(loaded).contains("io.twinbase.engine").doesNotContain("hbase", "calcite");

    Files.writeString(
        home.resolve("hbase.yaml"),
"""
name: a
stores: {a: 'sqlite:plain/twinbase-demo/shop.db', b: 'hbase://127.0.0.1:1/no-namespace'}
mappings: {m: {between: [a.orders, b.orders]}}
""");
    assertThat(shell("! ./twinbase -c hbase.yaml check")).contains("namespace");
    assertThat(shell("ls 'my tools'/{lib/{gateway,driver},share/hbase}"))
        .contains(
            "twinbase-gateway.jar",
            "calcite-core.jar",
            "twinbase-driver.jar",
            "twinbase-hbase-endpoint.jar");
  }

  @Test
  void servesTheDemoWithLiveTraffic() throws Exception {
    Process demo = command("exec ./twinbase demo --serve --listen 0").start();
    try (BufferedReader said = demo.inputReader(UTF_8)) {
      URI url =
          URI.create(
              said.lines()
                  .filter(line -> line.startsWith("Open "))
                  .findFirst()
                  .orElseThrow()
                  .split(" ", -1)[1]);
      for (String file :
          List.of(
              "", "js/app.js", "lib/preact.js", "lib/hooks.js", "lib/htm.js", "api/openapi.json")) {
        assertThat(get(url.resolve(file))).isNotEmpty();
      }
      Awaitility.await()
          .atMost(Duration.ofMinutes(3))
          .untilAsserted(
              () ->
                  assertThat(get(url.resolve("api/mappings/orders/record?key=101")))
                      .contains("shipped"));
    } finally {
      demo.destroyForcibly().waitFor();
    }
  }

  @Test
  void completesCommands() throws Exception {
    assertThat(
            shell(
                "source 'my tools/share/bash-completion/completions/twinbase'; COMP_LINE='twinbase"
                    + " ver' COMP_WORDS=(twinbase ver) COMP_CWORD=1; _complete_twinbase"
                    + " 2>/dev/null; echo \"${COMPREPLY[@]}\""))
        .isEqualTo("verify");
  }

  private static String get(URI url) throws IOException {
    try (InputStream in = url.toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static ProcessBuilder command(String line) {
    return new ProcessBuilder("bash", "-c", line)
        .directory(home.toFile())
        .redirectErrorStream(true);
  }

  private static String shell(String line) throws Exception {
    Process process = command(line).start();
    String said = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(said).isZero();
    return said.strip();
  }
}
