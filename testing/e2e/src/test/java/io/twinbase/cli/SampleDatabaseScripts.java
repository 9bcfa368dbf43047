package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Assumptions;

/** The scripts of the public sample databases, from the folder that {@code TWINBASE_DATA} names. */
final class SampleDatabaseScripts {
  private SampleDatabaseScripts() {}

  static String read(String file) throws IOException {
    String data = System.getenv("TWINBASE_DATA");
    Assumptions.assumeTrue(data != null, "TWINBASE_DATA is not set");
    return Files.readString(Path.of(data, file));
  }

  /**
   * Into MySQL or MariaDB. The script uses the client's DELIMITER command, so the client has to run
   * it.
   */
  static void load(SqlAndMongoFixture pair, String sakila)
      throws IOException, InterruptedException {
    pair.project.write("sakila.sql", sakila.replaceAll("\\bsakila\\b", pair.name));
    URI server = URI.create(pair.server.url(""));
    Process client =
        new ProcessBuilder(
                "mariadb",
                "--no-defaults",
                "-h" + server.getHost(),
                "-P" + server.getPort(),
                "-u" + server.getUserInfo())
            .redirectInput(pair.project.home.resolve("sakila.sql").toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(client.getInputStream().readAllBytes(), UTF_8);
    assertThat(client.waitFor()).as(said).isZero();
  }
}
