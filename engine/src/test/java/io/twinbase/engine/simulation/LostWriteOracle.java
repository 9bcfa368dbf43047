package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/**
 * Remembers what applications wrote. Every text that they write is unique, so it must be in the
 * result or in the conflict log, unless an application read it and then replaced or deleted it. A
 * text in an unmapped column or field must still be on its own side, or in the trash or the
 * conflict log.
 */
final class LostWriteOracle {
  final Random random;
  private final Set<Value> outstanding = new LinkedHashSet<>();
  private final Set<Value> unmapped = new LinkedHashSet<>();
  private final Map<Value, Value> generations = new HashMap<>();
  private final Map<Key, Long> totals = new TreeMap<>();
  private int written;

  LostWriteOracle(Random random) {
    this.random = random;
  }

  Value newText() {
    Value text = new Value.Text("v" + ++written + ".");
    outstanding.add(text);
    return text;
  }

  /** Returns an id that is usually new, and sometimes has been used before. */
  Value newId() {
    return new Value.Int(random.nextInt(5) == 0 ? random.nextInt(3) : 10 + ++written);
  }

  Row edit(Row row, String field) {
    outstanding.remove(row.get(field));
    Value text = newText();
    generations.put(text, row.get(SimulatedShopSchema.GENERATION));
    return row.with(field, text);
  }

  Row editUnmapped(Row row, String field) {
    unmapped.remove(row.get(field));
    Value text = new Value.Text("u" + ++written + ".");
    unmapped.add(text);
    return row.with(field, text);
  }

  Value nextGeneration() {
    return new Value.Int(++written);
  }

  static boolean isNeverReused(Key id) {
    return ((Value.Int) id.parts().get(0)).value() >= 10;
  }

  /** An application has seen a row, and all in it, and removes it. */
  void discard(Row row) {
    for (Map.Entry<String, Value> field : row.values().entrySet()) {
      outstanding.remove(field.getValue());
      unmapped.remove(field.getValue());
      SimulatedShopSchema.elements(row, field.getKey()).forEach(this::discard);
    }
  }

  Row count(Key order, Row row) {
    int amount = random.nextInt(7) - 2;
    totals.merge(order, (long) amount, Long::sum);
    return row.with("total", new Value.Int(((Value.Int) row.get("total")).value() + amount));
  }

  <T> Optional<T> pick(Collection<T> items) {
    return items.isEmpty()
        ? Optional.empty()
        : Optional.of(List.copyOf(items).get(random.nextInt(items.size())));
  }

  Key anyOrder() {
    return Key.of(1 + random.nextInt(SimulatedShopSchema.ORDERS));
  }

  Key passingOrder() {
    return Key.of(
        SimulatedShopSchema.LASTING_ORDERS
            + 1
            + random.nextInt(SimulatedShopSchema.ORDERS - SimulatedShopSchema.LASTING_ORDERS));
  }

  Key anyCustomer() {
    return Key.of(1 + random.nextInt(SimulatedShopSchema.CUSTOMERS));
  }

  Row newOrder(String idField, Key key) {
    return Row.of(List.of(idField), key)
        .with("customer_id", anyCustomer().parts().get(0))
        .with("text", newText())
        .with("total", new Value.Int(0));
  }

  void checkSums(MemoryServerContents tables) {
    for (int id = 1; id <= SimulatedShopSchema.LASTING_ORDERS; id++) {
      assertThat(tables.of("orders").get(Key.of(id)).get("total"))
          .as("the sum of order %d", id)
          .isEqualTo(new Value.Int(totals.getOrDefault(Key.of(id), 0L)));
    }
  }

  /** {@code kept} is all that both stores, the trash and the conflict log hold. */
  void checkUnmapped(String kept) {
    assertThat(unmapped.stream().filter(text -> !kept.contains(text.toString())))
        .as("unmapped values that are lost")
        .isEmpty();
  }

  /** An edit to a line must not be applied to a later line that has reused its key. */
  void checkGenerations(MemoryServerContents tables) {
    for (Row line : tables.of("lines").values()) {
      if (line.get(SimulatedShopSchema.GENERATION) instanceof Value.Int current) {
        assertThat(generations.get(line.get("text")))
            .as("the generation of the text of %s", line)
            .matches(
                edited ->
                    edited instanceof Value.Int generation
                        && generation.value() >= current.value());
      }
    }
  }

  /** {@code logged} is what the ledger keeps of the values that lost. */
  void check(MemoryServerContents tables, String logged) {
    checkSums(tables);
    String kept = tables + logged;
    assertThat(outstanding.stream().filter(text -> !kept.contains(text.toString())))
        .as("edits that are lost")
        .isEmpty();
  }
}
