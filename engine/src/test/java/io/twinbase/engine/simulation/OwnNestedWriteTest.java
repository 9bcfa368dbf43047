package io.twinbase.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A write to tables reads its records back, so they need no further read. */
final class OwnNestedWriteTest extends OrdersScenario {

  @BeforeEach
  void start() throws IOException {
    copyOrders();
    runFor(Duration.ofSeconds(1));
  }

  @Test
  void aNewDocumentIsReadOnceAndItsRowsAreNotReadAgain() {
    AtomicInteger snapshots = new AtomicInteger();
    environment.onRead = snapshots::incrementAndGet;
    put(
        docs,
        "orders",
        "{'_id': 2, 'name': 'Bob', 'city': 'Ely', 'lines': [{'id': 20, 'sku': 'oil', 'qty': 1}]}");
    runFor(Duration.ofSeconds(3));

    assertThat(row(sql, "lines", Key.of(20))).isNotNull();
    assertThat(snapshots)
        .as("the document's read, the write, and the documents' receipt")
        .hasValue(3);
  }

  @Test
  void theDeleteOfARowThatTwinbaseInsertedStillReachesItsDocument() {
    put(
        docs,
        "orders",
        "{'_id': 2, 'name': 'Bob', 'city': 'Ely', 'lines': [{'id': 20, 'sku': 'oil', 'qty': 1}]}");
    runFor(Duration.ofSeconds(3));
    remove(sql, "lines", Key.of(20));
    runFor(Duration.ofSeconds(3));

    assertThat(SimulatedShopSchema.elements(row(docs, "orders", Key.of(2)), "lines")).isEmpty();
  }
}
