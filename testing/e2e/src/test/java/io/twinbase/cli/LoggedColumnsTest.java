package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the servers' logs show of columns and transactions reaches the merge. */
final class LoggedColumnsTest extends DatabaseServerScenario {
  @Test
  void theLaterEditOfEachFieldWins() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        """
        CREATE TABLE orders (id int PRIMARY KEY, city text, visit int);
        CREATE TABLE lines (id int PRIMARY KEY, order_id int REFERENCES orders, sku text, qty int);
        ALTER TABLE orders REPLICA IDENTITY FULL;
        INSERT INTO orders VALUES (1, 'Bath', 0);
        INSERT INTO lines VALUES (10, 1, 'tea', 1), (11, 1, 'jam', 1), (12, 1, 'oil', 1)\
        """);
    pair.configure(
        "orders: {between: [shop.orders, docs.orders], exclude: [visit], embed: {lines: {table:"
            + " lines, key: [sku]}}}");
    project.sync();
    int jam = indexOf("jam");
    int tea = indexOf("tea");
    pair.sql("UPDATE orders SET city = 'Older'; UPDATE lines SET qty = 2 WHERE sku = 'tea'");
    CliProjectFixture.later();
    pair.update(
        "orders",
        1,
        "{$set: {city: 'Newer', 'lines.%d.qty': 3, 'lines.%d.qty': 4}}".formatted(tea, jam));
    CliProjectFixture.later();
    pair.sql("UPDATE orders SET visit = 1; UPDATE lines SET qty = 5 WHERE sku = 'jam'");
    CliProjectFixture.later();
    pair.update("orders", 1, "{$set: {'lines.%d.qty': 6, seen: true}}".formatted(indexOf("oil")));
    project.sync();
    assertThat(pair.query("SELECT city FROM orders")).isEqualTo("Newer");
    assertThat(pair.query("SELECT sku, qty FROM lines ORDER BY id"))
        .isEqualTo("tea,3; jam,5; oil,6");
  }

  private int indexOf(String sku) {
    return pair.document("orders", 1).getList("lines", Document.class).stream()
        .map(line -> line.getString("sku"))
        .toList()
        .indexOf(sku);
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void aRowKeepsItsObjectIdOnlyIfOneTransactionWritesItAgain(SharedTestServers server) {
    open(server);
    pair.begin("CREATE TABLE people (id serial PRIMARY KEY, name text, city text)", "people");
    ObjectId id = new ObjectId();
    pair.collection("people")
        .insertOne(new Document("_id", id).append("name", "Ann").append("city", "Bath"));
    project.sync();

    pair.sql("BEGIN; DELETE FROM people; INSERT INTO people VALUES (1, 'Ann', 'York'); COMMIT");
    project.sync();
    assertThat(pair.collection("people").find(new Document("_id", id)).first())
        .containsEntry("city", "York");

    pair.sql("DELETE FROM people");
    pair.sql("INSERT INTO people VALUES (1, 'Bob', 'York')");
    project.sync();
    assertThat(pair.documents("people")).hasSize(1);
    assertThat(pair.document("people", 1)).containsEntry("name", "Bob");
  }
}
