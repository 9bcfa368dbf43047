package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Value;
import io.twinbase.testkit.SharedTestServers;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** Documents are deleted, and inserted under the same ids before Twinbase reads them. */
final class ReplacedDocumentsTest extends DatabaseServerScenario {
  private static final String OBJECT_ID = "{$oid: '507f1f77bcf86cd799439011'}";
  private static final String UUID = "{$uuid: '0b6f7c1e-8a54-4c1d-9d0e-111111111111'}";

  private long itemOf(String mapping, int key) {
    return project.expect(0, "trash", "--mapping", mapping, "--json").rows().stream()
        .filter(item -> item.get("key").equals(new Value.Int(key)))
        .mapToLong(item -> ((Value.Int) item.get("id")).value())
        .findFirst()
        .orElseThrow();
  }

  @Test
  void onlyADocumentThatIsSavedAgainKeepsItsRows() {
    open(SharedTestServers.POSTGRES);
    pair.sql(
        """
        CREATE TABLE users (id SERIAL PRIMARY KEY, name TEXT, email TEXT UNIQUE, plan TEXT DEFAULT 'free', pw TEXT DEFAULT 'none');
        CREATE TABLE addr (id INT PRIMARY KEY, user_id INT REFERENCES users, city TEXT);
        CREATE TABLE orders (id INT PRIMARY KEY, user_id INT REFERENCES users ON DELETE CASCADE, note TEXT);
        INSERT INTO users (name, email, plan) VALUES ('al', 'al@x', 'gold'), ('bo', 'bo@x', 'gold');
        INSERT INTO addr VALUES (1, 1, 'Bath'); INSERT INTO orders VALUES (10, 1, 'of-al'), (20, 2, 'of-bo')
        """);
    pair.configure(
        """
        users: {between: [shop.users, docs.users], exclude: [pw], embed: {addrs: {table: addr}}}
        orders: {between: [shop.orders, docs.orders], exclude: [note]}
        """);
    project.sync();
    pair.insert("users", "{_id: " + OBJECT_ID + ", name: 'cy'}");
    project.sync();
    pair.insert("users", "{_id: " + UUID + ", name: 'di'}");
    project.sync();
    pair.insert("users", "{_id: 'admin', name: 'ed'}");
    project.sync();
    pair.sql("UPDATE users SET pw = 'pw-' || name");

    pair.collection("users").deleteMany(new Document());
    pair.insert("users", "{_id: 1, name: 'stranger'}");
    pair.insert("users", "{_id: 2, name: 'bob', email: 'bo@x', plan: 'gold'}");
    pair.insert("users", "{_id: " + OBJECT_ID + ", id: 3, name: 'cyril', plan: 'paid'}");
    pair.insert("users", "{_id: " + UUID + ", id: 4, name: 'diana', plan: 'paid'}");
    pair.insert("users", "{_id: 'admin', name: 'flo'}");
    pair.insert("orders", "{_id: 11, user_id: 1}");
    project.sync();

    assertThat(pair.query("SELECT id, name, plan, pw FROM users ORDER BY id"))
        .isEqualTo(
            "1,stranger,free,none; 2,bob,gold,pw-bo; 3,cyril,paid,pw-cy; 4,diana,paid,pw-di;"
                + " 6,flo,free,none");
    assertThat(pair.query("SELECT * FROM addr")).isEmpty();
    assertThat(pair.query("SELECT * FROM orders ORDER BY id")).isEqualTo("11,1,null; 20,2,of-bo");
    pair.assertHolds("orders", "{_id: 11, user_id: 1}, {_id: 20, user_id: 2}");
    assertThat(project.trashedRows(itemOf("users", 1))).contains("pw-al", "Bath", "of-al");
    assertThat(project.expect(2, "trash", "restore", String.valueOf(itemOf("orders", 10))).err())
        .contains("it refers to users 1");
    assertNoConflicts();
  }
}
