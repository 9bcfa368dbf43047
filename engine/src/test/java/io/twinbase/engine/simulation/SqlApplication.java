package io.twinbase.engine.simulation;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.Contents;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An application on the tables. Each call is one transaction. */
record SqlApplication(Witness witness) {
  void act(Contents tables) {
    Map<Key, Row> orders = tables.of("orders");
    Map<Key, Row> lines = tables.of("lines");
    switch (witness.random.nextInt(13)) {
      case 0, 1 -> orders.computeIfPresent(witness.anyOrder(), witness::count);
      case 2 ->
          orders.computeIfPresent(
              witness.anyOrder(),
              (key, order) -> witness.edit(order, witness.random.nextBoolean() ? "text" : "memo"));
      case 3 -> orders.computeIfAbsent(witness.passingOrder(), key -> witness.newOrder("id", key));
      case 4 -> deleteOrder(tables, witness.passingOrder());
      case 5 -> add(tables, "lines", "order_id", orders);
      case 6 -> add(tables, "parts", "line_id", lines);
      case 7, 8 -> {
        Map<Key, Row> rows =
            tables.of(List.of("lines", "parts", "customers").get(witness.random.nextInt(3)));
        witness
            .pick(rows.keySet())
            .ifPresent(key -> rows.put(key, witness.edit(rows.get(key), "text")));
      }
      case 9 -> witness.pick(lines.keySet()).ifPresent(key -> deleteLine(tables, key));
      case 10 -> move(lines, "order_id", orders);
      case 11 -> move(tables.of("parts"), "line_id", lines);
      default ->
          orders.computeIfPresent(
              witness.anyOrder(),
              (key, order) -> order.with("customer_id", witness.anyCustomer().parts().get(0)));
    }
  }

  private void add(Contents tables, String table, String column, Map<Key, Row> parents) {
    Value id = witness.newId();
    witness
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
                                .with("text", witness.newText())));
  }

  private void move(Map<Key, Row> rows, String column, Map<Key, Row> parents) {
    witness
        .pick(rows.keySet())
        .ifPresent(
            key ->
                rows.put(
                    key,
                    rows.get(key)
                        .with(
                            Row.of(
                                List.of(column), witness.pick(parents.keySet()).orElseThrow()))));
  }

  private void deleteOrder(Contents tables, Key order) {
    children(tables.of("lines"), "order_id", order).forEach(line -> deleteLine(tables, line));
    Optional.ofNullable(tables.of("orders").remove(order)).ifPresent(witness::discard);
  }

  void deleteLine(Contents tables, Key line) {
    children(tables.of("parts"), "line_id", line)
        .forEach(part -> witness.discard(tables.of("parts").remove(part)));
    witness.discard(tables.of("lines").remove(line));
  }

  private static List<Key> children(Map<Key, Row> rows, String column, Key parent) {
    return rows.keySet().stream()
        .filter(key -> Key.of(rows.get(key).get(column)).equals(parent))
        .toList();
  }
}
