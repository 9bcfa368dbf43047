package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** What an earlier mapping left in the documents never becomes rows under a changed one. */
final class StaleDocumentsTest extends SqliteAndFolderScenario {
  private static final String USERS =
      "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, doc TEXT);"
          + " INSERT INTO users VALUES (1, 'Ada', NULL), (2, 'Bo', NULL)";
  private static final String ORDERS =
      "CREATE TABLE orders (id INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1);"
          + " CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders);"
          + " INSERT INTO lines VALUES (10, 1), (11, 1)";
  private static final String FLAT = "orders: {between: [shop.orders, docs.orders]}";
  private static final String NESTED =
      "orders: {between: [shop.orders, docs.orders], embed: {lines: {table: lines}}}";

  private static String users(String name, String id) {
    return name + ": {between: [shop.users, docs.users], fields: {name: name}" + id + "}";
  }

  private static String users(String id) {
    return users("users", id);
  }

  private void assertRefused(String reason) {
    assertThat(project.expect(2, "check").out()).contains(reason);
    assertThat(project.expect(2, "sync").err()).contains(reason);
  }

  @Test
  void anotherIdFormatWaitsUntilTheOldDocumentsAreGone() throws IOException {
    begin(USERS, users(""));
    configure(users(", id: {format: 'usr_{}'}"));
    remove("users/1");
    assertRefused("still has documents with the old ids");
    configure(users("renamed", ", id: {format: 'usr_{}'}"));
    assertRefused("still has documents with the old ids");

    remove("users/2");
    configure(users(", id: {format: 'usr_{}'}"));
    project.sync();
    assertRows("SELECT id FROM users", "1; 2");
    assertThat(project.file("users/usr_2")).exists();

    configure(users(""));
    assertRefused("still has documents with the old ids");
  }

  @Test
  void anIdColumnThatNamesOtherDocumentsIsRefused() {
    begin(USERS + "; UPDATE users SET doc = 'u' || id", users(""));
    configure(users(", id: {column: doc}"));

    assertRefused("still has documents with the old ids");
    configure(users(""));
    project.sync();
    assertRows("SELECT id FROM users", "1; 2");
  }

  @Test
  void anIdColumnThatKeepsEachIdIsTakenUp() {
    begin(USERS + "; UPDATE users SET doc = 'usr_' || id", users(", id: {format: 'usr_{}'}"));
    configure(users(", id: {column: doc}"));

    project.sync();
    assertRows("SELECT id FROM users", "1; 2");
  }

  @Test
  void anEmbedThatReturnsDoesNotBringDeletedRowsBack() {
    begin(ORDERS, NESTED);
    configure(FLAT);
    project.sync();
    project.sql("DELETE FROM lines WHERE id = 11");
    configure(NESTED);
    assertRefused("had the embed lines before");

    project.save("orders/1", "{'_id':1}");
    project.sync();
    assertRows("SELECT id FROM lines", "10");
    assertDocument("orders/1", "{'_id':1,'lines':[{'id':10}]}");
  }

  @Test
  void anEmbedReturnsAtOnceIfItsArraysHaveNoOtherElements() {
    begin(ORDERS, NESTED);
    configure(FLAT);
    project.sync();
    project.sql("INSERT INTO lines VALUES (12, 1)");
    configure(NESTED);

    project.sync();
    assertDocument("orders/1", "{'_id':1,'lines':[{'id':10},{'id':11},{'id':12}]}");
  }

  @Test
  void aNewEmbedIsStillFilledFromTheDocuments() {
    begin(ORDERS, FLAT);
    project.save("orders/1", "{'_id':1,'lines':[{'id':12}]}");
    configure(NESTED);

    project.sync();
    assertRows("SELECT id FROM lines", "10; 11; 12");
  }
}
