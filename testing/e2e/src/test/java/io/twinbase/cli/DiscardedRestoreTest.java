package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Values;
import org.junit.jupiter.api.Test;

/** Discarding a parked restore changes neither store, and keeps the item for another try. */
final class DiscardedRestoreTest extends SqliteAndFolderScenario {
  @Test
  void anElementStaysOutOfItsDocumentUntilItIsRestoredAgain() {
    begin(
        """
        CREATE TABLE orders (id INTEGER PRIMARY KEY);
        CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders, code TEXT UNIQUE, position INT);
        INSERT INTO orders VALUES (1);
        INSERT INTO lines VALUES (11, 1, 'a', 0), (12, 1, 'b', 1)
        """,
        "orders: {between: [shop.orders, docs.orders], embed: {lines: {table: lines, exclude:"
            + " [code], order: position}}}");
    String whole = project.document("orders/1");
    project.edit("orders/1", "{'id':11},", "");
    project.sync();
    String shortened = project.document("orders/1");
    project.sql("UPDATE lines SET code = 'a'");
    project.expect(1, "trash", "restore", "1");

    project.expect(
        0,
        "parked",
        "discard",
        Values.text(project.expect(1, "parked", "--json").rows().get(0).get("id")));
    project.sync();
    assertDocument("orders/1", shortened);

    project.sql("UPDATE lines SET code = 'b'");
    assertThat(project.expect(0, "trash", "restore", "1").out()).contains("Restored 1 item.");
    assertDocument("orders/1", whole);
    assertRows("SELECT id, code FROM lines ORDER BY position", "11,a; 12,b");
  }
}
