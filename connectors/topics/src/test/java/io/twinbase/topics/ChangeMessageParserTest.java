package io.twinbase.topics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Json;
import io.twinbase.testkit.TestValues;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the parser on messages that are written by hand from the vendors' documentation. */
final class ChangeMessageParserTest {
  private static final Dataset ORDERS = new Dataset("orders", List.of(TestValues.integer("id")));
  private static final Dataset LINES =
      new Dataset(
          "sales.lines", List.of(TestValues.integer("order_id"), TestValues.varchar("code")));
  private static final String SOURCE =
      "'source': {'schema': 'public', 'table': 'orders', 'ts_ms': 1700000000000, 'snapshot': '%s'}";

  private ChangeMessageParser parser =
      new ChangeMessageParser(
          "shop", new TopicNameResolver("shop.public.*", List.of(ORDERS, LINES)));
  private String topic = "shop.public.orders";

  private static byte[] bytes(String json) {
    return json == null ? null : json.replace('\'', '"').getBytes(UTF_8);
  }

  private List<FeedEvent> events(String key, String value) {
    return parser.eventsOf(new ConsumerRecord<>(topic, 0, 0, bytes(key), bytes(value)));
  }

  private List<String> read(String key, String value) {
    return events(key, value).stream()
        .map(
            event ->
                event instanceof FeedEvent.Change change
                    ? change.kind() + " " + change.key()
                    : event.toString())
        .toList();
  }

  private static String envelope(String op, String before, String after) {
    return "{'before': %s, 'after': %s, 'op': '%s', %s}"
        .formatted(before, after, op, SOURCE.formatted("false"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "{'schema': {'type': 'struct'}, 'payload': %s}"})
  void debeziumIsReadWithAndWithoutSchemas(String form) {
    String key = form.formatted("{'id': 7}");
    assertThat(events(key, form.formatted(envelope("c", "null", "{'id': 7, 'op': 'd'}"))))
        .containsExactly(
            new FeedEvent.Change(
                "orders", Key.of(7), FeedEvent.Kind.TOUCHED, Instant.ofEpochMilli(1700000000000L)));
    assertThat(read(key, form.formatted(envelope("d", "{'id': 7}", "null"))))
        .containsExactly("DELETED 7");
    assertThat(read(key, null)).as("the tombstone of that delete").isEmpty();
    assertThat(read(form.formatted("{'id': 8}"), null))
        .as("one that compaction has left alone")
        .containsExactly("DELETED 8");
    assertThat(events(null, form.formatted(envelope("t", "null", "null"))))
        .containsExactly(new FeedEvent.DatasetWiped("orders"));
  }

  @Test
  void aSnapshotIsNoEditAndCastsDoubtAtItsEnds() {
    String row = "{'after': {'id': 1}, 'op': 'r', " + SOURCE + "}";
    assertThat(events("{'id': 1}", row.formatted("true")))
        .containsExactly(new FeedEvent.DatasetInvalidated("orders"));
    assertThat(events("{'id': 1}", row.formatted("true"))).isEmpty();
    assertThat(events("{'id': 1}", row.formatted("last")))
        .containsExactly(new FeedEvent.DatasetInvalidated("orders"));
    assertThat(read("{'id': 1}", row.formatted("incremental"))).containsExactly("TOUCHED 1");
  }

  @Test
  void aFlattenedRowIsFoundByItsKeyWhateverItsColumnsAreCalled() {
    assertThat(read("{'id': 3}", "{'id': 3, 'op': 't', 'source': 'web', 'table': 'oak'}"))
        .containsExactly("TOUCHED 3");
    assertThat(read("{'id': 3}", "{'id': 3, 'op_type': 'T'}")).containsExactly("TOUCHED 3");
  }

  @Test
  void goldenGateHasManyTablesInOneTopicAndKeysThatChange() {
    parser =
        new ChangeMessageParser("shop", new TopicNameResolver("changes", List.of(ORDERS, LINES)));
    topic = "changes";
    String change =
        "{'table': '%s', 'op_type': '%s', 'op_ts': '2030-01-02 03:04:05.000000', 'pos':"
            + " '00000000000000001444', %s}";
    assertThat(read("7", change.formatted("SHOP.ORDERS", "I", "'after': {'ID': '7'}")))
        .containsExactly("TOUCHED 7");
    assertThat(
            read(
                "7_a",
                change.formatted(
                    "SALES.LINES",
                    "U",
                    "'before': {'ORDER_ID': 7, 'CODE': 'a'}, 'after': {'CODE': 'b'}")))
        .containsExactly(
            "REKEYED " + Key.of(new Value.Int(7), new Value.Text("a")),
            "TOUCHED " + Key.of(new Value.Int(7), new Value.Text("b")));
    assertThat(read(null, change.formatted("SHOP.ORDERS", "D", "'before': {'ID': 7}")))
        .containsExactly("DELETED 7");
    assertThat(read(null, change.formatted("SHOP.ORDERS", "D", "'ID': 9")))
        .as("by rows")
        .containsExactly("DELETED 9");
    assertThat(read(null, change.formatted("SHOP.BACK_ORDERS", "I", "'after': {'ID': 7}")))
        .isEmpty();
    assertThat(events(null, change.formatted("SHOP.ORDERS", "T", "'tokens': {}")))
        .containsExactly(new FeedEvent.DatasetWiped("orders"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"\0\0\0\0\1avro", "{'after': {'other': 1}}", "{'id': 'seven'}", "[]", ""})
  void whatCannotBeReadCastsDoubt(String value) {
    assertThat(events(null, value)).containsExactly(new FeedEvent.DatasetInvalidated("orders"));
  }

  @Test
  void aTableOfAnotherSchemaHasItsOwnTopic() {
    TopicNameResolver names = new TopicNameResolver("shop.public.*", List.of(ORDERS, LINES));
    assertThat(names.tablesIn("SHOP.SALES.LINES")).containsExactly(LINES);
    assertThat(names.of(new Dataset("Order Details", List.of())))
        .isEqualTo("shop.public.Order_Details");
  }

  private static List<String> readings(ColumnType type, String cell) {
    return MessageKeyDecoder.read(
            new Dataset("t", List.of(new Column("k", type))),
            Json.parse(bytes("{'k': " + cell + "}")))
        .orElse(List.of())
        .stream()
        .map(key -> Values.text(key.parts().get(0)))
        .toList();
  }

  @Test
  void keysAreReadByTheirColumnsTypes() {
    assertThat(readings(new ColumnType.Exact(9, 2), "'MDk='")).containsExactly("123.45");
    assertThat(readings(new ColumnType.Exact(9, 2), "{'scale': 1, 'value': 'MDk='}"))
        .containsExactly("1234.5");
    assertThat(readings(ColumnType.Whole.signed(64), "'1234'"))
        .as("digits, or Base64")
        .containsExactly("1234", "-2658824");
    assertThat(readings(new ColumnType.Date(), "19000")).containsExactly("2022-01-08");
    assertThat(readings(new ColumnType.Timestamp(6), "1700000000000001"))
        .containsExactly("2023-11-14T22:13:20.000001Z");
    assertThat(readings(new ColumnType.Timestamp(0), "'2030-01-02:03:04:05'"))
        .containsExactly("2030-01-02T03:04:05Z");
    assertThat(readings(new ColumnType.Binary(9), "'AP8='")).containsExactly("AP8=");
  }
}
