package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A change to the configuration is never read as edits. */
final class ChangedMappingTest extends ShopScenario {
  private void map(String name, String keys) {
    project.configure(STORES, name + ": {between: [shop.orders, docs.orders], " + keys + "}");
    project.sync();
  }

  @Test
  void fieldsAreAddedRenamedAndRemoved() {
    map("orders", "fields: {status: status, views: views}, merge: {views: sum}");
    map(
        "orders",
        "fields: {seen: views, buyer: customer_id}, merge: {seen: sum}, embed: {lines: {table:"
            + " lines}}");
    assertThat(project.document("orders/1"))
        .contains("'status':'new'", "'seen':10", "'buyer':1", "{'id':10,'qty':1,'cost':70}");
    map("orders", "fields: {status: status, views: views}, merge: {views: sum}");
    assertThat(project.query("SELECT *, (SELECT count(*) FROM lines) FROM orders"))
        .isEqualTo("1,1,new,10,2; 2,2,paid,0,2");
    assertThat(project.expect(0, "conflicts").out()).contains("No conflicts");
  }

  @Test
  void embeddingAnEmptyTableIsNoWipe() {
    project.sql(
        "CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders)");
    map("orders", "others: true");
    map("orders", "embed: {refunds: {table: refunds}}");
    assertThat(project.expect(0, "status").out()).doesNotContain("paused");
  }

  @Test
  void twoFieldsThatSwapNamesDoNotSwapTheColumns() {
    map("orders", "fields: {a: views, b: customer_id}");
    map("orders", "fields: {b: views, a: customer_id}");
    assertThat(project.query("SELECT customer_id, views FROM orders")).isEqualTo("1,10; 2,0");
    assertThat(project.document("orders/1")).isEqualTo("{'_id':1,'b':10,'a':1}");
  }

  @Test
  void aMappingThatReturnsDoesNotCountTwice() {
    map("orders", "merge: {views: sum}");
    map("renamed", "merge: {views: sum}");
    project.sql("UPDATE orders SET views = views + 5");
    project.sync();
    map("orders", "merge: {views: sum}");
    assertThat(project.query("SELECT views FROM orders")).isEqualTo("15; 5");
  }

  @Test
  void anEditThatCrossesWithTheChangeIsStillAnswered() {
    project.sql(
        "CREATE TRIGGER total AFTER INSERT ON lines BEGIN UPDATE orders SET views = NEW.qty WHERE"
            + " id = NEW.order_id; END");
    map("orders", "exclude: [status], embed: {lines: {table: lines}}");
    project.edit("orders/2", "'lines':[]", "'lines':[{'id':20,'qty':7}]");
    map("orders", "embed: {lines: {table: lines}}");
    assertThat(project.document("orders/2")).contains("'views':7");
  }
}
