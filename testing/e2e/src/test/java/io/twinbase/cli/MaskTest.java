package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What masks make of values, in each kind of target. */
final class MaskTest extends SqliteAndFolderScenario {
  private static final String STORES =
      "{shop: 'sqlite:shop.db', ods: 'sqlite:ods.db', docs: 'folder:docs'}";
  private static final String USERS =
      """
      CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, ssn INTEGER, note TEXT);
      INSERT INTO users VALUES (1, 'ann@example.com', 123, 'a'), (2, 'bob@example.com', 123, NULL);
      """;
  private static final String MASKS =
      "others: true, fields: {email: {mask: email}, ssn: {mask: hash}, note: {mask: redact}}";
  private static final String KEY = "0123456789abcdef";
  // printf 123 | openssl dgst -sha256 -hmac 0123456789abcdef
  private static final String HASH_OF_123 = "hash:c61f0358eae2b874b687670961369c9a";

  private void map(String mappings) {
    project.configure(STORES, mappings);
  }

  private void useKey(String key) {
    project.write("key", key);
    project.write("twinbase.yaml", "mask_key: ${file:key}\n" + project.read("twinbase.yaml"));
  }

  private String ods(String select) {
    return CliProjectFixture.query(() -> project.sqlite("ods.db"), select);
  }

  @Test
  void aMirrorDocumentsAndJournalsGetTheSameMaskedValues() {
    project.sql(USERS);
    map(
        "rows: {from: shop.users, to: ods.users, journal: ods.history, %1$s}\n".formatted(MASKS)
            + "docs: {from: shop.users, to: docs.users, journal: ods.events, %1$s}"
                .formatted(MASKS));
    useKey(KEY);
    project.sync();
    String first = "***@example.com," + HASH_OF_123 + ",***";
    String second = "***@example.com," + HASH_OF_123 + ",null";
    assertThat(ods("SELECT email, ssn, note FROM users")).isEqualTo(first + "; " + second);
    assertDocument(
        "users/2", "{'_id':2,'email':'***@example.com','ssn':'" + HASH_OF_123 + "','note':null}");

    project.sql("UPDATE users SET email = 'no address', ssn = NULL WHERE id = 1");
    project.sync();
    for (String journal : new String[] {"history", "events"}) {
      assertThat(ods("SELECT email, ssn, note FROM " + journal))
          .isEqualTo(first + "; " + second + "; ***,null,***");
    }
  }

  @Test
  void documentsAndTheirElementsAreMaskedOnTheirWayToNewTables() {
    project.sql("CREATE TABLE unrelated (id INTEGER PRIMARY KEY)");
    String document =
        "{'_id':1,'contact':{'email':'ann@example.com'},'ssn':123.0,'cards':[{'id':1,'number':123}]}";
    project.save("users/1", document);
    map(
        "users: {from: docs.users, to: shop.users, fields: {contact.email: {column: email, mask:"
            + " email}, ssn: {mask: hash}}, embed: {cards: {table: cards, others: true, fields:"
            + " {number: {mask: hash}}}}}");
    useKey(KEY);
    project.sync();
    assertRows(
        "SELECT email, ssn, number FROM users, cards",
        "***@example.com," + HASH_OF_123 + "," + HASH_OF_123);
    assertThat(project.read("docs/users/1.json")).isEqualTo(document.replace('\'', '"'));
  }

  @Test
  void theLedgersKeyOutlastsARestartAndAMoveAndAnotherKeyRewritesTheTarget() throws IOException {
    project.sql(USERS);
    map("rows: {from: shop.users, to: ods.users, " + MASKS + "}");
    project.sync();
    String hash = ods("SELECT DISTINCT ssn FROM users");
    assertThat(hash).matches("hash:[0-9a-f]{32}").isNotEqualTo(HASH_OF_123);

    Files.move(project.home.resolve(".twinbase"), project.home.resolve("moved"));
    project.write("twinbase.yaml", "ledger: moved\n" + project.read("twinbase.yaml"));
    project.sql("INSERT INTO users VALUES (3, NULL, 123, NULL)");
    project.sync();
    assertThat(ods("SELECT DISTINCT ssn FROM users")).isEqualTo(hash);

    useKey(KEY);
    project.sync();
    assertThat(ods("SELECT DISTINCT ssn FROM users")).isEqualTo(HASH_OF_123);
    assertThat(conflicts()).contains("No conflicts");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "from: shop.users, to: ods.users",
        "from: shop.users, to: docs.users",
        "from: docs.users, to: ods.users"
      })
  void aMaskCanBeAddedChangedAndRemovedWithoutAConflict(String places) {
    project.sql(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT); INSERT INTO users VALUES (1,"
            + " 'ann@example.com')");
    if (places.startsWith("from: docs")) {
      project.save("users/1", "{'_id':1,'email':'ann@example.com'}");
    }
    String[][] steps = {
      {"email", "ann@example.com"},
      {"{mask: email}", "***@example.com"},
      {"{mask: redact}", "***"},
      {"email", "ann@example.com"}
    };
    for (String[] step : steps) {
      map("users: {" + places + ", fields: {email: " + step[0] + "}}");
      project.sync();
      if (places.endsWith("docs.users")) {
        assertDocument("users/1", "{'_id':1,'email':'" + step[1] + "'}");
      } else {
        assertThat(ods("SELECT email FROM users")).isEqualTo(step[1]);
      }
      assertThat(conflicts()).contains("No conflicts");
    }
  }

  @Test
  void masksThatAreAddedToEmbedsAndToAWaitingJournalLeaveNoClearValue() {
    project.sql(
        """
        CREATE TABLE people (id INTEGER PRIMARY KEY, email TEXT);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer_id INT REFERENCES people, phone TEXT);
        CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders, note TEXT);
        INSERT INTO people VALUES (1, 'clear@example.com'); INSERT INTO orders VALUES (1, 1, NULL);
        INSERT INTO lines VALUES (1, 1, 'clear')
        """);
    String mapping =
        "orders: {from: shop.orders, to: docs.orders, journal: ods.history, fields: {phone: %s},"
            + " embed: {buyer: {table: people, fields: {email: %s}}, lines: {table: lines, fields:"
            + " {note: %s}}}}";
    map(mapping.formatted("phone", "email", "note"));
    project.sync();
    project.expect(0, "pause", "orders");
    project.sql("UPDATE orders SET phone = 'clear'");
    project.twinbase("sync");

    map(mapping.formatted("{mask: redact}", "{mask: email}", "{mask: redact}"));
    project.expect(0, "resume", "orders");
    project.sync();
    assertThat(project.document("orders/1"))
        .contains("'phone':'***'", "'email':'***@example.com'", "'note':'***'");
    assertThat(ods("SELECT _op, phone FROM history"))
        .isEqualTo("copy,null; update,(hidden); copy,***");
    assertThat(conflicts()).contains("No conflicts");
  }
}
