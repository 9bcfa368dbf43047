package io.twinbase.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.FeedEventCollector;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bytes that are not valid text stop neither a read nor the change feed. */
abstract class PostgresEncodingTestCases {
  private final TemporaryPostgresDatabase utf8;

  PostgresEncodingTestCases(TemporaryPostgresDatabase utf8) {
    this.utf8 = utf8;
  }

  private static List<Row> select(TableStore store, Table table, List<Key> keys) {
    try (TableStore.Snapshot snapshot = store.snapshot(List.of(table.name()))) {
      return snapshot.select(table, table.key(), keys);
    }
  }

  @Test
  void onlyTheValueWithInvalidBytesIsInvalidInAReadAndInAnImage() {
    TemporaryPostgresDatabase database = utf8.withEncoding("SQL_ASCII");
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, s text, c char(9), a text[], j json, i inet, n text)");
    TableStore store = database.connect();
    Table table = store.describe("t").orElseThrow();
    ((AfterImageCapableStore) store).showImages(Map.of("t", table.columns()));
    FeedEventCollector collector = database.listen(store, null, "t");
    database.execute(
        "INSERT INTO t VALUES (1, E'caf\\351', E'é\\\\351\uFFFD', ARRAY[E'\\377'], '\"é\"',"
            + " '10.0.0.1')");
    Row row = select(store, table, List.of(Key.of(1))).get(0);
    assertThat(List.copyOf(row.values().values()))
        .containsExactly(
            new Value.Int(1),
            new Value.Invalid("caf\\351", "byte 4", "is not valid UTF-8", false),
            new Value.Text("é\\351\uFFFD"),
            new Value.Invalid("{\\377}", "byte 2", "is not valid UTF-8", false),
            new Value.Text("é"),
            new Value.Text("10.0.0.1"),
            Value.Null.NULL);
    assertThat(collector.catchUp())
        .last()
        .extracting(event -> ((FeedEvent.Image) event).after())
        .isEqualTo(new Value.Struct(row.values()));
  }

  @ParameterizedTest
  @CsvSource({"text, k, false", "char(6), 'n, k', false", "varchar(9), 'k, n', true"})
  void aKeyWithInvalidBytesIsAnnouncedListedAndFound(String type, String key, boolean triggers) {
    TemporaryPostgresDatabase database = utf8.withEncoding("SQL_ASCII");
    database.execute("CREATE TABLE t (k " + type + ", n int DEFAULT 1, PRIMARY KEY (" + key + "))");
    TableStore store =
        database.connect(
            database.url(), triggers ? TemporaryPostgresDatabase.TRIGGERS : StoreOptions.DEFAULT);
    Table table = store.describe("t").orElseThrow();
    FeedEventCollector collector = database.listen(store, null, "t");
    database.execute("INSERT INTO t VALUES ('a\\'), (E'b\\\\\\351'), ('bé'), (E'b\\351'), ('c')");
    KeyScan scan = store.scan(table.dataset(), null);
    List<Key> listed = Stream.generate(() -> scan.next(1)).limit(9).flatMap(List::stream).toList();
    assertThat(listed).hasSize(5).isEqualTo(FeedEventCollector.keys(collector.catchUp()));
    assertThat(select(store, table, listed))
        .map(row -> row.key(table.key()))
        .containsExactlyInAnyOrderElementsOf(listed);
  }

  /** Windows-1252 has no character for this byte, so the server fails to send it as UTF-8. */
  @Test
  void aChangeThatTheServerCannotSendIsAGapAndTheFeedGoesOn() {
    TemporaryPostgresDatabase database = utf8.withEncoding("WIN1252");
    database.execute("CREATE TABLE t (id int PRIMARY KEY, s text)");
    TableStore store = database.connect();
    FeedEventCollector collector = database.listen(store, null, "t");
    database.execute("INSERT INTO t VALUES (1, E'\\201')");
    assertThat(collector.catchUp()).hasExactlyElementsOfTypes(FeedEvent.HistoryLost.class);
    database.execute("INSERT INTO t VALUES (2, 'é')");
    assertThat(FeedEventCollector.keys(collector.catchUp())).containsExactly(Key.of(2));
    collector.close();
    assertThat(database.listen(store, collector.position(), "t").catchUp()).isEmpty();
  }
}
