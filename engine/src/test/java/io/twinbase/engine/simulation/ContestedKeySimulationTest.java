package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Shelter;
import io.twinbase.engine.sync.Request;
import io.twinbase.engine.sync.Session;
import io.twinbase.testkit.Samples;
import io.twinbase.testkit.memory.Contents;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Both sides take customers' keys from one range, under every kind of bad luck. Each order has its
 * customer's name in it, which shows whether it has been attached to another customer.
 */
final class ContestedKeySimulationTest {
  private static final String CONFIGURATION =
      """
      name: simulation
      stores: {sql: "memory:", docs: "memory:"}
      mappings:
        customers: {between: [sql.customers, docs.customers]}
        orders: {between: [sql.orders, docs.orders]}
      """;
  private static final int EDITS = 30;

  private final Map<Side, Integer> lastKeys = new HashMap<>();
  private World world;
  private int edits;
  private int customers;

  static LongStream seeds() {
    return SimulationTest.seeds(20);
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void noOrderEverBelongsToAnotherCustomer(long seed, @TempDir Path folder) throws IOException {
    world = new World(seed);
    MemoryServer sql = world.servers.first();
    sql.define(
        Samples.table("customers", List.of(), Samples.integer("id"), Samples.varchar("name")));
    sql.define(
        Samples.table(
            "orders",
            List.of(Samples.pointing("orders", "customer_id", "customers")),
            Samples.integer("id"),
            Samples.integer("customer_id"),
            Samples.varchar("name")));
    Shelter shelter = new Shelter.InFile(folder.resolve("ledger.db"));
    Machine machine = new Machine(world, Shop.load(folder, CONFIGURATION), shelter);
    machine.settle(null);

    world.storm(this::edit);
    while (edits < EDITS) {
      machine.survive(Session::work);
      assertOrdersHaveTheirCustomers();
    }
    world.calm();
    machine.settle(null);
    machine.settle(null);
    for (long conflict : openConflicts(shelter)) {
      machine.survive(session -> session.decide(new Request.KeepBoth(conflict)));
      assertOrdersHaveTheirCustomers();
    }
    machine.settle(null);
    machine.kill();

    assertOrdersHaveTheirCustomers();
    for (Side side : Side.values()) {
      Contents contents = world.servers.get(side).contents();
      assertThat(contents.of("customers")).hasSize(customers);
      assertThat(contents.of("orders")).hasSize(EDITS);
    }
  }

  private static List<Long> openConflicts(Shelter shelter) {
    try (Ledger ledger = shelter.view().frozen()) {
      return ledger.conflicts().ids(new ConflictLog.Filter(null, true));
    }
  }

  private void assertOrdersHaveTheirCustomers() {
    for (Side side : Side.values()) {
      Contents contents = world.servers.get(side).contents();
      for (Row order : contents.of("orders").values()) {
        Row customer =
            contents.of("customers").getOrDefault(Key.of(order.get("customer_id")), Row.EMPTY);
        assertThat(customer.get("name"))
            .as("%s on side %s", order, side)
            .isEqualTo(order.get("name"));
      }
    }
  }

  /** Inserts an order for the side's next customer key, and that customer if the key is free. */
  private void edit() {
    if (edits >= EDITS) {
      return;
    }
    Side side = world.random.nextBoolean() ? FIRST : SECOND;
    List<String> id = List.of(side == FIRST ? "id" : "_id");
    Key customer = Key.of(lastKeys.merge(side, world.random.nextInt(2), Integer::sum));
    Key order = Key.of(++edits);
    world
        .servers
        .get(side)
        .change(
            contents -> {
              Row buyer =
                  contents
                      .of("customers")
                      .computeIfAbsent(
                          customer,
                          key -> Row.of(id, key).with("name", Samples.text("c" + ++customers)));
              contents
                  .of("orders")
                  .put(
                      order,
                      Row.of(id, order)
                          .with("customer_id", customer.parts().get(0))
                          .with("name", buyer.get("name")));
            });
  }
}
