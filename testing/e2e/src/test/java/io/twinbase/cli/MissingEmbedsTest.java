package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A document that lacks an embed has not deleted the embed's rows. */
final class MissingEmbedsTest extends SqliteAndFolderScenario {
  private static final String TABLES =
      """
      CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT);
      CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users, place INTEGER, item TEXT);
      CREATE TABLE notes (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, body TEXT);
      CREATE TABLE profiles (user_id INTEGER PRIMARY KEY REFERENCES users, bio TEXT);
      """;
  private static final String ROWS =
      """
      INSERT INTO users VALUES (1, 'Ann');
      INSERT INTO orders VALUES (10, 1, 2, 'tea'), (11, 1, 1, 'jam');
      INSERT INTO notes VALUES (20, 10, 'gift');
      INSERT INTO profiles VALUES (1, 'baker')\
      """;
  private static final String EMBEDS =
      """
      embed: {orders: {table: orders, order: place, embed: {notes: {table: notes}}}, profile: {table: profiles}}\
      """;
  private static final String COUNTS =
      "SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM notes), count(*) FROM profiles";

  private void beginTwoWay() {
    begin(TABLES + ROWS, "users: {between: [shop.users, docs.users], " + EMBEDS + "}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", 'orders': null"})
  void aMissingArrayIsPutBackInItsOrderAndLoggedOnce(String orders) {
    beginTwoWay();
    String before = project.document("users/1");
    String array = before.substring(before.indexOf("'orders'"), before.indexOf(",'profile'"));
    project.save("users/1", "{'name': 'Anna', 'profile': {'bio': 'baker'}" + orders + "}");
    assertThat(project.twinbase("sync", "--dry-run").out()).doesNotContain("shop: orders");
    project.sync();
    assertRows(COUNTS, "2,1,1");
    assertRows("SELECT name FROM users", "Anna");
    assertThat(project.document("users/1")).contains(array);
    assertThat(conflicts())
        .containsOnlyOnce("missing from the document")
        .contains("orders: missing", "2 rows");
  }

  @Test
  void aNestedArrayAndAnObjectArePutBackToo() {
    beginTwoWay();
    project.save(
        "users/1",
        "{'name': 'Ann', 'orders': [{'id': 11, 'item': 'jam'}, {'id': 10, 'item': 'coffee'}]}");
    project.sync();
    assertRows(COUNTS, "2,1,1");
    assertThat(project.document("users/1")).contains("coffee", "gift", "baker");
    assertThat(conflicts()).contains("orders[10].notes: missing", "profile: missing");
  }

  @Test
  void anEmptyArrayAndANullObjectDelete() {
    beginTwoWay();
    project.save("users/1", "{'name': 'Ann', 'orders': [], 'profile': null}");
    project.sync();
    assertRows(COUNTS, "0,0,0");
    assertThat(conflicts()).contains("No conflicts");
  }

  @Test
  void theArrayComesBackWithWhatTheTableChangedMeanwhile() {
    beginTwoWay();
    project.save("users/1", "{'name': 'Ann', 'profile': {'bio': 'baker'}}");
    project.sql(
        "UPDATE orders SET item = 'coffee' WHERE id = 10; DELETE FROM orders WHERE id = 11;"
            + " INSERT INTO orders VALUES (12, 1, 3, 'milk')");
    project.sync();
    assertRows("SELECT item FROM orders", "coffee; milk");
    assertRows("SELECT body FROM notes", "gift");
  }

  @Test
  void anOpenConflictInTheArrayEndsWithTheTablesValue() {
    begin(
        TABLES + ROWS,
        "users: {between: [shop.users, docs.users], conflicts: manual, " + EMBEDS + "}");
    project.edit("users/1", "tea", "cocoa");
    project.sql("UPDATE orders SET item = 'coffee' WHERE id = 10");
    project.expect(1, "sync");
    project.save("users/1", "{'name': 'Ann', 'profile': {'bio': 'baker'}}");
    project.sync();
    assertThat(project.document("users/1")).contains("coffee");
    assertThat(conflicts()).contains("cocoa");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{'id': 10, 'item': 'coffee'}", "{'item': 'tea'}"})
  void aOneWaySourceKeepsItsRowsUntilTheArrayIsBack(String element) {
    project.save(
        "users/1",
        "{'name': 'Ann', 'orders': [{'id': 10, 'item': 'tea'}, {'id': 11, 'item': 'jam'}]}");
    begin(TABLES, "users: {from: docs.users, to: shop.users, " + EMBEDS + "}");
    for (String name : new String[] {"Anna", "Annie"}) {
      project.save("users/1", "{'name': '" + name + "'}");
      project.sync();
      assertRows("SELECT name, count(*) FROM users, orders", name + ",2");
    }
    assertThat(conflicts()).containsOnlyOnce("missing from the document");
    project.save("users/1", "{'name': 'Annie', 'orders': [" + element + "]}");
    project.sync();
    assertRows(
        "SELECT id, item FROM orders",
        element.isEmpty() ? "" : element.contains("tea") ? "10,tea" : "10,coffee");
  }
}
