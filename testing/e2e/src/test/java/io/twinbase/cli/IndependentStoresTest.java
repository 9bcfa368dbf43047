package io.twinbase.cli;

import static io.twinbase.cli.CliProjectFixture.eventually;
import static io.twinbase.testkit.SharedTestServers.MARIADB;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.FaultInjectingProxy;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A SQLite file replicates to a folder and to a third store. The third store hangs for longer than
 * the test waits, so the folder gets its changes only if it does not depend on that store.
 */
final class IndependentStoresTest {
  private static final String TABLE =
      "CREATE TABLE items (id INTEGER PRIMARY KEY, name VARCHAR(20))";
  private static final String MAPPINGS =
      """
      files: {between: [shop.items, docs.items]}
      copy: {between: [shop.items, other.items]}
      """;

  private CliProjectFixture project;

  @BeforeEach
  void createShop(@TempDir Path home) {
    project = new CliProjectFixture(home);
    project.sql(TABLE + "; INSERT INTO items VALUES (1, 'start')");
  }

  @AfterEach
  void stop() {
    project.close();
  }

  @Test
  void anOpenTransactionInOneSqliteFileHoldsUpNoOtherMapping() throws Exception {
    project.sql("other.db", TABLE);
    run("sqlite:other.db?busy_timeout=3600000");
    try (Connection other = project.sqlite("other.db");
        Statement statement = other.createStatement()) {
      statement.execute("BEGIN IMMEDIATE");
      replicateBothWays("locked");
      // The lock must not keep a new process from starting the other mapping either.
      project.kill();
      project.start("run");
      replicateBothWays("restarted");
      statement.execute("ROLLBACK");
    }
    eventually(
        () ->
            assertThat(
                    CliProjectFixture.query(
                        () -> project.sqlite("other.db"), "SELECT name FROM items"))
                .isEqualTo("restarted back"));
    project.sync();
  }

  @Test
  void aFrozenServerHoldsUpNoOtherMappingAndNoSchemaChange() throws Exception {
    String database = SharedTestServers.newDatabase();
    MARIADB.execute("", "CREATE DATABASE " + database);
    try (FaultInjectingProxy proxy = new FaultInjectingProxy(MARIADB)) {
      MARIADB.execute(database, TABLE + "; ALTER TABLE items ADD COLUMN size INTEGER");
      run(proxy.url(database));
      proxy.silence();
      replicateBothWays("frozen");
      assertThat(project.read("log"))
          .as("the store's timeout has not passed")
          .doesNotContain("Trying again");

      project.sql("ALTER TABLE items ADD COLUMN size INTEGER; UPDATE items SET size = 7");
      eventually(() -> assertThat(project.document("items/1")).contains("'size':7"));
      eventually(
          () ->
              assertThat(
                      CliProjectFixture.query(
                          () -> MARIADB.connect(database), "SELECT name FROM items"))
                  .isEqualTo("frozen back"));
    } finally {
      project.kill();
      MARIADB.drop(database);
    }
  }

  private void run(String otherStore) throws IOException {
    project.configure(
        "{shop: 'sqlite:shop.db', docs: 'folder:docs', other: '" + otherStore + "'}", MAPPINGS);
    project.run("Caught up");
  }

  private void replicateBothWays(String name) {
    project.sql("UPDATE items SET name = '" + name + "'");
    eventually(() -> assertThat(project.document("items/1")).contains("'" + name + "'"));
    project.edit("items/1", name, name + " back");
    eventually(() -> assertThat(project.query("SELECT name FROM items")).isEqualTo(name + " back"));
  }
}
