package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The documents and updates that Mongoose's default schemas make, on real servers. */
final class MongooseDocumentsTest extends DatabaseServerScenario {
  private static final String SHOP =
      """
      CREATE TABLE customers (id serial PRIMARY KEY, name text);
      CREATE TABLE orders (id serial PRIMARY KEY, customer int REFERENCES customers, lock_version int NOT NULL);
      CREATE TABLE items (id serial PRIMARY KEY, order_id int NOT NULL REFERENCES orders, sku text, qty int, cost int);
      INSERT INTO customers (name) VALUES ('Ann');
      INSERT INTO orders (customer, lock_version) VALUES (1, 5);
      INSERT INTO items (order_id, sku, qty, cost) VALUES (1, 'a', 1, 10), (1, 'b', 1, 20), (1, 'c', 1, 30)
      """;

  private Document only(String collection) {
    assertThat(pair.collection(collection).countDocuments()).isOne();
    return pair.collection(collection).find().first();
  }

  @Test
  void anOrderFromSqlIsOneThatMongooseCanEdit() throws IOException {
    open(SharedTestServers.POSTGRES);
    pair.sql(SHOP);
    pair.configure(
        """
        customers: {between: [shop.customers, docs.customers], id: objectid}
        orders:
          between: [shop.orders, docs.orders]
          id: objectid
          version: shop.lock_version
          embed: {items: {table: items, exclude: [cost]}}
        """);
    Instant began = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    project.sync();
    Document order = only("orders");
    assertThat(order.getObjectId("_id").getDate().toInstant()).isAfterOrEqualTo(began);
    assertThat(order.getObjectId("customer")).isEqualTo(only("customers").getObjectId("_id"));
    assertThat(order).containsEntry("__v", 0).doesNotContainKey("lock_version");

    pair.sql("DELETE FROM items WHERE sku = 'a'");
    project.sync();
    assertThat(
            pair.collection("orders")
                .updateOne(Filters.eq("__v", 0), Updates.set("items.1.qty", 9))
                .getMatchedCount())
        .as("a save by position of what was loaded before")
        .isZero();

    List<Document> items = only("orders").getList("items", Document.class);
    items.forEach(item -> item.remove("id"));
    items.get(0).put("qty", 9);
    pair.collection("orders")
        .updateOne(
            Filters.eq("__v", 1),
            Updates.combine(
                Updates.set("items", items), Updates.set("customer", null), Updates.inc("__v", 1)));
    project.sync();
    assertThat(pair.query("SELECT id, sku, qty, cost FROM items ORDER BY id"))
        .isEqualTo("2,b,9,20; 3,c,1,30");
    assertThat(pair.query("SELECT lock_version FROM orders")).isEqualTo("6");

    ObjectId last = items.get(1).getObjectId("_id");
    pair.collection("orders")
        .updateOne(new Document(), Updates.pull("items", new Document("_id", last)));
    project.sync();
    assertThat(pair.query("SELECT id FROM items")).isEqualTo("2");

    Document before = only("orders");
    pair.sql("DELETE FROM items; DELETE FROM orders");
    project.sync();
    project.expect(0, "trash", "restore", "--mapping", "orders", "--since", "1h");
    assertThat(only("orders").get("_id")).isEqualTo(before.get("_id"));

    pair.sql("INSERT INTO customers (name) VALUES ('Bob'); UPDATE orders SET customer = 2");
    assertThat(project.expect(0, "sync", "--dry-run").out())
        .contains("new_row", "customers: insert in docs: 1", "orders: update in docs: 1");
    project.sync();

    Files.move(project.home.resolve(".twinbase"), project.home.resolve("lost"));
    project.expect(0, "verify");
    assertNoConflicts();
  }

  @Test
  void aTableThatIsMadeFromDocumentsHasNoColumnsForTheirBookkeeping() {
    open(SharedTestServers.POSTGRES);
    pair.insert(
        "carts",
        "{_id: ObjectId(), __v: 3, owner: 'Ann', lines: [{_id: ObjectId(), sku: 'a'}]}"
            .replace("ObjectId()", "ObjectId('" + new ObjectId() + "')"));
    pair.configure(
        "carts: {between: [shop.carts, docs.carts], id: objectid, evolve: true, embed: {lines:"
            + " {table: lines, id: objectid}}}");
    project.sync();
    assertThat(
            pair.query(
                "SELECT column_name FROM information_schema.columns WHERE table_name IN ('carts',"
                    + " 'lines') ORDER BY table_name, ordinal_position"))
        .isEqualTo("_id; owner; _key; carts_id; sku");

    ObjectId spelled = new ObjectId();
    pair.sql(
        "INSERT INTO carts VALUES ('plain', 'Bob'), ('%s', 'Cy'); INSERT INTO lines (carts_id, sku) VALUES ('plain', 'b')"
            .formatted(spelled));
    project.sync();
    Document bob = pair.collection("carts").find(Filters.eq("owner", "Bob")).first();
    assertThat(bob).containsEntry("__v", 0).containsEntry("_key", "plain");
    assertThat(List.of(bob.get("_id"), bob.getList("lines", Document.class).get(0).get("_id")))
        .hasOnlyElementsOfType(ObjectId.class);
    assertThat(pair.collection("carts").find(Filters.eq("_id", spelled)).first())
        .containsEntry("owner", "Cy")
        .doesNotContainKey("_key");
    project.expect(0, "verify");
  }

  @ParameterizedTest
  @CsvSource({"uuid, ', id: objectid', 36", "uuid, '', 36", "char(32), ', id: objectid', 32"})
  void aReferenceWaitsForTheUuidOfItsRow(String type, String id, int length) {
    open(type.equals("uuid") ? SharedTestServers.POSTGRES : SharedTestServers.MARIADB);
    pair.sql(
        """
        CREATE TABLE products (id %1$s PRIMARY KEY, sku text);
        CREATE TABLE reviews (id int PRIMARY KEY, product %1$s NOT NULL, FOREIGN KEY (product) REFERENCES products (id))
        """
            .formatted(type));
    pair.configure(
        SqlAndMongoFixture.plain("reviews")
            + "products: {between: [shop.products, docs.products]"
            + id
            + "}");
    ObjectId product = new ObjectId();
    pair.collection("reviews").insertOne(new Document("_id", 1).append("product", product));
    assertThat(pair.parked()).contains("no document with the id");
    pair.collection("products").insertOne(new Document("_id", product).append("sku", "tea"));
    project.sync();
    assertThat(pair.query("SELECT p.id FROM products p JOIN reviews ON product = p.id"))
        .hasSize(length);
    assertThat(only("reviews")).containsEntry("product", product);
    project.expect(0, "verify");
    assertNoConflicts();
  }

  @Test
  void theSecondOfTwoTablesHasItsOwnCounter() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        "CREATE TABLE notes (id int PRIMARY KEY, body text, version int NOT NULL); INSERT INTO"
            + " notes VALUES (1, 'a', 7)");
    project.sql("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, version INT NOT NULL)");
    project.configure(
        "{shop: '" + pair.server.url(pair.name) + "', copy: 'sqlite:shop.db'}",
        "notes: {between: [shop.notes, copy.notes], version: version}");
    project.sync();
    pair.sql("UPDATE notes SET body = 'b', version = 8");
    project.sync();
    assertThat(project.query("SELECT body, version FROM notes")).isEqualTo("b,1");
    project.sql("UPDATE notes SET body = 'c', version = 2");
    project.sync();
    assertThat(pair.query("SELECT body, version FROM notes")).isEqualTo("c,9");
  }
}
