package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Values;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing that is restored comes to belong to a new record under its parent's key. */
final class RestoreUnderReusedParentKeyTest extends SqliteAndFolderScenario {
  @BeforeEach
  void copy() {
    begin(
        """
        CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, email TEXT UNIQUE);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INT REFERENCES users ON DELETE CASCADE, note TEXT UNIQUE, code TEXT UNIQUE);
        CREATE TABLE tickets (id INTEGER PRIMARY KEY, user_id INT REFERENCES users ON DELETE SET NULL, text TEXT, number INT UNIQUE);
        INSERT INTO users VALUES (1, 'al', 'al@x'), (2, 'bo', 'bo@x'), (3, 'cy', 'cy@x');
        INSERT INTO orders VALUES (10, 1, 'of-al', 'a'), (20, 2, 'of-bo', 'b'), (30, 3, 'of-cy', 'c')
        """,
        """
        users: {between: [shop.users, docs.users], cascade: true}
        orders: {between: [shop.orders, docs.orders], exclude: [note]}
        """);
  }

  private void delete(String document) throws IOException {
    remove(document);
    project.sync();
  }

  private void insertStranger() {
    project.save("users/1", "{'name': 'stranger'}");
    project.sync();
  }

  private String refusal(int item) {
    return project.expect(2, "trash", "restore", Integer.toString(item)).err();
  }

  private void assertNoOrderIsBack() {
    assertRows("SELECT * FROM orders WHERE user_id = 1", "");
    assertThat(project.file("orders/10")).doesNotExist();
    assertThat(project.expect(0, "trash").out()).doesNotContain("being restored");
  }

  @Test
  void aCascadedChildNeedsItsOwnParent() throws IOException {
    delete("users/1");
    assertThat(refusal(2)).contains("it refers to users 1", "restore item 1 first");
    assertThat(project.expect(1, "trash", "restore", "--mapping", "orders", "--since", "1h").err())
        .contains("1 item could not be restored")
        .doesNotContain("another record now", "another row");

    insertStranger();

    assertThat(refusal(2))
        .contains("item 1 cannot be restored either: another record now uses its key")
        .doesNotContain("first");
    assertNoOrderIsBack();
  }

  @Test
  void aChildAndItsParentAreRestoredTogether() throws IOException {
    delete("users/1");
    project.expect(0, "trash", "restore", "1", "2");
    assertRows("SELECT note FROM orders WHERE user_id = 1", "of-al");
  }

  @Test
  void theStrangersOwnChildIsRestored() throws IOException {
    delete("users/1");
    insertStranger();
    project.save("orders/11", "{'user_id': 1}");
    project.sync();
    delete("orders/11");

    project.expect(0, "trash", "restore", "3");

    assertRows("SELECT id FROM orders WHERE user_id = 1", "11");
  }

  @Test
  void theOwnChildOfAStrangerWhoCameInTheSameSyncIsRestored() throws IOException {
    project.sql("DELETE FROM orders WHERE id = 10; DELETE FROM users WHERE id = 1");
    project.sql(
        "INSERT INTO users VALUES (1, 'stranger', 's@x'); INSERT INTO orders VALUES (11, 1, 'new',"
            + " 'n')");
    project.sync();
    delete("orders/11");
    project.expect(0, "trash", "restore", newestItemOf("orders", "11"));
    assertRows("SELECT id FROM orders WHERE user_id = 1", "11");
    project.expect(2, "trash", "restore", newestItemOf("orders", "10"));
  }

  private String newestItemOf(String mapping, String key) {
    return project.expect(0, "trash", "--json", "--mapping", mapping).rows().stream()
        .filter(row -> Values.text(row.get("key")).equals(key))
        .map(row -> Values.text(row.get("id")))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void aChildIsRestoredOnceTheStrangerHasGoneAndItsParentIsBack() throws IOException {
    delete("orders/10");
    delete("users/1");
    insertStranger();
    delete("users/1");
    project.expect(0, "trash", "restore", "2");

    project.expect(0, "trash", "restore", "1");

    assertRows(
        "SELECT name, note FROM users JOIN orders ON user_id = users.id AND user_id = 1",
        "al,of-al");
  }

  private void parkRestoreOfUser() throws IOException {
    delete("users/1");
    project.sql("UPDATE users SET email = 'al@x' WHERE id = 2");
    project.expect(1, "trash", "restore", "1");
  }

  @Test
  void discardingAParentsRestoreGivesUpThoseOfItsChildren() throws IOException {
    parkRestoreOfUser();
    String parked =
        project.expect(1, "parked", "--json").rows().stream()
            .filter(row -> Values.text(row.get("mapping")).equals("users"))
            .map(row -> Values.text(row.get("id")))
            .findFirst()
            .orElseThrow();
    project.expect(0, "parked", "discard", parked);

    insertStranger();

    assertNoOrderIsBack();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStrangerEndsAParkedRestoreAndThoseOfItsChildren(boolean inSql) throws IOException {
    parkRestoreOfUser();

    if (inSql) {
      project.sql("INSERT INTO users (id, name) VALUES (1, 'stranger')");
      project.sync();
    } else {
      insertStranger();
    }

    assertRows("SELECT name FROM users WHERE id = 1", "stranger");
    assertNoOrderIsBack();
    assertThat(project.trashedRows(1)).contains("al@x", "of-al");
  }

  @Test
  void aParkedRestoreEndsWhenItsParentIsDeleted() throws IOException {
    delete("orders/10");
    project.sql("UPDATE orders SET code = 'a' WHERE id = 20");
    project.expect(1, "trash", "restore", "1");
    remove("users/1");
    project.twinbase("sync");
    project.sql("UPDATE orders SET code = 'b' WHERE id = 20");

    insertStranger();

    assertNoOrderIsBack();
  }

  @Test
  void aChildOfAPurgedRecordStaysInTheTrash() throws IOException {
    delete("orders/10");
    delete("users/1");
    insertStranger();

    assertThat(project.expect(0, "trash", "purge", "--mapping", "users", "--key", "1").out())
        .contains("Erased 1 item", "still exists");

    assertThat(refusal(1)).contains("it refers to users 1", "purged");
    assertNoOrderIsBack();
  }

  @Test
  void onlyRowsThatAreStillTheSameArePointedBack() throws IOException {
    project.sql("INSERT INTO tickets VALUES (5, 1, 'a', NULL), (6, 1, 'b', NULL), (7, 1, 'c', 70)");
    delete("users/1");
    project.sql(
        """
        DELETE FROM tickets WHERE id = 5; INSERT INTO tickets VALUES (5, NULL, 'stranger', NULL);
        UPDATE tickets SET text = 'edited' WHERE id = 7
        """);

    project.expect(0, "trash", "restore", "1");

    assertRows("SELECT id, user_id FROM tickets ORDER BY id", "5,null; 6,1; 7,1");
  }
}
