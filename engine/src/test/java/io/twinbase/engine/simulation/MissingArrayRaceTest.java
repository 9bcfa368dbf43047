package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.foreignKey;
import static io.twinbase.testkit.TestValues.integer;
import static io.twinbase.testkit.TestValues.row;
import static io.twinbase.testkit.TestValues.table;
import static io.twinbase.testkit.TestValues.varchar;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What happens between an array's loss and its return to the document. */
final class MissingArrayRaceTest extends FaultFreeScenario {
  private static final Key ORDER = Key.of(1);

  @BeforeEach
  void copyAnOrder() throws IOException {
    sql.define(table("orders", List.of(), integer("id")));
    sql.define(
        table(
            "lines",
            List.of(foreignKey("lines", "order_id", "orders")),
            integer("id"),
            integer("order_id"),
            varchar("text")));
    sql.change(tables -> tables.of("orders").put(ORDER, row("{'id': 1}")));
    insertLine(1);
    insertLine(2);
    configure("orders: {between: [sql.orders, docs.orders], embed: {lines: {table: lines}}}", "");
    sync();
  }

  private void insertLine(int id) {
    Row line = row("{'id': %d, 'order_id': 1, 'text': 'first'}".formatted(id));
    sql.change(tables -> tables.of("lines").put(Key.of(id), line));
    sql.publish();
  }

  private void replaceDocument(String document) {
    docs.change(documents -> documents.of("orders").put(ORDER, row(document)));
    docs.publish();
  }

  @Test
  void aNewRowThatOvertakesTheLossDoesNotBecomeTheWholeArray() {
    docsFeed.drops = event -> true;
    runFor(Duration.ofSeconds(1));
    replaceDocument("{'_id': 1}");
    insertLine(3);
    runFor(Duration.ofSeconds(1));
    docsFeed.drops = event -> false;
    sync();
    assertThat(sql.contents().of("lines")).hasSize(3);
    assertThat(SimulatedShopSchema.elements(docs.contents().of("orders").get(ORDER), "lines"))
        .hasSize(3);
  }

  @Test
  void anArrayThatReturnsBeforeItIsPutBackIsAnOrdinaryEdit() {
    replaceDocument("{'_id': 1}");
    // The application writes after the loss is in the ledger, just as the write that restores the
    // array begins.
    environment.onRead =
        () -> {
          if (!loggedConflicts().isEmpty()) {
            environment.onRead = () -> {};
            replaceDocument("{'_id': 1, 'lines': [{'id': 2, 'text': 'second'}]}");
          }
        };
    sync();
    assertThat(SimulatedShopSchema.elements(docs.contents().of("orders").get(ORDER), "lines"))
        .containsExactly(row("{'id': 2, 'text': 'second'}"));
    assertThat(sql.contents().of("lines").values())
        .containsExactly(row("{'id': 2, 'order_id': 1, 'text': 'second'}"));
  }

  @Test
  void aNewDocumentUnderTheSameKeyDoesNotGetTheOldRows() {
    environment.advance(Duration.ofSeconds(5));
    docs.change(documents -> documents.of("orders").remove(ORDER));
    replaceDocument("{'_id': 1}");
    sync();
    assertThat(sql.contents().of("lines")).isEmpty();
  }
}
