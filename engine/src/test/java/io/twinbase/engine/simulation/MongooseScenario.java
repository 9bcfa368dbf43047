package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.text;
import static io.twinbase.testkit.TestValues.varchar;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;

/**
 * Orders with items, whose documents an application writes as Mongoose does. Its schema knows an
 * item's {@code _id}, {@code sku} and {@code qty}, and nothing of the column {@code remark}.
 */
abstract class MongooseScenario extends FaultFreeScenario {
  static final String ORDERS =
      "orders: {between: [sql.orders, docs.orders], embed: {items: {table: items%s}}%s}";
  static final Set<String> ITEM_SCHEMA = Set.of("_id", "sku", "qty");

  static void createTables(MemoryServer sql) {
    Column id = new Column("id", ColumnType.Whole.signed(64), "", false, false, true);
    sql.define(TestValues.table("customers", List.of(), id, varchar("name")));
    sql.define(
        TestValues.table(
            "orders",
            List.of(TestValues.foreignKey("orders", "customer", "customers")),
            id,
            integer("customer"),
            varchar("note")));
    sql.define(
        TestValues.table(
            "items",
            List.of(TestValues.foreignKey("items", "order_id", "orders")),
            id,
            integer("order_id"),
            varchar("sku"),
            integer("qty"),
            varchar("remark")));
  }

  @BeforeEach
  final void createTables() {
    createTables(sql);
    sql.generateKeysFrom(1);
  }

  /** Each argument is empty, or more settings after a comma. */
  final void map(String ofItems, String ofOrders) throws IOException {
    configure(ORDERS.formatted(ofItems, ofOrders), "");
    sync();
  }

  /** Creates an order with one of each item, and replicates it. */
  final Key create(String... skus) {
    Key id = Key.of(docs.objectIds.generate());
    List<Row> items = Stream.of(skus).map(this::item).toList();
    Row order = Row.of(List.of("_id"), id).with("__v", new Value.Int(0));
    commit(
        docs,
        all -> all.of("orders").put(id, SimulatedShopSchema.withElements(order, "items", items)));
    sync();
    return id;
  }

  final Row item(String sku) {
    return Row.EMPTY
        .with("_id", docs.objectIds.generate())
        .with("sku", text(sku))
        .with("qty", new Value.Int(1));
  }

  /** Assigns the whole array, which drops the fields that the schema lacks. */
  final void assign(Key order, Consumer<List<Row>> edit) {
    List<Row> items = new ArrayList<>(items(order));
    items.replaceAll(item -> item.only(ITEM_SCHEMA::contains));
    edit.accept(items);
    commit(
        docs,
        all ->
            all.of("orders")
                .compute(
                    order, (id, old) -> SimulatedShopSchema.withElements(old, "items", items)));
  }

  final Row order(Key id) {
    return docs.contents().of("orders").get(id);
  }

  final List<Row> items(Key order) {
    return SimulatedShopSchema.elements(order(order), "items");
  }

  /** Inserts a row, or sets some columns of the row with that id. */
  final void save(String table, String json) {
    Row row = TestValues.row(json);
    commit(sql, all -> all.of(table).merge(row.key(List.of("id")), row, Row::with));
  }

  final void deleteRow(String table, long id) {
    commit(sql, all -> all.of(table).remove(Key.of(id)));
  }

  final void commit(MemoryServer server, Consumer<MemoryServerContents> transaction) {
    environment.advance(Duration.ofSeconds(1));
    server.change(transaction);
    server.publish();
  }

  final String rows(String table, String... columns) {
    return sql.contents().of(table).values().stream()
        .map(row -> Stream.of(columns).map(row::get).map(Values::text).collect(joining(",")))
        .collect(joining("; "));
  }
}
