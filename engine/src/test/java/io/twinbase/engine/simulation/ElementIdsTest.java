package io.twinbase.engine.simulation;

import static io.twinbase.core.value.Value.Null.NULL;
import static io.twinbase.testkit.TestValues.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.spi.FeedEvent;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests that an element with an {@code _id} is identified by that id. The order is row 1, and its
 * items are rows 2 and 3.
 */
final class ElementIdsTest extends MongooseScenario {
  private static Consumer<List<Row>> setQuantity(int index, int quantity) {
    return items -> items.set(index, items.get(index).with("qty", new Value.Int(quantity)));
  }

  @Test
  void anElementThatLosesItsKeyUpdatesItsRowAndGetsTheKeyBack() throws IOException {
    map(", exclude: [remark]", "");
    Key order = create("tea", "jam");
    save("items", "{'id': 3, 'remark': 'mine'}");
    assign(order, setQuantity(1, 5));
    sync();
    assertThat(rows("items", "id", "sku", "qty", "remark")).isEqualTo("2,tea,1,null; 3,jam,5,mine");
    assertThat(items(order))
        .extracting(item -> Values.text(item.get("id")))
        .containsExactly("2", "3");
    assertThat(loggedConflicts()).isEmpty();
  }

  @Test
  void twoElementsThatSwapTheirValuesKeepTheirRows() throws IOException {
    map("", "");
    Key order = create("tea", "jam");
    assign(
        order,
        items ->
            items.replaceAll(
                item ->
                    item.with("sku", text(item.get("sku").equals(text("tea")) ? "jam" : "tea"))));
    sync();
    assertThat(rows("items", "id", "sku")).isEqualTo("2,jam; 3,tea");
  }

  @Test
  void anElementFromSqlIsKnownByTheIdThatTwinbaseGaveIt() throws IOException {
    map("", "");
    Key order = create("tea");
    save("items", "{'id': 50, 'order_id': 1, 'sku': 'jam', 'qty': 1}");
    sync();
    assertThat(items(order).get(1).get("_id")).matches(docs.objectIds::isObjectId);
    assign(order, setQuantity(1, 7));
    sync();
    assertThat(rows("items", "id", "qty")).isEqualTo("2,1; 50,7");
  }

  @Test
  void noElementGetsAnIdUnlessItsDocumentHasAnObjectIdOrTheEmbedAsks() throws IOException {
    save("orders", "{'id': 9}");
    save("items", "{'id': 50, 'order_id': 9, 'sku': 'jam'}");
    map("", "");
    assertThat(items(Key.of(9)).get(0).has("_id")).isFalse();
    map(", id: objectid", "");
    assertThat(items(Key.of(9)).get(0).get("_id")).matches(docs.objectIds::isObjectId);

    map(", id: none", "");
    Key order = create();
    save(
        "items",
        "{'id': 51, 'order_id': %s, 'sku': 'tea'}".formatted(Values.text(order(order).get("id"))));
    sync();
    assertThat(items(order).get(0).has("_id")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFieldThatTheSchemaLacksIsKept(boolean sqlEditsToo) throws IOException {
    map("", "");
    Key order = create("tea", "jam");
    save("items", "{'id': 2, 'remark': 'fragile'}");
    sync();
    if (sqlEditsToo) {
      save("orders", "{'id': 1, 'note': 'urgent'}");
    }
    assign(order, setQuantity(0, 4));
    sync();
    assertThat(rows("items", "id", "qty", "remark")).isEqualTo("2,4,fragile; 3,1,null");
    assertThat(items(order).get(0).get("remark")).isEqualTo(text("fragile"));
    assertThat(loggedConflicts())
        .extracting(ConflictReport::kind)
        .containsExactly(Conflict.Kind.MISSING);
  }

  @Test
  void strippingManyDocumentsAtOnceIsNoMassLoss() throws IOException {
    sql.trigger("items", row -> row.get("remark") == NULL ? row.with("remark", text("new")) : row);
    map("", "");
    List<Key> orders = Stream.generate(() -> create("tea")).limit(12).toList();
    orders.forEach(order -> assign(order, setQuantity(0, 2)));
    sync();
    assertThat(status().isInStep()).isTrue();
    assertThat(rows("items", "qty", "remark").split("; ", -1)).containsOnly("2,new");
  }

  @Test
  void aWriteThatOvertakesTheFeedDoesNotHideTheStripping() throws IOException {
    map("", "");
    Key order = create("tea");
    save("items", "{'id': 2, 'remark': 'fragile'}");
    sync();
    save("orders", "{'id': 1, 'note': 'urgent'}");
    docs.change(
        all ->
            all.of("orders")
                .compute(
                    order,
                    (id, old) ->
                        SimulatedShopSchema.withElements(
                            old,
                            "items",
                            List.of(items(order).get(0).only(ITEM_SCHEMA::contains)))));
    runUntil(() -> order(order).get("note").equals(text("urgent")));
    docs.publish();
    sync();
    assertThat(rows("items", "remark")).isEqualTo("fragile");
  }

  @Test
  void aFieldIsClearedByNullOrWhereAnotherElementShowsThatTheSchemaHasIt() throws IOException {
    map("", "");
    Key order = create("tea", "jam");
    assign(order, items -> items.set(0, items.get(0).only(name -> !name.equals("qty"))));
    sync();
    assertThat(rows("items", "id", "qty")).isEqualTo("2,null; 3,1");
    assign(order, items -> items.replaceAll(item -> item.with("qty", NULL)));
    sync();
    assertThat(rows("items", "id", "qty")).isEqualTo("2,null; 3,null");
    assertThat(loggedConflicts()).isEmpty();
  }

  @Test
  void aReplacedDocumentKeepsItsRequiredColumnsAndLogsTheOthers() throws IOException {
    sql.asTables("")
        .addColumns(
            "orders",
            List.of(new Column("state", new ColumnType.Characters(9), "", false, false, false)));
    sql.trigger(
        "orders",
        row -> row.has("state") && row.get("state") != NULL ? row : row.with("state", text("new")));
    map("", "");
    Key order = create("tea");
    save("orders", "{'id': 1, 'note': 'urgent', 'state': 'paid'}");
    sync();
    commit(
        docs,
        all ->
            all.of("orders")
                .compute(order, (id, old) -> old.only(Set.of("_id", "__v", "items")::contains)));
    sync();
    assertThat(rows("orders", "id", "note", "state")).isEqualTo("1,null,paid");
    assertThat(order(order).key(List.of("id", "state"))).hasToString("1,paid");
    assertThat(loggedConflicts())
        .extracting(conflict -> conflict.kind() + " " + conflict.field())
        .containsExactlyInAnyOrder("EDIT note", "MISSING state");
    assertThat(loggedConflicts().toString()).contains("urgent");
  }

  @Test
  void aOneWaySourceEditsItsRowsAlthoughItNeverShowsTheirKeys() throws IOException {
    configure("orders: {from: docs.orders, to: sql.orders, embed: {items: {table: items}}}", "");
    Key order = create("tea", "jam");
    assign(order, setQuantity(0, 3));
    sync();
    assertThat(rows("items", "id", "qty")).isEqualTo("2,3; 3,1");
  }

  @Test
  void aMissingArrayComesBackWithItsIds() throws IOException {
    map("", "");
    Key order = create("tea", "jam");
    List<Value> ids = items(order).stream().map(item -> item.get("_id")).toList();
    commit(
        docs,
        all ->
            all.of("orders").compute(order, (id, old) -> old.only(name -> !name.equals("items"))));
    sync();
    assertThat(items(order)).extracting(item -> item.get("_id")).isEqualTo(ids);
  }

  @Test
  void aNewRowUnderAnOldKeyGetsAnotherId() throws IOException {
    map("", "");
    Key order = create("tea");
    Value old = items(order).get(0).get("_id");
    deleteRow("items", 2);
    save("items", "{'id': 2, 'order_id': 1, 'sku': 'jam', 'qty': 9}");
    sync();
    assertThat(items(order).get(0).get("_id"))
        .matches(docs.objectIds::isObjectId)
        .isNotEqualTo(old);
  }

  @Test
  void theAuditLearnsIdsThatTheLedgerLacks() throws IOException {
    save("orders", "{'id': 9}");
    save("items", "{'id': 50, 'order_id': 9, 'sku': 'jam', 'qty': 1}");
    map("", "");
    Key order = Key.of(9);
    docsFeed.drops = event -> true;
    Row identified = items(order).get(0).with("_id", docs.objectIds.generate());
    commit(
        docs,
        all ->
            all.of("orders")
                .compute(
                    order,
                    (id, old) ->
                        SimulatedShopSchema.withElements(old, "items", List.of(identified))));
    docsFeed.drops =
        event -> event instanceof FeedEvent.Change change && change.key().equals(order);
    sync();
    runFor(Duration.ofSeconds(1));
    docsFeed.drops = event -> false;
    assign(order, setQuantity(0, 2));
    sync();
    assertThat(rows("items", "id", "qty")).isEqualTo("50,2");
    assertThat(audit().missedChanges()).isZero();
  }
}
