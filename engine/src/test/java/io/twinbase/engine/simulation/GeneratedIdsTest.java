package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.text;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.TestValues;
import io.twinbase.testkit.memory.MemoryServerContents;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With {@code id: objectid}, a row that is inserted in SQL gets a document with a new ObjectId. */
final class GeneratedIdsTest extends MongooseScenario {
  private static final String CUSTOMERS =
      "customers: {between: [sql.customers, docs.customers]%s}, ";

  private void mapBoth(String ofCustomers) throws IOException {
    configure(CUSTOMERS.formatted(ofCustomers) + ORDERS.formatted("", ", id: objectid"), "");
    sync();
  }

  private Row only(String collection) {
    assertThat(docs.contents().of(collection)).hasSize(1);
    return docs.contents().of(collection).values().iterator().next();
  }

  @BeforeEach
  void insertRows() {
    save("customers", "{'id': 70, 'name': 'Ann'}");
    save("orders", "{'id': 80, 'customer': 70}");
    save("items", "{'id': 90, 'order_id': 80, 'sku': 'tea'}");
  }

  @Test
  void documentsElementsAndReferencesHoldObjectIds() throws IOException {
    mapBoth(", id: objectid");
    Row order = only("orders");
    assertThat(
            List.of(
                order.get("_id"),
                order.get("customer"),
                SimulatedShopSchema.elements(order, "items").get(0).get("_id")))
        .allMatch(docs.objectIds::isObjectId);
    assertThat(order.get("customer")).isEqualTo(only("customers").get("_id"));
    assertThat(order.key(List.of("id", "__v"))).hasToString("80,0");

    Key second = create();
    commit(
        docs,
        all ->
            all.of("orders")
                .compute(second, (id, old) -> old.with("customer", order.get("customer"))));
    sync();
    assertThat(rows("orders", "customer")).isEqualTo("70; 70");
  }

  @Test
  void aStartWithoutTheLedgerFindsEachRowAgain() throws IOException {
    mapBoth(", id: objectid");
    MemoryServerContents before = docs.contents();
    loseLedger();
    sync();
    assertThat(docs.contents().of("orders")).isEqualTo(before.of("orders"));
    assertThat(docs.contents().of("customers")).isEqualTo(before.of("customers"));
    assertThat(rows("orders", "id", "customer")).isEqualTo("80,70");
    assertThat(loggedConflicts()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void existingDocumentsKeepTheirIds(boolean withoutLedger) throws IOException {
    mapBoth("");
    save("customers", "{'id': 71, 'name': 'Bob'}");
    if (withoutLedger) {
      loseLedger();
    }
    mapBoth(", id: objectid");
    save("customers", "{'id': 70, 'name': 'Anne'}");
    sync();
    Map<Key, Row> customers = docs.contents().of("customers");
    assertThat(customers).hasSize(2).doesNotContainKey(Key.of(71));
    assertThat(customers.get(Key.of(70)).get("name")).isEqualTo(text("Anne"));
    assertThat(only("orders").get("customer")).isEqualTo(new Value.Int(70));
    assertThat(rows("customers", "id")).isEqualTo("70; 71");
    assertThat(loggedConflicts()).isEmpty();
  }

  @Test
  void referencesAreRewrittenWhenTheirTableIsMappedLater() throws IOException {
    map("", ", id: objectid");
    assertThat(only("orders").get("customer")).isEqualTo(new Value.Int(70));
    mapBoth(", id: objectid");
    assertThat(only("orders").get("customer")).isEqualTo(only("customers").get("_id"));
    assertThat(status().isInStep()).isTrue();
    assertThat(loggedConflicts()).isEmpty();
  }

  @Test
  void aReferenceThatSqlChangesWhileItIsRewrittenIsNoConflict() throws IOException {
    map("", ", id: objectid");
    save("customers", "{'id': 71, 'name': 'Bob'}");
    save("orders", "{'id': 80, 'customer': 71}");
    mapBoth(", id: objectid");
    assertThat(loggedConflicts()).isEmpty();
    assertThat(
            docs.contents().of("customers").get(Key.of(only("orders").get("customer"))).get("name"))
        .isEqualTo(text("Bob"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", others: true, fields: {customer: customer}"})
  void aOneToOneRowIsKeyedByWhatItsDocumentRefersTo(String fields) throws IOException {
    sql.define(
        TestValues.table(
            "profiles",
            List.of(TestValues.foreignKey("profiles", "customer", "customers")),
            integer("customer"),
            varchar("bio")));
    commit(
        sql,
        all ->
            all.of("profiles")
                .put(Key.of(70), TestValues.row("{'customer': 70, 'bio': 'of Ann'}")));
    configure(
        CUSTOMERS.formatted(", id: objectid")
            + "profiles: {between: [sql.profiles, docs.profiles], id: objectid%s}"
                .formatted(fields),
        "");
    sync();
    assertThat(only("profiles").get("customer")).isEqualTo(only("customers").get("_id"));

    Value bob = docs.objectIds.generate();
    Value profile = docs.objectIds.generate();
    commit(
        docs,
        all ->
            all.of("profiles")
                .put(
                    Key.of(profile),
                    TestValues.row("{'bio': 'of Bob'}")
                        .with("_id", profile)
                        .with("customer", bob)));
    sync();
    commit(
        docs,
        all ->
            all.of("customers")
                .put(Key.of(bob), TestValues.row("{'name': 'Bob'}").with("_id", bob)));
    sync();
    assertThat(rows("profiles", "customer", "bio")).isEqualTo("1,of Bob; 70,of Ann");
    loseLedger();
    sync();
    assertThat(docs.contents().of("profiles")).hasSize(2);
    assertThat(docs.contents().of("profiles").get(Key.of(profile)).get("customer")).isEqualTo(bob);
    assertThat(status().isInStep()).isTrue();
    assertThat(loggedConflicts()).isEmpty();
  }

  @Test
  void aDocumentWhoseIdIsAFreeKeyGetsThatKey() throws IOException {
    mapBoth(", id: objectid");
    commit(
        docs,
        all -> all.of("customers").put(Key.of(75), TestValues.row("{'_id': 75, 'name': 'Cy'}")));
    sync();
    assertThat(rows("customers", "id", "name")).isEqualTo("70,Ann; 75,Cy");
    assertThat(docs.contents().of("customers")).hasSize(2);
  }

  @Test
  void aNewRowUnderAnOldKeyGetsANewId() throws IOException {
    save("customers", "{'id': 71, 'name': 'Bob'}");
    mapBoth(", id: objectid");
    Set<Key> before = docs.contents().of("customers").keySet();
    deleteRow("customers", 71);
    save("customers", "{'id': 71, 'name': 'Cy'}");
    sync();
    assertThat(docs.contents().of("customers"))
        .hasSize(2)
        .allSatisfy(
            (id, customer) ->
                assertThat(before.contains(id))
                    .isEqualTo(customer.get("name").equals(text("Ann"))));
  }
}
