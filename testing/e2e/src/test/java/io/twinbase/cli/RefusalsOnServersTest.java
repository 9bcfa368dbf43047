package io.twinbase.cli;

import static io.twinbase.cli.CliProjectFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Savepoints and {@code SKIP LOCKED} on the real servers. The receipt counts the batches. */
final class RefusalsOnServersTest extends DatabaseServerScenario {
  private static final int ORDERS = 200;

  /** On a slow machine batches shrink to 16 records. Halving would commit twice this many. */
  private static final int TOO_MANY_BATCHES = 30;

  private void begin(SharedTestServers server, String itemKey) {
    open(server);
    pair.sql(
        """
        CREATE TABLE orders (id INT PRIMARY KEY, note VARCHAR(20));
        CREATE TABLE items (id %s PRIMARY KEY, order_id INT NOT NULL, qty INT CHECK (qty > 0),
          FOREIGN KEY (order_id) REFERENCES orders (id));
        CREATE TABLE invoices (order_id INT PRIMARY KEY, FOREIGN KEY (order_id) REFERENCES orders (id))\
        """
            .formatted(itemKey));
    pair.configure(
        server.url(pair.name),
        "folder:docs",
        "orders: {between: [shop.orders, docs.orders], embed: {items: {table: items}}}");
    project.sync();
  }

  private long batches() {
    return Long.parseLong(pair.query("SELECT max(batch) FROM _twinbase_receipts"));
  }

  private void insertOrders() {
    pair.sql(
        IntStream.rangeClosed(1, ORDERS)
            .mapToObj(id -> "(" + id + ", 'old')")
            .collect(Collectors.joining(", ", "INSERT INTO orders VALUES ", "")));
    pair.sql("INSERT INTO items SELECT id, id, 1 FROM orders");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, SERIAL", "MARIADB, INT AUTO_INCREMENT"})
  void refusedRecordsLeaveNoRowsAndCostNoBatches(SharedTestServers server, String itemKey) {
    begin(server, itemKey);
    long before = batches();
    for (int id = 1; id <= ORDERS; id++) {
      project.save("orders/" + id, "{'items': [{'qty': 1}, {'qty': %d}]}".formatted(id % 10));
    }
    project.expect(1, "sync");
    assertThat(pair.query("SELECT count(*), min(id % 10) FROM orders")).isEqualTo("180,1");
    assertThat(pair.query("SELECT count(*) FROM items")).isEqualTo("360");
    assertThat(project.expect(1, "parked", "--json").rows()).hasSize(20);
    assertThat(batches() - before).isLessThan(TOO_MANY_BATCHES);
    assertThat(project.document("orders/199"))
        .contains("'id':" + pair.query("SELECT id FROM items WHERE order_id = 199 AND qty = 9"));
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void onlyTheDeletesThatWereAcceptedReachTheTrash(SharedTestServers server) throws IOException {
    begin(server, "INT");
    insertOrders();
    pair.sql("INSERT INTO invoices VALUES (3), (6)");
    project.sync();
    for (int id = 1; id <= 8; id++) {
      Files.delete(project.file("orders/" + id));
    }
    project.expect(1, "sync");
    assertThat(pair.query("SELECT order_id FROM items WHERE order_id <= 8 ORDER BY 1"))
        .isEqualTo("3; 6");
    assertThat(project.expect(0, "trash", "--json").rows()).hasSize(6);
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void recordsWithALockedRowAreLeftOutOfTheirBatch(SharedTestServers server)
      throws IOException, SQLException {
    begin(server, "INT");
    insertOrders();
    project.sync();
    Statement holder = session();
    holder.execute("BEGIN");
    for (int id = 2; id <= ORDERS; id += 2) {
      holder.execute(
          "SELECT id FROM %s WHERE id = %d FOR UPDATE"
              .formatted(id % 4 == 0 ? "orders" : "items", id));
    }
    long before = batches();
    IntStream.rangeClosed(1, ORDERS).forEach(id -> project.edit("orders/" + id, "old", "new"));
    project.start("run");
    String edited = "SELECT count(*), min(id % 2) FROM orders WHERE note = 'new'";
    eventually(() -> assertThat(pair.query(edited)).isEqualTo("100,1"));
    assertThat(batches() - before).isLessThan(TOO_MANY_BATCHES);
    holder.execute("ROLLBACK");
    eventually(() -> assertThat(pair.query(edited)).isEqualTo("200,0"));
  }
}
