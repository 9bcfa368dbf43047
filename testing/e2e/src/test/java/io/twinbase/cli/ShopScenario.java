package io.twinbase.cli;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A shop in SQLite and a folder, which needs no server. */
@Execution(ExecutionMode.CONCURRENT)
abstract class ShopScenario {
  static final String STORES = "{shop: 'sqlite:shop.db', docs: 'folder:docs'}";
  static final String ORDERS =
      """
      customers: {between: [shop.customers, docs.customers]}
      orders:
        between: [shop.orders, docs.orders]
        merge: {views: sum}
        embed:
          customer: {table: customers}
          lines: {table: lines, exclude: [cost], embed: {notes: {table: notes}}}
      """;

  CliProjectFixture project;

  @BeforeEach
  final void openShop(@TempDir Path home) {
    project = new CliProjectFixture(home);
    project.sql(
        """
        CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers,
          status TEXT DEFAULT 'new', views INTEGER NOT NULL DEFAULT 0);
        CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, qty INTEGER, cost INTEGER);
        CREATE TABLE notes (line_id INTEGER REFERENCES lines, n INTEGER, body TEXT, PRIMARY KEY (line_id, n));
        INSERT INTO customers VALUES (1, 'Cafe'), (2, 'Hotel');
        INSERT INTO orders VALUES (1, 1, 'new', 10), (2, 2, 'paid', 0);
        INSERT INTO lines VALUES (10, 1, 1, 70), (11, 1, 2, 71);
        INSERT INTO notes VALUES (10, 1, 'gift')\
        """);
    project.configure(STORES, ORDERS);
  }

  @AfterEach
  final void closeShop() {
    project.close();
  }
}
