package io.twinbase.cli;

import static io.twinbase.cli.Site.update;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.Servers;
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

/**
 * The gateway is killed while it switches, and while it commits. Each commit is of several rows.
 */
final class SwitchCrashTest {
  private static final int ROWS = 3;
  private final Random random = new Random(Long.getLong("seed", 1));
  private final AtomicInteger acknowledged = new AtomicInteger();

  @Test
  void losesNoCommitAndLeavesNoneHalfDone(@TempDir Path home) throws Exception {
    try (Site site =
        new Site(
                home,
                Servers.MARIADB,
                "CREATE TABLE tally (id INT PRIMARY KEY, n INT); INSERT INTO tally SELECT seq, 0"
                    + " FROM seq_1_to_"
                    + ROWS,
                "'" + Servers.HBASE.url("*") + "'",
                Site.mappings("tally"))
            .start()) {
      site.project.expect(0, "migrate");
      site.switchOver("tally");
      for (int round = 0; round < Integer.getInteger("rounds", 3); round++) {
        int before = acknowledged.get();
        Future<SQLException> application = Site.aside(() -> count(site.connect()));
        Project.eventually(() -> assertThat(acknowledged).hasValueGreaterThan(before + 3));
        Future<?> switching = Site.aside(() -> flip(site, application));
        LockSupport.parkNanos(Duration.ofMillis(random.nextInt(1500)).toNanos());
        site.project.kill();
        assertThat(application.get().getSQLState())
            .as("the only error is the lost connection")
            .startsWith("08");
        switching.get();

        site.start();
        // The commit that the kill has cut off may have landed, but only whole.
        String counted = site.query("SELECT DISTINCT n FROM tally");
        assertThat(counted).isIn("" + acknowledged.get(), "" + (acknowledged.get() + 1));
        acknowledged.set(Integer.parseInt(counted));
      }
      site.switchOver("tally");
      site.project.kill();
      assertThat(site.project.expect(0, "status").out()).contains("switched");
      site.project.expect(0, "switch", "--back", "tally");
      assertThat(site.inSql("SELECT DISTINCT n FROM tally")).isEqualTo(acknowledged.toString());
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

  private static int flip(Site site, Future<?> until) {
    int times = 0;
    for (; !until.isDone(); times++) {
      site.project.twinbase(
          (times % 2 == 0 ? "switch --back tally" : "switch tally").split(" ", -1));
    }
    return times;
  }
}
