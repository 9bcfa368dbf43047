package io.twinbase.engine.simulation;

import static io.twinbase.core.value.Value.Null.NULL;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Twinbase raises optimistic-lock counters as another application would. */
final class VersionCountersTest extends MongooseScenario {
  private String counter(Key order, String field) {
    sync();
    return Values.text(order(order).get(field));
  }

  @Test
  void mongoosesCounterRisesWithEachEditToAnArrayAndWithNothingElse() throws IOException {
    sql.trigger("items", row -> row.get("remark") == NULL ? row.with("remark", text("new")) : row);
    map("", "");
    Key order = create("tea", "jam");
    assertThat(items(order).get(0).get("remark")).isEqualTo(text("new"));
    assertThat(counter(order, "__v")).as("after keys and defaults").isEqualTo("0");
    save("orders", "{'id': 1, 'note': 'urgent'}");
    assertThat(counter(order, "__v")).isEqualTo("0");
    deleteRow("items", 2);
    assertThat(counter(order, "__v")).isEqualTo("1");
    save("items", "{'id': 3, 'qty': 2}");
    assertThat(counter(order, "__v")).isEqualTo("2");
    save("items", "{'id': 50, 'order_id': 1, 'sku': 'bun'}");
    assertThat(counter(order, "__v")).isEqualTo("3");
  }

  @Test
  void noneLeavesTheCounterAlone() throws IOException {
    map("", ", version: none");
    Key order = create("tea");
    deleteRow("items", 2);
    assertThat(counter(order, "__v")).isEqualTo("0");
  }

  @Test
  void aColumnOfThatNameIsNotReplicated() throws IOException {
    sql.asTables("").addColumns("orders", List.of(integer("__v")));
    save("orders", "{'id': 9}");
    map("", ", id: objectid");
    assertThat(docs.contents().of("orders").values())
        .extracting(order -> order.get("__v"))
        .containsExactly(new Value.Int(0));
  }

  @Test
  void aDeclaredCounterCountsTheOtherSidesEditsOnEachSide() throws IOException {
    sql.asTables("").addColumns("orders", List.of(integer("rev")));
    sql.asTables("").addColumns("items", List.of(integer("lock_version")));
    save("orders", "{'id': 9, 'rev': 40}");
    save("items", "{'id': 50, 'order_id': 9, 'sku': 'jam', 'qty': 1, 'lock_version': 7}");
    map(", version: lock_version", ", version: rev");
    Key order = Key.of(9);
    assertThat(counter(order, "rev")).isEqualTo("0");
    assertThat(items(order).get(0).has("lock_version")).isFalse();

    save("orders", "{'id': 9, 'note': 'from SQL', 'rev': 41}");
    assertThat(counter(order, "rev")).isEqualTo("1");
    Row edited = order(order).with("note", text("from a document")).with("rev", new Value.Int(2));
    Row item = items(order).get(0).with("qty", new Value.Int(2));
    commit(
        docs,
        all ->
            all.of("orders")
                .put(
                    order,
                    SimulatedShopSchema.withElements(edited, "items", List.of(item, item("tea")))));
    assertThat(counter(order, "rev")).isEqualTo("2");
    assertThat(rows("orders", "note", "rev")).isEqualTo("from a document,42");
    assertThat(rows("items", "sku", "lock_version")).contains("jam,8", "tea,0");
    assertThat(loggedConflicts()).isEmpty();
  }

  @Test
  void aRowThatMovesToAnotherParentCountsOn() throws IOException {
    sql.asTables("").addColumns("items", List.of(integer("lock_version")));
    map(", version: lock_version", "");
    Key from = create("tea");
    Key to = create();
    save("items", "{'id': 2, 'lock_version': 7}");
    List<Row> moved = items(from);
    assign(from, List::clear);
    assign(to, items -> items.addAll(moved));
    sync();
    assertThat(rows("items", "id", "order_id", "lock_version")).isEqualTo("2,3,8");
  }

  @Test
  void aColumnsCounterLeavesTheDocumentsToMongoose() throws IOException {
    sql.asTables("").addColumns("orders", List.of(integer("lock_version")));
    map("", ", version: sql.lock_version");
    Key order = create("tea");
    deleteRow("items", 2);
    assertThat(counter(order, "__v")).isEqualTo("1");
    assertThat(order(order).has("lock_version")).isFalse();
    assertThat(rows("orders", "lock_version")).isEqualTo("0");
  }
}
