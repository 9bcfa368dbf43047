package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records that block each other, on SQLite. */
final class WriteCycleTest extends ShopScenario {
  private void desks(int count, String constraint) {
    project.sql(
        "CREATE TABLE desks (id INTEGER PRIMARY KEY, pos INTEGER "
            + constraint
            + "); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < "
            + count
            + ") INSERT INTO desks SELECT i, i FROM n");
    project.configure(STORES, "desks: {between: [shop.desks, docs.desks]}");
    project.sync();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 41})
  void aRingOrAChainMovesOnByOne(int last) {
    desks(40, "NOT NULL UNIQUE");
    IntStream.rangeClosed(1, 40)
        .forEach(id -> project.save("desks/" + id, "{'pos': " + (id == 40 ? last : id + 1) + "}"));
    project.sync();
    assertThat(project.query("SELECT pos FROM desks WHERE id IN (1, 40) ORDER BY id"))
        .isEqualTo("2; " + last);
  }

  @Test
  void aSwapThatNoPassingValueAllowsParksWholeAndSpoilsNoOther() {
    desks(4, "NOT NULL UNIQUE CHECK (id > 2 OR pos < 3)");
    Map.of(1, 2, 2, 1, 3, 4, 4, 3)
        .forEach((id, pos) -> project.save("desks/" + id, "{'pos': " + pos + "}"));
    project.expect(1, "sync");
    assertThat(project.expect(1, "parked", "--json").rows()).hasSize(2);
    assertThat(project.query("SELECT pos FROM desks ORDER BY id")).isEqualTo("1; 2; 4; 3");
  }

  @Test
  void elementsOfOneRecordSwap() {
    project.sql("CREATE UNIQUE INDEX one_each ON lines (order_id, qty)");
    project.sync();
    project.edit("orders/1", "'id':10,'qty':1", "'id':10,'qty':2");
    project.edit("orders/1", "'id':11,'qty':2", "'id':11,'qty':1");
    project.sync();
    assertThat(project.query("SELECT qty, cost FROM lines ORDER BY id")).isEqualTo("2,70; 1,71");
  }

  @Test
  void rowsThatPointAtASwappedValueFollowTheirRow() {
    desks(2, "UNIQUE");
    project.sql(
        "CREATE TABLE lamps (id INTEGER PRIMARY KEY, pos INTEGER REFERENCES desks (pos) ON UPDATE"
            + " CASCADE); INSERT INTO lamps VALUES (1, 1), (2, 2)");
    project.save("desks/1", "{'pos': 2}");
    project.save("desks/2", "{'pos': 1}");
    project.sync();
    assertThat(project.query("SELECT pos FROM lamps ORDER BY id")).isEqualTo("2; 1");
  }

  @Test
  void aRecordMayPointAtItsOwnElement() {
    project.sql("ALTER TABLE orders ADD best INTEGER REFERENCES lines");
    project.configure(
        STORES,
        "orders: {between: [shop.orders, docs.orders], embed: {lines: {table: lines, join:"
            + " order_id}}}");
    project.save("orders/3", "{'best': 30, 'lines': [{'id': 30}]}");
    project.sync();
    assertThat(project.query("SELECT best FROM orders WHERE id = 3")).isEqualTo("30");
  }
}
