package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class SafetyTest extends ShopScenario {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          "{'customer_id':1,'sta"                    | not valid JSON at line 1
          ""                                         | it is empty
          {'views':10,'lines':'none'}                | is not an array
          {'views':10,'lines':[{'qty':1}]}           | an element has no id
          {'views':10,'lines':[{'id':10},{'id':10}]} | lines[10] appears twice
          {'views':10,'lines':[{'id':10,'qty':4.5}]} | lines[10]: qty: 4.5 is not a whole number
          {'views':10,'status':5}                    | status: 5 is not text
          {'views':1e999999999}                      | is not between
          {'status':'x'}                             | NOT NULL
          """)
  void aBadDocumentIsParkedWhileOthersFlowAndMovesOnOnceMended(String bad, String reason) {
    project.sync();
    String good = project.document("orders/1");
    project.save("orders/1", bad);
    project.edit("orders/2", "'paid'", "'sent'");
    project.sql("UPDATE orders SET customer_id = 2 WHERE id = 1");
    project.expect(1, "sync");
    assertThat(project.expect(1, "parked").out()).contains("orders 1", reason);
    assertThat(project.query("SELECT status, (SELECT count(*) FROM lines) FROM orders"))
        .isEqualTo("new,2; sent,2");

    project.save("orders/1", good.replace("'new'", "'mended'"));
    project.sync();
    assertThat(
            project.query("SELECT status, (SELECT sum(cost) FROM lines) FROM orders WHERE id = 1"))
        .isEqualTo("mended,141");
  }

  private void loseManyCustomers() throws IOException {
    project.sql(
        "WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 30) INSERT INTO"
            + " customers SELECT i, 'c' FROM n");
    project.sync();
    for (int id = 3; id <= 20; id++) {
      Files.delete(project.file("customers/" + id));
    }
    assertThat(project.expect(1, "sync").out())
        .contains("customers is paused: 18 of 30 records are missing");
    assertThat(project.query("SELECT count(*) FROM customers")).isEqualTo("30");
  }

  @Test
  void aMassLossPausesUntilItIsAccepted() throws IOException {
    loseManyCustomers();
    project.expect(0, "resume", "customers", "--accept-deletes");
    assertThat(project.query("SELECT count(*) FROM customers")).isEqualTo("12");
    assertThat(project.expect(2, "resume", "customers", "--restore").err()).contains("not paused");
  }

  @Test
  void aMassLossCanBeRestored() throws IOException {
    loseManyCustomers();
    project.expect(0, "resume", "customers", "--restore");
    assertThat(project.file("customers/20")).exists();
    project.expect(0, "verify");
  }

  @Test
  void filesThatAreMadeAndRemovedAtOnceAreNoMassLoss() throws IOException {
    project.run("Caught up");
    IntStream.range(100, 150).forEach(id -> project.save("customers/" + id, "{'name': 'passing'}"));
    Project.eventually(
        () -> assertThat(project.query("SELECT count(*) FROM customers")).isEqualTo("52"));
    for (int id = 100; id < 150; id++) {
      Files.delete(project.file("customers/" + id));
    }
    project.sync();
    assertThat(project.query("SELECT count(*) FROM customers")).isEqualTo("2");
  }

  @Test
  void aDatabaseRestoredFromABackupIsNotReadAsEdits() throws IOException {
    project.sync();
    Files.copy(project.home.resolve("shop.db"), project.home.resolve("backup.db"));
    project.edit("orders/1", "'new'", "'after the backup'");
    project.sync();
    Files.move(
        project.home.resolve("backup.db"),
        project.home.resolve("shop.db"),
        StandardCopyOption.REPLACE_EXISTING);
    assertThat(project.expect(1, "sync").out()).contains("restored from a backup");
    project.expect(1, "resume", "orders", "--prefer", "docs");
    project.expect(0, "resume", "customers", "--prefer", "docs");
    assertThat(project.query("SELECT status FROM orders WHERE id = 1"))
        .isEqualTo("after the backup");
  }

  @Test
  void aChangedMappingIsNeverReadAsEdits() {
    project.configure(
        STORES,
        "orders: {between: [shop.orders, docs.orders], fields: {status: status, views: views},"
            + " merge: {views: sum}}");
    project.sync();
    project.configure(
        STORES,
        "orders: {between: [shop.orders, docs.orders], fields: {seen: views, buyer: customer_id},"
            + " merge: {seen: sum}, embed: {lines: {table: lines}}}");
    project.sync();
    assertThat(project.document("orders/1"))
        .contains("'status':'new'", "'seen':10", "'buyer':1", "{'id':10,'qty':1,'cost':70}");
    project.configure(
        STORES, "orders: {between: [shop.orders, docs.orders], fields: {status: status}}");
    project.sync();
    assertThat(project.query("SELECT *, (SELECT count(*) FROM lines) FROM orders"))
        .isEqualTo("1,1,new,10,2; 2,2,paid,0,2");
    assertThat(project.expect(0, "conflicts").out()).contains("No conflicts");
  }

  @Test
  void aCopyIntoTablesWithTriggersLeavesItsSourceAlone() {
    project.sql(
        "copy.db",
        "CREATE TABLE clients (no INTEGER PRIMARY KEY, title TEXT); CREATE TRIGGER stamp AFTER"
            + " INSERT ON clients BEGIN UPDATE clients SET title = 'stamped' WHERE no = NEW.no;"
            + " END");
    project.configure(
        "{shop: 'sqlite:shop.db', copy: 'sqlite:copy.db'}",
        "customers: {between: [shop.customers, copy.clients], fields: {no: id, title: name}}\n"
            + "notes: {between: [shop.notes, copy.notes]}");
    project.sync();
    assertThat(project.query("SELECT name FROM customers"))
        .isEqualTo("Cafe; Hotel")
        .isEqualTo(Project.query(() -> project.sqlite("copy.db"), "SELECT title FROM clients"));

    project.sql("INSERT INTO customers VALUES (3, 'Inn')");
    project.sql("copy.db", "UPDATE notes SET body = 'back'");
    project.sync();
    assertThat(project.query("SELECT name, body FROM customers, notes WHERE id = 3"))
        .isEqualTo("stamped,back");
    assertThat(project.expect(0, "conflicts").out()).contains("replaced by the store", "Inn");
  }

  @Test
  void theLedgerIsPrivateAndANewerOneIsRefused() throws IOException {
    project.sync();
    assertThat(
            PosixFilePermissions.toString(
                Files.getPosixFilePermissions(project.home.resolve(".twinbase"))))
        .isEqualTo("rwx------");
    project.sql(".twinbase/test.db", "PRAGMA user_version = 2");
    assertThat(project.expect(2, "sync").err()).contains("has format 2");
  }
}
