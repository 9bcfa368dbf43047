package io.twinbase.cli;

import io.twinbase.core.value.Row;
import io.twinbase.core.value.Values;
import java.util.List;

/** Two orders with lines, in tables that have excluded columns. */
abstract class TrashScenario extends SqliteAndFolderScenario {
  static final String SCHEMA =
      """
      CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT, secret TEXT NOT NULL DEFAULT 'none', raw JSON, at DATETIME);
      CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders, qty INT, cost INT, position INT);
      INSERT INTO orders VALUES (1, 'first', 'hidden-1', '{ "b": 1.10, "b": 2 }', '2030-01-31T12:00:00Z'), (2, 'second', 'hidden-2', 'null', 1234);
      INSERT INTO lines VALUES (11, 1, 1, 110, 30), (12, 1, 2, 120, 10), (13, 1, 3, 130, 20), (21, 2, 4, 210, 0);
      """;
  static final String ORDERS =
      """
      orders:
        between: [shop.orders, docs.orders]
        exclude: [secret, raw, at]
        embed:
          lines: {table: lines, exclude: [cost], order: position}
      """;

  final String tables() {
    return project.query("SELECT *, typeof(at) FROM orders")
        + " / "
        + project.query("SELECT * FROM lines");
  }

  final List<Row> trash() {
    return project.expect(0, "trash", "--json").rows();
  }

  final String newest() {
    return Values.text(trash().get(0).get("id"));
  }

  final void restoreNewest() {
    project.expect(0, "trash", "restore", newest());
    project.sync();
  }
}
