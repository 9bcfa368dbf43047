package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** {@code naming} styles the names that Twinbase derives, in both directions. */
final class NamingCasesTest extends SqliteAndFolderScenario {
  @Test
  void fieldsElementKeysAndTheShownRowKeyAreStyled() {
    begin(
        """
        CREATE TABLE orders (order_no INTEGER PRIMARY KEY, placed_by TEXT);
        CREATE TABLE line (line_id INTEGER PRIMARY KEY, order_no INTEGER REFERENCES orders, unit_price INTEGER);
        CREATE TABLE tag (tag_id INTEGER PRIMARY KEY);
        CREATE TABLE tagged (o INTEGER REFERENCES orders, t INTEGER REFERENCES tag, PRIMARY KEY (o, t));
        INSERT INTO orders VALUES (1, 'Ann'); INSERT INTO line VALUES (5, 1, 10);
        INSERT INTO tag VALUES (9); INSERT INTO tagged VALUES (1, 9);
        """,
        """
        orders:
          between: [shop.orders, docs.orders]
          naming: camelCase
          embed: {order_lines: {table: line}, tags: {table: tag, through: tagged}}
        """);
    assertDocument(
        "orders/1",
        "{'_id':1,'placedBy':'Ann','order_lines':[{'lineId':5,'unitPrice':10}],'tags':[{'tagId':9}]}");
    project.edit("orders/1", "10", "11");
    project.save("orders/x", "{'_id':'x','placedBy':'Bob'}");
    project.sync();
    assertRows("SELECT unit_price FROM line", "11");
    assertThat(project.document("orders/x")).contains("'orderNo':2");
  }

  @Test
  void createdAndEvolvedColumnsAreStyled() {
    project.save("users/1", "{'_id':1,'firstName':'Ann','userID':4}");
    begin(
        "CREATE TABLE unrelated (n)",
        "all: {between: [docs.*, shop.*], naming: snake_case, evolve: true}");
    project.edit("users/1", "'Ann'", "'Anna','nickName':'A'");
    project.sync();
    assertRows("SELECT first_name, userID, nick_name FROM users", "Anna,4,A");
    assertDocument("users/1", "{'_id':1,'firstName':'Anna','nickName':'A','userID':4}");
  }
}
