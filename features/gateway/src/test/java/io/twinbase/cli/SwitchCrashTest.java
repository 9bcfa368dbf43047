package io.twinbase.cli;

import static io.twinbase.cli.GatewayTestFixture.update;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills the gateway during a cutover and during commits. Each commit writes several rows. */
final class SwitchCrashTest {
  private static final int ROWS = 3;
  private final Random random = new Random(Long.getLong("seed", 1));
  private final AtomicInteger acknowledged = new AtomicInteger();

  @Test
  void losesNoCommitAndLeavesNoneHalfDone(@TempDir Path home) throws Exception {
    try (GatewayTestFixture fixture =
        new GatewayTestFixture(
                home,
                SharedTestServers.MARIADB,
                "CREATE TABLE tally (id INT PRIMARY KEY, n INT); INSERT INTO tally SELECT seq, 0"
                    + " FROM seq_1_to_"
                    + ROWS,
                "'" + SharedTestServers.HBASE.url("*") + "'",
                GatewayTestFixture.mappings("tally"))
            .start()) {
      fixture.project.expect(0, "migrate");
      fixture.switchOver("tally");
      for (int round = 0; round < Integer.getInteger("rounds", 3); round++) {
        int before = acknowledged.get();
        Future<SQLException> application =
            GatewayTestFixture.runInBackground(() -> count(fixture.connect()));
        CliProjectFixture.eventually(
            () -> assertThat(acknowledged).hasValueGreaterThan(before + 3));
        Future<?> switching = GatewayTestFixture.runInBackground(() -> flip(fixture, application));
        LockSupport.parkNanos(Duration.ofMillis(random.nextInt(1500)).toNanos());
        fixture.project.kill();
        assertThat(application.get().getSQLState())
            .as("the only error is the lost connection")
            .startsWith("08");
        switching.get();

        fixture.start();
        // The commit that the kill interrupted may have been applied, but only as a whole.
        String counted = fixture.query("SELECT DISTINCT n FROM tally");
        assertThat(counted).isIn("" + acknowledged.get(), "" + (acknowledged.get() + 1));
        acknowledged.set(Integer.parseInt(counted));
      }
      fixture.switchOver("tally");
      fixture.project.kill();
      assertThat(fixture.project.expect(0, "status").out()).contains("switched");
      fixture.project.expect(0, "switch", "--back", "tally");
      assertThat(fixture.inSql("SELECT DISTINCT n FROM tally")).isEqualTo(acknowledged.toString());
    }
  }

  private SQLException count(Connection connection) {
    try {
      while (true) {
        update(connection, "UPDATE tally SET n = n + 1");
        acknowledged.incrementAndGet();
      }
    } catch (SQLException e) {
      return e;
    }
  }

  private static int flip(GatewayTestFixture fixture, Future<?> until) {
    int times = 0;
    for (; !until.isDone(); times++) {
      fixture.project.twinbase(
          (times % 2 == 0 ? "switch --back tally" : "switch tally").split(" ", -1));
    }
    return times;
  }
}
