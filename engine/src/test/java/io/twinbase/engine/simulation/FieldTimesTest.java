package io.twinbase.engine.simulation;

import static io.twinbase.testkit.TestValues.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.testkit.memory.MemoryServer;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Under {@code latest}, the later edit of a field wins, whatever else is touched afterwards. */
final class FieldTimesTest extends OrdersScenario {
  @BeforeEach
  void start() throws IOException {
    copyOrders();
    kill();
  }

  private void assertCity(String city) {
    for (MemoryServer server : new MemoryServer[] {sql, docs}) {
      assertThat(row(server, "orders", ORDER).get("city")).isEqualTo(text(city));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          orders | {'id': 1, 'visit': 'now'}
          orders | {'id': 1, 'name': 'Anne'}
          lines  | {'id': 10, 'qty': 2}
          lines  | {'id': 12, 'order_id': 1, 'sku': 'oil'}
          """)
  void aLaterTouchOfSomethingElseInSqlDoesNotCount(String table, String touch) {
    put(sql, "orders", "{'id': 1, 'city': 'Older'}");
    put(docs, "orders", "{'_id': 1, 'city': 'Newer'}");
    put(sql, table, touch);
    sync();
    assertCity("Newer");
  }

  @ParameterizedTest
  @ValueSource(strings = {"unmapped", "name"})
  void aLaterTouchOfAnotherFieldInTheDocumentDoesNotCount(String field) {
    put(docs, "orders", "{'_id': 1, 'city': 'Older'}");
    put(sql, "orders", "{'id': 1, 'city': 'Newer'}");
    put(docs, "orders", "{'_id': 1, '" + field + "': 'now'}");
    sync();
    assertCity("Newer");
  }

  @Test
  void eachFieldOfARecordHasItsOwnWinner() {
    put(sql, "orders", "{'id': 1, 'city': 'Older', 'name': 'Oldest'}");
    put(docs, "orders", "{'_id': 1, 'city': 'Newer', 'name': 'Older'}");
    put(sql, "orders", "{'id': 1, 'name': 'Newer'}");
    sync();
    assertCity("Newer");
    assertThat(row(docs, "orders", ORDER).get("name")).isEqualTo(text("Newer"));
  }

  @Test
  void theSameColumnOfAnotherEmbeddedRowDoesNotCount() {
    put(sql, "lines", "{'id': 11, 'qty': 2}");
    setQuantityInDocument(1, 3);
    put(sql, "lines", "{'id': 10, 'qty': 4}");
    sync();
    assertThat(row(sql, "lines", Key.of(11)).get("qty")).isEqualTo(new Value.Int(3));
  }

  @Test
  void aLaterTouchOfAnExcludedColumnDoesNotUndoADelete() {
    put(sql, "orders", "{'id': 1, 'city': 'Older'}");
    remove(docs, "orders", ORDER);
    put(sql, "orders", "{'id': 1, 'visit': 'now'}");
    sync();
    assertThat(sql.contents().of("orders")).isEmpty();
  }

  @Test
  void aLaterTouchDoesNotMakeTheOlderDeleteOfAnElementWin() {
    remove(sql, "lines", Key.of(11));
    setQuantityInDocument(1, 3);
    put(sql, "orders", "{'id': 1, 'name': 'Anne'}");
    sync();
    assertThat(row(sql, "lines", Key.of(11)).get("qty")).isEqualTo(new Value.Int(3));
  }

  @Test
  void theTimesHoldWhenTheEventsComeAfterTheRead() {
    LaggingFeed[] feed = new LaggingFeed[1];
    sql.decorateFeeds(opened -> feed[0] = new LaggingFeed(opened));
    runFor(Duration.ofSeconds(1));
    feed[0].stopAfter(0);
    put(sql, "orders", "{'id': 1, 'city': 'Older'}");
    put(docs, "orders", "{'_id': 1, 'city': 'Newer'}");
    put(sql, "orders", "{'id': 1, 'visit': 'now'}");
    runFor(Duration.ofSeconds(2));
    assertCity("Newer");
  }
}
