package io.twinbase.engine.simulation;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Simulates an application that writes to the tables. Each call is one transaction. */
record SimulatedSqlApplication(LostWriteOracle lostWriteOracle) {
  void act(MemoryServerContents tables) {
    Map<Key, Row> orders = tables.of("orders");
    Map<Key, Row> lines = tables.of("lines");
    switch (lostWriteOracle.random.nextInt(13)) {
      case 0, 1 -> orders.computeIfPresent(lostWriteOracle.anyOrder(), lostWriteOracle::count);
      case 2 ->
          orders.computeIfPresent(
              lostWriteOracle.anyOrder(),
              (key, order) ->
                  lostWriteOracle.edit(
                      order, lostWriteOracle.random.nextBoolean() ? "text" : "memo"));
      case 3 ->
          orders.computeIfAbsent(
              lostWriteOracle.passingOrder(), key -> lostWriteOracle.newOrder("id", key));
      case 4 -> deleteOrder(tables, lostWriteOracle.passingOrder());
      case 5 -> add(tables, "lines", "order_id", orders);
      case 6 -> add(tables, "parts", "line_id", lines);
      case 7, 8 -> {
        Map<Key, Row> rows =
            tables.of(
                List.of("lines", "parts", "customers").get(lostWriteOracle.random.nextInt(3)));
        lostWriteOracle
            .pick(rows.keySet())
            .ifPresent(key -> rows.put(key, lostWriteOracle.edit(rows.get(key), "text")));
      }
      case 9 -> lostWriteOracle.pick(lines.keySet()).ifPresent(key -> deleteLine(tables, key));
      case 10 -> move(lines, "order_id", orders);
      case 11 -> move(tables.of("parts"), "line_id", lines);
      default ->
          orders.computeIfPresent(
              lostWriteOracle.anyOrder(),
              (key, order) ->
                  order.with("customer_id", lostWriteOracle.anyCustomer().parts().get(0)));
    }
  }

  private void add(
      MemoryServerContents tables, String table, String column, Map<Key, Row> parents) {
    Value id = lostWriteOracle.newId();
    lostWriteOracle
        .pick(parents.keySet())
        .ifPresent(
            parent ->
                tables
                    .of(table)
                    .computeIfAbsent(
                        Key.of(id),
                        key ->
                            Row.of(List.of(column), parent)
                                .with("id", id)
                                .with("text", lostWriteOracle.newText())));
  }

  private void move(Map<Key, Row> rows, String column, Map<Key, Row> parents) {
    lostWriteOracle
        .pick(rows.keySet())
        .ifPresent(
            key ->
                rows.put(
                    key,
                    rows.get(key)
                        .with(
                            Row.of(
                                List.of(column),
                                lostWriteOracle.pick(parents.keySet()).orElseThrow()))));
  }

  private void deleteOrder(MemoryServerContents tables, Key order) {
    children(tables.of("lines"), "order_id", order).forEach(line -> deleteLine(tables, line));
    Optional.ofNullable(tables.of("orders").remove(order)).ifPresent(lostWriteOracle::discard);
  }

  void deleteLine(MemoryServerContents tables, Key line) {
    children(tables.of("parts"), "line_id", line)
        .forEach(part -> lostWriteOracle.discard(tables.of("parts").remove(part)));
    lostWriteOracle.discard(tables.of("lines").remove(line));
  }

  private static List<Key> children(Map<Key, Row> rows, String column, Key parent) {
    return rows.keySet().stream()
        .filter(key -> Key.of(rows.get(key).get(column)).equals(parent))
        .toList();
  }
}
