package io.twinbase.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Ledgers of format 3, as commit b4b79cc wrote them. The files under {@code format3} are dumps of
 * one sync of three items, of which item 2 has an open conflict.
 */
final class LedgerUpgradeTest extends SqliteAndFolderScenario {
  static String dump(String name) throws IOException {
    try (InputStream in = LedgerUpgradeTest.class.getResourceAsStream("format3/" + name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @BeforeEach
  void restoreTheStores() throws IOException {
    project.sql(dump("shop.sql"));
    project.write("docs/.twinbase/test.receipt", dump("test.receipt"));
    project.save("items/1", "{'_id':1,'name':'tea','stock':10}");
    project.save("items/2", "{'_id':2,'name':'wild rice','stock':20}");
    project.save("items/300", "{'_id':300,'name':'salt','stock':30}");
    configure("items: {between: [shop.items, docs.items], conflicts: manual, merge: {stock: sum}}");
  }

  @Test
  void aFileIsUpgradedByTheFirstSync() throws IOException {
    Files.createDirectory(project.home.resolve(".twinbase"));
    project.sql(".twinbase/test.db", dump("ledger-sqlite.sql"));
    Supplier<String> format =
        () ->
            CliProjectFixture.query(
                () -> project.sqlite(".twinbase/test.db"), "PRAGMA user_version");

    assertThat(project.expect(1, "status").out()).contains("1 open conflict", "never");
    assertThat(format.get()).isEqualTo("3");
    assertCarriesOn();
    assertThat(format.get()).isEqualTo("8");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneInPostgresIsUpgradedByTheFirstProcessWithALease(boolean split) throws IOException {
    String database = SharedTestServers.newDatabase();
    SharedTestServers.POSTGRES.execute("", "CREATE DATABASE " + database);
    try {
      SharedTestServers.POSTGRES.execute(
          database, dump(split ? "ledger-postgres-split.sql" : "ledger-postgres.sql"));
      project.write(
          "twinbase.yaml",
          "ledger: "
              + SharedTestServers.POSTGRES.url(database)
              + "\n"
              + project.read("twinbase.yaml"));
      Supplier<String> format =
          () ->
              CliProjectFixture.query(
                  () -> SharedTestServers.POSTGRES.connect(database),
                  "SELECT format FROM _twinbase_test.ledger");

      // A split ledger has no workers here.
      assertThat(project.expect(split ? 3 : 1, "status").out())
          .contains("1 open conflict", "never");
      assertThat(format.get()).isEqualTo("3");
      if (split) {
        project.expect(0, "ledger", "split", "0");
      }
      assertCarriesOn();
      assertThat(format.get()).isEqualTo("8");
    } finally {
      SharedTestServers.POSTGRES.drop(database);
    }
  }

  /**
   * A sum needs the ledger's record of what both sides held, and a delete needs its list of keys.
   */
  private void assertCarriesOn() {
    project.sql("UPDATE items SET stock = 13 WHERE id = 1; DELETE FROM items WHERE id = 300");
    project.edit("items/1", "10", "15");

    project.expect(1, "sync");

    assertRows("SELECT id, name, stock FROM items", "1,tea,18; 2,brown rice,20");
    assertDocument("items/1", "{'_id':1,'name':'tea','stock':18}");
    assertThat(project.file("items/300")).doesNotExist();
    assertThat(conflicts()).contains("#1 items 2 name", "brown rice", "wild rice");
    assertThat(project.expect(1, "status").out()).doesNotContain("never");
  }
}
