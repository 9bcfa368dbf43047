package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/**
 * A ledger of format 3, as commit b4b79cc wrote it for 30 rows of MariaDB. The first 20 rows have
 * zero dates, which that release replicated as text.
 */
final class ZeroDateUpgradeTest extends DatabaseServerScenario {
  private static final String ZERO = "'due':'0000-00-00','seen':'0000-00-00 00:00:00'";

  @Test
  void zeroDatesBecomeNullWithoutAPauseOrAConflict() throws IOException {
    open(SharedTestServers.MARIADB);
    pair.sql(LedgerUpgradeTest.dump("zerodates/shop.sql"));
    project.write("docs/.twinbase/test.receipt", LedgerUpgradeTest.dump("zerodates/test.receipt"));
    for (int id = 1; id <= 30; id++) {
      project.save(
          "t/" + id,
          "{'_id':%d,%s}".formatted(id, id <= 20 ? ZERO : "'due':'2030-01-31','seen':null"));
    }
    project.configure(
        "{shop: {url: '%s', capture: triggers}, docs: 'folder:docs'}"
            .formatted(pair.server.url(pair.name)),
        SqlAndMongoFixture.plain("t"));
    Files.createDirectory(project.home.resolve(".twinbase"));
    project.sql(".twinbase/test.db", LedgerUpgradeTest.dump("zerodates/ledger-sqlite.sql"));
    project.save("t/2", "{'_id':2,'due':'2031-02-03','seen':'0000-00-00 00:00:00'}");
    pair.sql("UPDATE t SET due = '2032-03-04' WHERE id = 3");

    project.sync();

    assertThat(project.document("t/1")).isEqualTo("{'_id':1,'due':null,'seen':null}");
    assertThat(project.document("t/2")).isEqualTo("{'_id':2,'due':'2031-02-03','seen':null}");
    assertThat(project.document("t/3")).isEqualTo("{'_id':3,'due':'2032-03-04','seen':null}");
    assertThat(pair.query("SELECT concat(due, ' ', seen) FROM t WHERE id <= 2 ORDER BY id"))
        .isEqualTo("0000-00-00 0000-00-00 00:00:00; 2031-02-03 0000-00-00 00:00:00");
    project.expect(0, "verify");
    assertNoConflicts();
  }
}
