package io.twinbase.engine.simulation;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServerContents;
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
final class RiskyOperationGenerator {
  private final SimulatedEnvironment environment;
  private final LostWriteOracle lostWriteOracle;
  private final OwnershipOracle ownership;
  private final Deque<Row> pulled = new ArrayDeque<>();

  RiskyOperationGenerator(
      SimulatedEnvironment environment,
      LostWriteOracle lostWriteOracle,
      OwnershipOracle ownership) {
    this.environment = environment;
    this.lostWriteOracle = lostWriteOracle;
    this.ownership = ownership;
  }

  void act() {
    Side side = environment.random.nextBoolean() ? FIRST : SECOND;
    switch (environment.random.nextInt(12)) {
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

  private void editExcludedColumn(MemoryServerContents tables) {
    Map<Key, Row> rows =
        tables.of(List.of("orders", "lines", "parts").get(environment.random.nextInt(3)));
    lostWriteOracle
        .pick(rows.keySet())
        .ifPresent(
            key ->
                rows.put(
                    key,
                    lostWriteOracle.editUnmapped(rows.get(key), SimulatedShopSchema.EXCLUDED)));
  }

  private void editUnmappedField(MemoryServerContents documents) {
    if (environment.random.nextBoolean()) {
      documents
          .of("orders")
          .computeIfPresent(
              lostWriteOracle.anyOrder(),
              (key, order) -> lostWriteOracle.editUnmapped(order, SimulatedShopSchema.UNMAPPED));
    } else {
      inLines(
          documents,
          lines ->
              lostWriteOracle
                  .pick(lines)
                  .ifPresent(
                      line ->
                          lines.set(
                              lines.indexOf(line),
                              lostWriteOracle.editUnmapped(line, SimulatedShopSchema.UNMAPPED))));
    }
  }

  private void copyLine(MemoryServerContents documents) {
    Row source = documents.of("orders").getOrDefault(lostWriteOracle.anyOrder(), Row.EMPTY);
    lostWriteOracle
        .pick(SimulatedShopSchema.elements(source, "lines"))
        .ifPresent(line -> inLines(documents, lines -> append(lines, line)));
  }

  private void pullLine(MemoryServerContents documents) {
    inLines(
        documents,
        lines ->
            lostWriteOracle
                .pick(lines)
                .filter(lines::remove)
                .ifPresent(
                    line -> {
                      lostWriteOracle.discard(line);
                      pulled.add(line);
                    }));
  }

  private void pushLine(MemoryServerContents documents) {
    if (!pulled.isEmpty()) {
      inLines(documents, lines -> append(lines, pulled.remove()));
    }
  }

  private static void append(List<Row> lines, Row line) {
    if (lines.stream().noneMatch(other -> other.get("id").equals(line.get("id")))) {
      lines.add(line);
    }
  }

  private void inLines(MemoryServerContents documents, Consumer<List<Row>> edit) {
    documents
        .of("orders")
        .computeIfPresent(
            lostWriteOracle.anyOrder(),
            (key, order) -> {
              List<Row> lines = new ArrayList<>(SimulatedShopSchema.elements(order, "lines"));
              edit.accept(lines);
              return order.has("lines")
                  ? SimulatedShopSchema.withElements(order, "lines", lines)
                  : order;
            });
  }

  /** An application that does not know the array replaces the document. */
  private void dropArray(MemoryServerContents documents) {
    documents
        .of("orders")
        .computeIfPresent(
            lostWriteOracle.anyOrder(),
            (key, order) -> {
              SimulatedShopSchema.elements(order, "lines").forEach(lostWriteOracle::discard);
              return order.only(name -> !name.equals("lines"));
            });
  }

  /** The insert follows the delete at once, so that no read can come between the two. */
  private void reuseKeyOfLine() {
    Row old =
        lostWriteOracle
            .pick(environment.servers.first().contents().of("lines").values())
            .orElse(null);
    if (old != null) {
      Key key = Key.of(old.get("id"));
      ownership.change(
          FIRST, tables -> new SimulatedSqlApplication(lostWriteOracle).deleteLine(tables, key));
      Row line =
          old.only(List.of("id", "order_id")::contains)
              .with(SimulatedShopSchema.GENERATION, lostWriteOracle.nextGeneration());
      ownership.change(
          FIRST, tables -> tables.of("lines").put(key, lostWriteOracle.edit(line, "text")));
    }
  }

  private Key newCustomer() {
    return Key.of(SimulatedShopSchema.CUSTOMERS + 1 + environment.random.nextInt(3));
  }

  private void addCustomer(MemoryServerContents contents, Side side, Key customer) {
    contents
        .of("customers")
        .computeIfAbsent(
            customer,
            key ->
                Row.of(List.of(side == FIRST ? "id" : "_id"), key)
                    .with("text", lostWriteOracle.newText()));
  }

  private void orderForNewCustomer(MemoryServerContents contents, Side side) {
    Key order = lostWriteOracle.anyOrder();
    Key customer = newCustomer();
    addCustomer(contents, side, customer);
    Value id = customer.parts().get(0);
    contents.of("orders").computeIfPresent(order, (key, row) -> row.with("customer_id", id));
  }
}
