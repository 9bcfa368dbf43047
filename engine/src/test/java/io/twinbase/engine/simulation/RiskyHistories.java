package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.Contents;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Everyday operations that could cost data, or attach it to the wrong record: copied and slowly
 * moved elements, reused keys, missing arrays, children of a record in conflict, and edits to what
 * only one side holds.
 */
final class RiskyHistories {
  private final World world;
  private final Witness witness;
  private final OwnershipOracle ownership;
  private final Deque<Row> pulled = new ArrayDeque<>();

  RiskyHistories(World world, Witness witness, OwnershipOracle ownership) {
    this.world = world;
    this.witness = witness;
    this.ownership = ownership;
  }

  void act() {
    Side side = world.random.nextBoolean() ? FIRST : SECOND;
    switch (world.random.nextInt(12)) {
      case 0, 1 -> ownership.change(FIRST, this::editExcludedColumn);
      case 2, 3 -> ownership.change(SECOND, this::editUnmappedField);
      case 4 -> ownership.change(SECOND, this::copyLine);
      case 5 -> ownership.change(SECOND, this::pullLine);
      case 7 -> ownership.change(SECOND, this::dropArray);
      case 8 -> reuseKeyOfLine();
      case 9 -> ownership.change(side, contents -> addCustomer(contents, side, newCustomer()));
      case 6, 10 -> ownership.change(SECOND, this::pushLine);
      default -> ownership.change(side, contents -> orderForNewCustomer(contents, side));
    }
  }

  private void editExcludedColumn(Contents tables) {
    Map<Key, Row> rows =
        tables.of(List.of("orders", "lines", "parts").get(world.random.nextInt(3)));
    witness
        .pick(rows.keySet())
        .ifPresent(key -> rows.put(key, witness.editUnmapped(rows.get(key), Shop.EXCLUDED)));
  }

  private void editUnmappedField(Contents documents) {
    if (world.random.nextBoolean()) {
      documents
          .of("orders")
          .computeIfPresent(
              witness.anyOrder(), (key, order) -> witness.editUnmapped(order, Shop.UNMAPPED));
    } else {
      inLines(
          documents,
          lines ->
              witness
                  .pick(lines)
                  .ifPresent(
                      line ->
                          lines.set(
                              lines.indexOf(line), witness.editUnmapped(line, Shop.UNMAPPED))));
    }
  }

  private void copyLine(Contents documents) {
    Row source = documents.of("orders").getOrDefault(witness.anyOrder(), Row.EMPTY);
    witness
        .pick(Shop.elements(source, "lines"))
        .ifPresent(line -> inLines(documents, lines -> append(lines, line)));
  }

  private void pullLine(Contents documents) {
    inLines(
        documents,
        lines ->
            witness
                .pick(lines)
                .filter(lines::remove)
                .ifPresent(
                    line -> {
                      witness.discard(line);
                      pulled.add(line);
                    }));
  }

  private void pushLine(Contents documents) {
    if (!pulled.isEmpty()) {
      inLines(documents, lines -> append(lines, pulled.remove()));
    }
  }

  private static void append(List<Row> lines, Row line) {
    if (lines.stream().noneMatch(other -> other.get("id").equals(line.get("id")))) {
      lines.add(line);
    }
  }

  private void inLines(Contents documents, Consumer<List<Row>> edit) {
    documents
        .of("orders")
        .computeIfPresent(
            witness.anyOrder(),
            (key, order) -> {
              List<Row> lines = new ArrayList<>(Shop.elements(order, "lines"));
              edit.accept(lines);
              return order.has("lines") ? Shop.withElements(order, "lines", lines) : order;
            });
  }

  /** An application that does not know the array replaces the document. */
  private void dropArray(Contents documents) {
    documents
        .of("orders")
        .computeIfPresent(
            witness.anyOrder(),
            (key, order) -> {
              Shop.elements(order, "lines").forEach(witness::discard);
              return order.only(name -> !name.equals("lines"));
            });
  }

  /** The insert follows the delete at once, so that no read can come between the two. */
  private void reuseKeyOfLine() {
    Row old = witness.pick(world.servers.first().contents().of("lines").values()).orElse(null);
    if (old != null) {
      Key key = Key.of(old.get("id"));
      ownership.change(FIRST, tables -> new SqlApplication(witness).deleteLine(tables, key));
      Row line =
          old.only(List.of("id", "order_id")::contains)
              .with(Shop.GENERATION, witness.nextGeneration());
      ownership.change(FIRST, tables -> tables.of("lines").put(key, witness.edit(line, "text")));
    }
  }

  private Key newCustomer() {
    return Key.of(Shop.CUSTOMERS + 1 + world.random.nextInt(3));
  }

  private void addCustomer(Contents contents, Side side, Key customer) {
    contents
        .of("customers")
        .computeIfAbsent(
            customer,
            key ->
                Row.of(List.of(side == FIRST ? "id" : "_id"), key).with("text", witness.newText()));
  }

  private void orderForNewCustomer(Contents contents, Side side) {
    Key order = witness.anyOrder();
    Key customer = newCustomer();
    addCustomer(contents, side, customer);
    Value id = customer.parts().get(0);
    contents.of("orders").computeIfPresent(order, (key, row) -> row.with("customer_id", id));
  }
}
