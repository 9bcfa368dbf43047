package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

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

  @Test
  void aMissingEmbedIsPutBackAndAnEmptyOneDeletes() {
    begin(TABLES + ROWS, "users: {between: [shop.users, docs.users], " + EMBEDS + "}");
    String before = project.document("users/1");
    String array = before.substring(before.indexOf("'orders'"), before.indexOf(",'profile'"));
    project.save("users/1", "{'name': 'Anna'}");
    assertThat(project.twinbase("sync", "--dry-run").out()).doesNotContain("shop: orders");
    project.sync();
    assertRows(COUNTS, "2,1,1");
    assertRows("SELECT name FROM users", "Anna");
    assertThat(project.document("users/1")).contains(array, "baker");
    assertThat(conflicts())
        .containsOnlyOnce("orders: missing from the document")
        .contains("2 rows", "profile: missing");

    project.save("users/1", "{'name': 'Ann', 'orders': [], 'profile': null}");
    project.sync();
    assertRows(COUNTS, "0,0,0");
  }

  @Test
  void aOneWaySourcesElementFindsItsRetainedRowWithoutAKey() {
    project.save(
        "users/1",
        "{'name': 'Ann', 'orders': [{'id': 10, 'item': 'tea'}, {'id': 11, 'item': 'jam'}]}");
    begin(TABLES, "users: {from: docs.users, to: shop.users, " + EMBEDS + "}");
    project.save("users/1", "{'name': 'Anna'}");
    project.sync();
    assertRows("SELECT name, count(*) FROM users, orders", "Anna,2");

    project.save("users/1", "{'name': 'Anna', 'orders': [{'item': 'tea'}]}");
    project.sync();
    assertRows("SELECT id, item FROM orders", "10,tea");
  }
}
