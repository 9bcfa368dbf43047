package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code resume --restore} writes back what was lost, and leaves every other edit alone. */
final class RestoreTest extends SqliteAndFolderScenario {
  private static final String LINES =
      "CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, qty"
          + " INTEGER)";

  @BeforeEach
  void copyTwentyOrders() {
    begin(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, note TEXT, views INTEGER); "
            + LINES
            + "; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20)"
            + " INSERT INTO orders SELECT i, 'new', 'gift', 10 FROM n;"
            + " INSERT INTO lines SELECT id, id, 1 FROM orders",
        "orders: {between: [shop.orders, docs.orders], merge: {views: sum}, embed: {lines: {table:"
            + " lines}}}");
  }

  private void restore() {
    project.expect(0, "resume", "orders", "--restore");
    project.sync();
  }

  @Test
  void anEmptiedChildTableLeavesItsParentsEditsAlone() {
    project.sql("DROP TABLE lines; " + LINES);
    project.expect(1, "sync");
    project.sql(
        "UPDATE orders SET status = 'paid', note = NULL, views = 11 WHERE id = 1;"
            + " DELETE FROM orders WHERE id = 2; INSERT INTO lines VALUES (30, 3, 7)");
    project.edit("orders/1", "'views':10", "'views':15");
    restore();
    assertRows("SELECT * FROM orders WHERE id < 3", "1,paid,null,16");
    assertRows("SELECT count(*), sum(qty) FROM lines", "20,26");
    assertThat(conflicts()).contains("No conflicts");
  }

  @Test
  void anOldValueInAnEmptiedTableGivesWayAndIsLogged() {
    project.edit("orders/1", "'qty':1", "'qty':5");
    project.sync();
    project.sql("DROP TABLE lines; " + LINES);
    project.expect(1, "sync");
    project.sql("INSERT INTO lines VALUES (1, 1, 1)");
    restore();
    assertRows("SELECT count(*), max(qty) FROM lines", "20,5");
    assertThat(conflicts()).contains("lost  shop: 1");
  }

  @Test
  void missingFilesLeaveTheOtherFilesRemovalsAlone() throws IOException {
    for (int id = 5; id <= 20; id++) {
      remove("orders/" + id);
    }
    project.expect(1, "sync");
    project.edit("orders/1", "{'id':1,'qty':1}", "");
    project.edit("orders/2", "'note':'gift',", "");
    restore();
    assertRows(
        "SELECT count(*), count(note), (SELECT count(*) FROM lines) FROM orders", "20,19,19");
    assertThat(conflicts()).contains("No conflicts");
  }

  @Test
  void aBlankedColumnLeavesANullInAnotherColumnAlone() {
    project.sql("ALTER TABLE orders DROP status; ALTER TABLE orders ADD status TEXT");
    project.expect(1, "sync");
    project.sql("UPDATE orders SET note = NULL WHERE id = 1; DELETE FROM lines WHERE id = 2");
    restore();
    assertRows(
        "SELECT count(status), count(note), (SELECT count(*) FROM lines) FROM orders", "20,19,19");
  }

  @Test
  void aFolderThatComesBackKeepsItsEditsButNotItsOldFiles() throws IOException {
    Path backup = project.home.resolve("backup.json");
    Files.copy(project.file("orders/2"), backup, StandardCopyOption.COPY_ATTRIBUTES);
    project.sql("UPDATE orders SET status = 'paid' WHERE id = 2");
    project.sync();
    Path away = Files.move(project.home.resolve("docs/orders"), project.home.resolve("away"));
    project.expect(1, "sync");
    Files.move(away, project.home.resolve("docs/orders"));
    project.edit("orders/1", "'new'", "'sent'");
    Files.move(backup, project.file("orders/2"), StandardCopyOption.REPLACE_EXISTING);
    remove("orders/3");
    restore();
    assertRows("SELECT status FROM orders WHERE id <= 3", "sent; paid; new");
  }
}
