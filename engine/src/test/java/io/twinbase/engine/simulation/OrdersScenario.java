package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Order 1 with the lines 10 and 11. Each change is a transaction, and takes a little time. */
abstract class OrdersScenario extends FaultFreeScenario {
  static final Key ORDER = Key.of(1);

  final void copyOrders() throws IOException {
    Column id = new Column("id", ColumnType.Whole.signed(64), "", false, false, true);
    sql.define(
        TestValues.table(
            "orders", List.of(), id, varchar("name"), varchar("city"), varchar("visit")));
    sql.define(
        TestValues.table(
            "lines",
            List.of(TestValues.foreignKey("lines", "order_id", "orders")),
            id,
            integer("order_id"),
            varchar("sku"),
            integer("qty")));
    put(sql, "orders", "{'id': 1, 'name': 'Ann', 'city': 'Bath'}");
    put(sql, "lines", "{'id': 10, 'order_id': 1, 'sku': 'tea', 'qty': 1}");
    put(sql, "lines", "{'id': 11, 'order_id': 1, 'sku': 'jam', 'qty': 1}");
    configure(
        "orders: {between: [sql.orders, docs.orders], exclude: [visit], embed: {lines: {table:"
            + " lines}}}",
        "audit: off");
    sync();
  }

  final void change(MemoryServer server, String dataset, Consumer<Map<Key, Row>> transaction) {
    environment.advance(Duration.ofMillis(10));
    server.change(contents -> transaction.accept(contents.of(dataset)));
    server.publish();
    environment.advance(Duration.ofMillis(10));
  }

  /** Inserts a row or document, or sets some of its fields. */
  final void put(MemoryServer server, String dataset, String json) {
    Row fields = TestValues.row(json);
    Key key = Key.of(fields.get(server == sql ? "id" : "_id"));
    change(server, dataset, rows -> rows.merge(key, fields, Row::with));
  }

  final void remove(MemoryServer server, String dataset, Key key) {
    change(server, dataset, rows -> rows.remove(key));
  }

  final void setQuantityInDocument(int index, int quantity) {
    change(
        docs,
        "orders",
        orders -> {
          List<Row> lines =
              new ArrayList<>(SimulatedShopSchema.elements(orders.get(ORDER), "lines"));
          lines.set(index, lines.get(index).with("qty", new Value.Int(quantity)));
          orders.put(ORDER, SimulatedShopSchema.withElements(orders.get(ORDER), "lines", lines));
        });
  }

  final Row row(MemoryServer server, String dataset, Key key) {
    return server.contents().of(dataset).get(key);
  }

  final String loggedValues() {
    return loggedConflicts().stream().map(ConflictReport::versions).toList().toString();
  }
}
