package io.twinbase.engine.simulation;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.Samples;
import io.twinbase.testkit.memory.Contents;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** An application on the documents. */
record DocumentApplication(Witness witness) {
  void act(Contents documents) {
    Map<Key, Row> orders = documents.of("orders");
    switch (witness.random.nextInt(13)) {
      case 0, 1 -> orders.computeIfPresent(witness.anyOrder(), witness::count);
      case 2 ->
          orders.computeIfPresent(
              witness.anyOrder(),
              (key, order) -> witness.edit(order, witness.random.nextBoolean() ? "text" : "memo"));
      case 3 ->
          orders.computeIfAbsent(
              witness.passingOrder(), key -> add(witness.newOrder("_id", key), "lines"));
      case 4 ->
          Optional.ofNullable(orders.remove(witness.passingOrder()))
              .ifPresent(order -> witness.discard(order.only(name -> !name.equals("customer"))));
      case 5 -> inOrder(orders, order -> add(order, "lines"));
      case 6 -> inOrder(orders, order -> inElement(order, "lines", line -> add(line, "parts")));
      case 7 ->
          inOrder(orders, order -> inElement(order, "lines", line -> witness.edit(line, "text")));
      case 8 ->
          inOrder(
              orders,
              order ->
                  inElement(
                      order,
                      "lines",
                      line -> inElement(line, "parts", part -> witness.edit(part, "text"))));
      case 9 -> inOrder(orders, order -> remove(order, "lines", witness::discard));
      case 10 -> moveLine(orders);
      case 11 ->
          documents
              .of("customers")
              .computeIfPresent(
                  witness.anyCustomer(), (key, customer) -> witness.edit(customer, "text"));
      default ->
          inOrder(
              orders,
              order -> order.with("customer", Samples.json("{'id': 1, 'text': 'read-only'}")));
    }
  }

  /** What a person does about an order that is parked because a line of it is elsewhere too. */
  void dropLines(Contents documents, Key key) {
    documents
        .of("orders")
        .computeIfPresent(
            key,
            (unused, order) -> {
              Shop.elements(order, "lines").forEach(witness::discard);
              return Shop.withElements(order, "lines", List.of());
            });
  }

  private void inOrder(Map<Key, Row> orders, UnaryOperator<Row> edit) {
    orders.computeIfPresent(witness.anyOrder(), (key, order) -> edit.apply(order));
  }

  private Row inElement(Row parent, String field, UnaryOperator<Row> edit) {
    List<Row> elements = new ArrayList<>(Shop.elements(parent, field));
    witness
        .pick(elements)
        .ifPresent(element -> elements.set(elements.indexOf(element), edit.apply(element)));
    Collections.shuffle(elements, witness.random);
    return Shop.withElements(parent, field, elements);
  }

  private Row add(Row parent, String field) {
    Value id = witness.newId();
    return has(parent, field, id)
        ? parent
        : append(parent, field, Row.EMPTY.with("id", id).with("text", witness.newText()));
  }

  private Row remove(Row parent, String field, Consumer<Row> removed) {
    List<Row> elements = new ArrayList<>(Shop.elements(parent, field));
    witness.pick(elements).filter(elements::remove).ifPresent(removed);
    return Shop.withElements(parent, field, elements);
  }

  private void moveLine(Map<Key, Row> orders) {
    Key from = witness.anyOrder();
    Key to = witness.anyOrder();
    if (orders.containsKey(from) && orders.containsKey(to) && !from.equals(to)) {
      orders.put(
          from,
          remove(
              orders.get(from),
              "lines",
              line -> {
                if (has(orders.get(to), "lines", line.get("id"))) {
                  witness.discard(line);
                } else {
                  orders.put(to, append(orders.get(to), "lines", line));
                }
              }));
    }
  }

  private static boolean has(Row parent, String field, Value id) {
    return Shop.elements(parent, field).stream().anyMatch(element -> element.get("id").equals(id));
  }

  private static Row append(Row parent, String field, Row element) {
    return Shop.withElements(
        parent,
        field,
        Stream.concat(Shop.elements(parent, field).stream(), Stream.of(element)).toList());
  }
}
