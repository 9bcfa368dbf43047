package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServer;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Watches the applications' transactions, to check that Twinbase never removes a line from its
 * order, and never attaches an order to the wrong customer.
 */
final class OwnershipOracle {
  private final SimulatedEnvironment environment;

  /**
   * The lines that SQL inserted into a lasting order, and that no application has taken from it.
   */
  private final Map<Key, Key> homes = new TreeMap<>();

  private final Set<Key> usedLineKeys = new HashSet<>();
  private final Set<Reference> references = new HashSet<>();

  /** An application on one side has made an order refer to a customer. */
  private record Reference(Side side, Key order, Value customer) {}

  OwnershipOracle(SimulatedEnvironment environment) {
    this.environment = environment;
  }

  /** Runs an application's transaction. */
  void change(Side side, Consumer<MemoryServerContents> transaction) {
    MemoryServer server = environment.servers.get(side);
    MemoryServerContents before = server.contents();
    server.change(transaction);
    MemoryServerContents after = server.contents();
    homes
        .entrySet()
        .removeIf(home -> takesAway(side, before, after, home.getKey(), home.getValue()));
    after
        .of("orders")
        .forEach(
            (key, order) -> {
              if (!order
                  .get("customer_id")
                  .equals(before.of("orders").getOrDefault(key, Row.EMPTY).get("customer_id"))) {
                references.add(new Reference(side, key, order.get("customer_id")));
              }
              SimulatedShopSchema.elements(order, "lines")
                  .forEach(line -> usedLineKeys.add(Key.of(line.get("id"))));
            });
    after
        .of("lines")
        .forEach(
            (key, line) -> {
              Value.Int order = (Value.Int) line.get("order_id");
              if (usedLineKeys.add(key)
                  && LostWriteOracle.isNeverReused(key)
                  && order.value() <= SimulatedShopSchema.LASTING_ORDERS) {
                homes.put(key, Key.of(order));
              }
            });
  }

  /**
   * Whether a transaction removes a line from its order. A document that loses its whole array
   * removes no lines, but a document that then gets a new array does.
   */
  private static boolean takesAway(
      Side side, MemoryServerContents before, MemoryServerContents after, Key line, Key order) {
    if (side == FIRST) {
      return !Key.of(after.of("lines").getOrDefault(line, Row.EMPTY).get("order_id")).equals(order);
    }
    Row was = before.of("orders").getOrDefault(order, Row.EMPTY);
    Row now = after.of("orders").getOrDefault(order, Row.EMPTY);
    return now.has("lines") && !holds(now, line) && (holds(was, line) || !was.has("lines"));
  }

  private static boolean holds(Row order, Key line) {
    return SimulatedShopSchema.elements(order, "lines").stream()
        .anyMatch(each -> Key.of(each.get("id")).equals(line));
  }

  void checkLines(MemoryServerContents tables) {
    homes.forEach(
        (line, order) ->
            assertThat(Key.of(tables.of("lines").getOrDefault(line, Row.EMPTY).get("order_id")))
                .as("the order of line %s", line)
                .isEqualTo(order));
  }

  /** While each side has its own customer under one key, no order for either may be replicated. */
  void checkOrders(LedgerContents ledger) {
    List<Value> contested =
        ledger.conflicts().stream()
            .filter(
                logged ->
                    logged.open()
                        && logged.conflict().kind() == Conflict.Kind.CLASH
                        && logged.mapping().equals("customers"))
            .map(logged -> logged.key().parts().get(0))
            .toList();
    for (Side side : Side.values()) {
      environment
          .servers
          .get(side)
          .contents()
          .of("orders")
          .forEach(
              (key, order) -> {
                if (contested.contains(order.get("customer_id"))) {
                  assertThat(references)
                      .as("orders of a customer in conflict")
                      .contains(new Reference(side, key, order.get("customer_id")));
                }
              });
    }
  }
}
