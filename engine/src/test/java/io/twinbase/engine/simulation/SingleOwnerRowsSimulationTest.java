package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.request.UserRequest;
import io.twinbase.engine.session.SyncSession;
import io.twinbase.ledger.TestLedgerLocation;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The workload of {@code dev/torture}, under every kind of fault. Both sides add, rewrite, move and
 * remove items in the same orders, but each item is changed by one side only. So the outcome is
 * known exactly, and every conflict is a false one.
 */
final class SingleOwnerRowsSimulationTest {
  private static final String CONFIGURATION =
      """
      name: simulation
      stores: {sql: "memory:", docs: "memory:"}
      mappings:
        orders: {between: [sql.orders, docs.orders], embed: {items: {table: items}}}
      """;
  private static final int ORDERS = 3;
  private static final int ITEMS_OF_EACH_SIDE = 3;
  private static final int EDITS = 150;

  private final Map<Integer, Item> expected = new TreeMap<>();
  private SimulatedEnvironment environment;
  private MemoryServer sql;
  private MemoryServer docs;
  private int edits;

  private record Item(Key order, String label) {}

  static LongStream seeds() {
    return SimulationTest.seeds(150);
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void everyItemEndsAsItsOwnerLeftIt(long seed, @TempDir Path folder) throws IOException {
    environment = new SimulatedEnvironment(seed);
    sql = environment.servers.first();
    docs = environment.servers.second();
    environment.trace.watch("sql", sql);
    environment.trace.watch("docs", docs);
    createTables();
    SimulatedEngineProcess process =
        new SimulatedEngineProcess(
            environment,
            SimulatedShopSchema.load(folder, CONFIGURATION),
            new TestLedgerLocation.InFile(folder.resolve("ledger.db")));
    try {
      process.settle(null);
      environment.startFaults(this::edit);
      while (edits < EDITS) {
        process.survive(SyncSession::work);
        // Some of these pauses outlast the time for which a removed row awaits a new parent.
        environment.advance(Duration.ofMillis(environment.random.nextInt(700)));
      }
      environment.stopFaults();
      environment.advance(Duration.ofMinutes(20));
      process.survive(
          session -> {
            session.execute(new UserRequest.CatchUp());
            session.syncUntilCaughtUp();
          });

      assertThat(process.ledgerContents().conflicts()).isEmpty();
      assertThat(process.ledgerContents().parked()).isEmpty();
      assertThat(itemsInRows()).isEqualTo(expected);
      assertThat(itemsInDocuments()).isEqualTo(expected);
    } finally {
      process.kill();
      if (Long.getLong("seed") != null) {
        System.out.println(environment.trace);
      }
    }
  }

  private void createTables() {
    sql.define(TestValues.table("orders", List.of(), integer("id")));
    sql.define(
        TestValues.table(
            "items",
            List.of(TestValues.foreignKey("items", "order_id", "orders")),
            integer("id"),
            integer("order_id"),
            varchar("label")));
    sql.change(
        tables -> {
          for (int id = 0; id < ORDERS; id++) {
            tables.of("orders").put(Key.of(id), Row.of(List.of("id"), Key.of(id)));
          }
        });
    sql.publish();
  }

  /** The SQL application owns the items with even ids, and the document application the others. */
  private void edit() {
    if (edits >= EDITS) {
      return;
    }
    int id = environment.random.nextInt(2 * ITEMS_OF_EACH_SIDE);
    Item before = expected.remove(id);
    Key order =
        before != null && environment.chance(0.5)
            ? before.order()
            : Key.of(environment.random.nextInt(ORDERS));
    Item after = new Item(order, "edit " + edits++);
    if (before == null || environment.chance(0.8)) {
      expected.put(id, after);
    }
    if (id % 2 == 0) {
      sql.change(tables -> writeRow(tables, id));
    } else {
      docs.change(documents -> writeElement(documents, id));
    }
  }

  private void writeRow(MemoryServerContents tables, int id) {
    Item item = expected.get(id);
    if (item == null) {
      tables.of("items").remove(Key.of(id));
    } else {
      tables
          .of("items")
          .put(Key.of(id), element(id, item).with(Row.of(List.of("order_id"), item.order())));
    }
  }

  private void writeElement(MemoryServerContents documents, int id) {
    Item item = expected.get(id);
    documents
        .of("orders")
        .replaceAll(
            (order, document) -> {
              List<Row> elements = new ArrayList<>(SimulatedShopSchema.elements(document, "items"));
              elements.removeIf(element -> idOf(element) == id);
              if (item != null && item.order().equals(order)) {
                elements.add(element(id, item));
              }
              return SimulatedShopSchema.withElements(document, "items", elements);
            });
  }

  private static Row element(int id, Item item) {
    return Row.of(List.of("id"), Key.of(id)).with("label", TestValues.text(item.label()));
  }

  private static int idOf(Row item) {
    return Math.toIntExact(((Value.Int) item.get("id")).value());
  }

  private Map<Integer, Item> itemsInRows() {
    Map<Integer, Item> items = new TreeMap<>();
    for (Row row : sql.contents().of("items").values()) {
      items.put(idOf(row), new Item(Key.of(row.get("order_id")), Values.text(row.get("label"))));
    }
    return items;
  }

  private Map<Integer, Item> itemsInDocuments() {
    Map<Integer, Item> items = new TreeMap<>();
    for (Map.Entry<Key, Row> order : docs.contents().of("orders").entrySet()) {
      for (Row element : SimulatedShopSchema.elements(order.getValue(), "items")) {
        Item item = new Item(order.getKey(), Values.text(element.get("label")));
        assertThat(items.put(idOf(element), item)).as("an item in two orders").isNull();
      }
    }
    return items;
  }
}
