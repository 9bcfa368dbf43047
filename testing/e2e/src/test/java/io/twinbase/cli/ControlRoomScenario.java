package io.twinbase.cli;

import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A shop with an open conflict and a parked record, ready to be served. */
abstract class ControlRoomScenario extends SqliteAndFolderScenario {
  static final String ADMIN = "admin-0123456789abcdef";
  static final String VIEWER = "viewer-0123456789abcdef";
  static final String TOKENS =
      "tokens: {ops: %s, wall: {token: %s, read_only: true}}".formatted(ADMIN, VIEWER);

  ControlRoomFixture controlRoom;

  @BeforeEach
  final void makeTrouble() {
    begin(
        """
        CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, code TEXT);
        CREATE UNIQUE INDEX one_code ON orders (code);
        CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, qty INTEGER);
        INSERT INTO customers VALUES (1, 'Cafe');
        INSERT INTO orders VALUES (1, 'new', 'a'), (2, 'new', 'b');
        INSERT INTO lines VALUES (10, 1, 3)\
        """,
        """
        customers: {between: [shop.customers, docs.customers], conflicts: manual}
        orders: {between: [shop.orders, docs.orders], embed: {lines: {table: lines}}}\
        """);
    project.sql("UPDATE customers SET name = '=Bistro'");
    project.edit("customers/1", "Cafe", "<img src=x onerror=alert(1)>");
    project.edit("orders/2", "'b'", "'a'");
  }

  /** {@code server} is what the configuration is to have under that key. */
  final void configureServer(String server) {
    project.write(
        "twinbase.yaml",
        project.read("twinbase.yaml").replaceFirst("server: .*\n", "")
            + "server: {"
            + server
            + "}\n");
  }

  final void serve() {
    controlRoom = new ControlRoomFixture(project);
    controlRoom.token = ADMIN;
    controlRoom.post("/api/sync");
  }

  @AfterEach
  final void stopServing() {
    Optional.ofNullable(controlRoom).ifPresent(ControlRoomFixture::close);
  }
}
