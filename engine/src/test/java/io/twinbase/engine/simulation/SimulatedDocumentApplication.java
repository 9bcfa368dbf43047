package io.twinbase.engine.simulation;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Simulates an application that writes to the documents. */
record SimulatedDocumentApplication(LostWriteOracle lostWriteOracle) {
  void act(MemoryServerContents documents) {
    Map<Key, Row> orders = documents.of("orders");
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
              lostWriteOracle.passingOrder(),
              key -> add(lostWriteOracle.newOrder("_id", key), "lines"));
      case 4 ->
          Optional.ofNullable(orders.remove(lostWriteOracle.passingOrder()))
              .ifPresent(
                  order -> lostWriteOracle.discard(order.only(name -> !name.equals("customer"))));
      case 5 -> inOrder(orders, order -> add(order, "lines"));
      case 6 -> inOrder(orders, order -> inElement(order, "lines", line -> add(line, "parts")));
      case 7 ->
          inOrder(
              orders,
              order -> inElement(order, "lines", line -> lostWriteOracle.edit(line, "text")));
      case 8 ->
          inOrder(
              orders,
              order ->
                  inElement(
                      order,
                      "lines",
                      line ->
                          inElement(line, "parts", part -> lostWriteOracle.edit(part, "text"))));
      case 9 -> inOrder(orders, order -> remove(order, "lines", lostWriteOracle::discard));
      case 10 -> moveLine(orders);
      case 11 ->
          documents
              .of("customers")
              .computeIfPresent(
                  lostWriteOracle.anyCustomer(),
                  (key, customer) -> lostWriteOracle.edit(customer, "text"));
      default ->
          inOrder(
              orders,
              order -> order.with("customer", TestValues.json("{'id': 1, 'text': 'read-only'}")));
    }
  }

  /**
   * Fixes an order that is parked because one of its lines is also in another order, as a user
   * would.
   */
  void dropLines(MemoryServerContents documents, Key key) {
    documents
        .of("orders")
        .computeIfPresent(
            key,
            (unused, order) -> {
              SimulatedShopSchema.elements(order, "lines").forEach(lostWriteOracle::discard);
              return SimulatedShopSchema.withElements(order, "lines", List.of());
            });
  }

  private void inOrder(Map<Key, Row> orders, UnaryOperator<Row> edit) {
    orders.computeIfPresent(lostWriteOracle.anyOrder(), (key, order) -> edit.apply(order));
  }

  private Row inElement(Row parent, String field, UnaryOperator<Row> edit) {
    List<Row> elements = new ArrayList<>(SimulatedShopSchema.elements(parent, field));
    lostWriteOracle
        .pick(elements)
        .ifPresent(element -> elements.set(elements.indexOf(element), edit.apply(element)));
    Collections.shuffle(elements, lostWriteOracle.random);
    return SimulatedShopSchema.withElements(parent, field, elements);
  }

  private Row add(Row parent, String field) {
    Value id = lostWriteOracle.newId();
    return has(parent, field, id)
        ? parent
        : append(parent, field, Row.EMPTY.with("id", id).with("text", lostWriteOracle.newText()));
  }

  private Row remove(Row parent, String field, Consumer<Row> removed) {
    List<Row> elements = new ArrayList<>(SimulatedShopSchema.elements(parent, field));
    lostWriteOracle.pick(elements).filter(elements::remove).ifPresent(removed);
    return SimulatedShopSchema.withElements(parent, field, elements);
  }

  private void moveLine(Map<Key, Row> orders) {
    Key from = lostWriteOracle.anyOrder();
    Key to = lostWriteOracle.anyOrder();
    if (orders.containsKey(from) && orders.containsKey(to) && !from.equals(to)) {
      orders.put(
          from,
          remove(
              orders.get(from),
              "lines",
              line -> {
                if (has(orders.get(to), "lines", line.get("id"))) {
                  lostWriteOracle.discard(line);
                } else {
                  orders.put(to, append(orders.get(to), "lines", line));
                }
              }));
    }
  }

  private static boolean has(Row parent, String field, Value id) {
    return SimulatedShopSchema.elements(parent, field).stream()
        .anyMatch(element -> element.get("id").equals(id));
  }

  private static Row append(Row parent, String field, Row element) {
    return SimulatedShopSchema.withElements(
        parent,
        field,
        Stream.concat(SimulatedShopSchema.elements(parent, field).stream(), Stream.of(element))
            .toList());
  }
}
