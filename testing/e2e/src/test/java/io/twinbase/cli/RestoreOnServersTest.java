package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.Test;

/** A restore where the log tells an application's update from the loading of a backup. */
final class RestoreOnServersTest extends DatabaseServerScenario {
  @Test
  void anUpdateOfAReloadedRowSurvivesAndItsOldValuesDoNot() {
    open(SharedTestServers.MARIADB);
    pair.begin(
        "CREATE TABLE t (id INT PRIMARY KEY, a TEXT, b TEXT); INSERT INTO t VALUES (1, 'old',"
            + " 'old'), (2, 'old', 'old')",
        "t");
    pair.update("t", 1, "{$set: {a: 'new'}}");
    project.sync();
    pair.sql("TRUNCATE t; INSERT INTO t VALUES (1, 'old', 'old')");
    project.expect(1, "sync");
    pair.sql("UPDATE t SET b = 'edited' WHERE id = 1");
    project.expect(0, "resume", "t", "--restore");
    project.sync();
    assertThat(pair.query("SELECT * FROM t ORDER BY id")).isEqualTo("1,new,edited; 2,old,old");
  }
}
