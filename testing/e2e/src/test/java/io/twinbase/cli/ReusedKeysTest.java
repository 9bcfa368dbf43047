package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** SQLite gives a new row the key of the newest row that was deleted. */
final class ReusedKeysTest extends SqliteAndFolderScenario {
  private static final String ANN = "customers/0b6f7c1e-8a54-4c1d-9d0e-111111111111";

  private void adopt(String settings) {
    begin(
        "CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT UNIQUE, gone"
            + " BOOLEAN)",
        "customers: {between: [shop.customers, docs.customers]" + settings + "}");
    project.save(ANN, "{'name':'Ann','email':'ann@example.com','mine':true}");
    project.sync();
    assertRows("SELECT id, name FROM customers", "1,Ann");
  }

  private void assertBobHasHisOwnDocument() {
    assertRows("SELECT id, name FROM customers", "1,Bob");
    assertThat(project.file(ANN)).doesNotExist();
    assertThat(project.document("customers/1")).contains("Bob").doesNotContain("mine");
    project.expect(0, "verify");
  }

  @Test
  void aNewRowGetsANewDocument() {
    adopt("");
    project.sql("DELETE FROM customers; INSERT INTO customers (name) VALUES ('Bob')");
    project.sync();
    assertBobHasHisOwnDocument();
  }

  @ParameterizedTest
  @ValueSource(strings = {"SELECT 1", "UPDATE customers SET gone = 1"})
  void aRowThatIsPurgedDespiteASoftDeleteLeavesNoIdBehind(String first) {
    adopt(", soft_delete: gone");
    project.sql(first);
    project.sync();
    project.sql("DELETE FROM customers");
    if (first.startsWith("SELECT")) {
      project.sync();
    }
    project.sql("INSERT INTO customers (name) VALUES ('Bob')");
    project.sync();
    assertBobHasHisOwnDocument();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "REPLACE INTO customers (id, name) VALUES (1, 'Anne')",
        "DELETE FROM customers; INSERT INTO customers (name, email) VALUES ('Anne',"
            + " 'ann@example.com')"
      })
  void aRowThatIsWrittenAgainKeepsItsDocument(String statements) {
    adopt("");
    project.sql(statements);
    project.sync();
    assertThat(project.document(ANN)).contains("Anne", "'mine':true");
    assertThat(project.file("customers/1")).doesNotExist();
  }

  private void beginOrders() {
    begin(
        """
        CREATE TABLE orders (id INTEGER PRIMARY KEY);
        CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, sku TEXT, qty INTEGER);
        INSERT INTO orders VALUES (1);
        INSERT INTO lines VALUES (1, 1, 'tea', 1), (2, 1, 'jam', 1)\
        """,
        "orders: {between: [shop.orders, docs.orders], embed: {lines: {table: lines}}}");
  }

  private void saveLinesWithOilForJam() {
    project.sql(
        "DELETE FROM lines; INSERT INTO lines (order_id, sku, qty) VALUES (1, 'tea', 1), (1, 'oil',"
            + " 1)");
    project.sync();
  }

  @Test
  void aNewRowDoesNotInheritTheUnmappedFieldsOfAnElement() {
    beginOrders();
    project.save(
        "orders/1",
        "{'lines':[{'id':1,'sku':'tea','qty':1,'gift':1},{'id':2,'sku':'jam','qty':1,'gift':2}]}");
    project.sync();
    saveLinesWithOilForJam();
    assertThat(project.document("orders/1")).contains("'gift':1", "oil").doesNotContain("'gift':2");
    assertThat(project.expect(0, "trash", "show", "1").out())
        .contains("jam", "gift")
        .doesNotContain("tea");
  }
}
