package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * A row moves only once its first parent lets go, and keeps its columns however long that takes.
 */
final class MovedElementsTest extends SqliteAndFolderScenario {
  private static final String LINE = "{'id':11,'qty':1,'parts':[{'id':5,'name':'bolt'}]}";
  private static final String ROWS =
      "SELECT order_id, qty, cost, weight FROM lines JOIN parts ON line_id = lines.id";

  @BeforeEach
  void copy() {
    project.sql(
        """
        CREATE TABLE orders (id INTEGER PRIMARY KEY);
        CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders, qty INT, cost INT DEFAULT 0);
        CREATE TABLE parts (id INTEGER PRIMARY KEY, line_id INT REFERENCES lines, name TEXT, weight INT DEFAULT 0);
        INSERT INTO orders VALUES (1), (2); INSERT INTO lines VALUES (11, 1, 1, 110); INSERT INTO parts VALUES (5, 11, 'bolt', 50)
        """);
    map("between: [shop.orders, docs.orders]");
    project.sync();
  }

  private void map(String places) {
    configure(
        "orders: {%s, embed: {lines: {table: lines, exclude: [cost], embed: {parts: {table: parts, exclude: [weight]}}}}}"
            .formatted(places));
  }

  private void setLines(int order, String lines) {
    project.save("orders/" + order, "{'lines': [" + lines + "]}");
  }

  @Test
  void aCopiedElementWaitsUntilItsFirstParentLetsGo() {
    setLines(2, LINE);
    assertThat(parked()).contains("already has a row with that key under parent 1");
    assertRows(ROWS, "1,1,110,50");
    assertThat(project.document("orders/1")).contains(LINE);

    setLines(1, "");
    project.sync();
    assertRows(ROWS, "2,1,110,50");
  }

  @Test
  void aFieldThatWasRemovedFromAMovedElementBecomesNull() {
    setLines(1, "");
    setLines(2, "{'id':11,'parts':[{'id':5,'name':'bolt'}]}");
    project.sync();
    assertRows("SELECT order_id, coalesce(qty, 'none'), cost FROM lines", "2,none,110");
  }

  @Test
  void aOneWaySourceMovesARowThatMayNotBeDeleted() {
    map("from: docs.orders, to: shop.orders");
    project.sql(
        "CREATE TABLE refunds (line_id INT REFERENCES lines); INSERT INTO refunds VALUES (11)");
    project.sync();
    setLines(2, LINE);
    setLines(1, "");
    project.sync();
    assertRows(ROWS, "2,1,110,50");
  }

  @Test
  void aSlowlyMovedElementComesBackWithItsColumns() {
    setLines(1, "");
    project.sync();
    assertRows(ROWS, "");

    setLines(2, LINE);
    project.sync();
    assertRows(ROWS, "2,1,110,50");
    assertThat(project.expect(0, "trash").out()).contains("The trash is empty");
  }

  @Test
  void anotherElementUnderTheSameKeyInheritsNothing() {
    setLines(1, "");
    project.sync();

    setLines(2, "{'id':11,'qty':7,'parts':[{'id':5,'name':'nut'}]}");
    project.sync();
    assertRows(ROWS, "2,7,0,0");
    assertThat(project.trashedRows(1)).contains("\"cost\":110");
  }
}
