package io.twinbase.oracle;

import static io.twinbase.testkit.TestValues.row;
import static io.twinbase.testkit.TestValues.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.StoreOptions;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.TableStore;
import io.twinbase.standin.SqlTestDatabase;
import io.twinbase.testkit.FeedEventCollector;
import io.twinbase.testkit.TableStoreContract;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class OracleStoreTest extends TableStoreContract {
  private final SqlTestDatabase venue = closeLater(SqlTestDatabase.oracle());

  @Override
  protected TableStore connect(String writer) {
    return connect(venue.url(), writer, StoreOptions.DEFAULT);
  }

  private static TableStore connect(String url, String writer, StoreOptions options) {
    return (TableStore)
        new OracleConnector()
            .open(
                new StoreSettings(
                    "ods", StoreUrl.parse(url).orElseThrow(), Path.of("."), writer, options));
  }

  @Override
  protected void define(String statement, Table table) {
    venue.execute(statement);
  }

  @Override
  protected boolean logsRecords() {
    return false;
  }

  @Override
  protected boolean repeatsUntilAcknowledged() {
    return true;
  }

  @Override
  protected boolean holdsEmptyText() {
    return false;
  }

  @Override
  protected String oddName() {
    return "c`' ?";
  }

  private Table made(TableStore store, String name, String columns) {
    venue.execute("CREATE TABLE " + name + " (" + columns + ")");
    return store.describe(name).orElseThrow();
  }

  @Test
  void aViewIsNamedAsUnsupported() {
    venue.execute("CREATE VIEW shown AS SELECT 1 AS n FROM dual");
    assertThat(open("w").unsupported()).isEqualTo(Map.of("shown", "a view"));
  }

  @Test
  void namesWithoutQuotesAreShownInSmallLettersAndNoTwoMeet() {
    TableStore store = open("w");
    assertThat(
            made(store, "cased", "Id INT PRIMARY KEY, \"id\" INT, \"Mixed\" INT, \"STRAßE\" INT")
                .columnNames())
        .containsExactly("id", "ID", "Mixed", "STRAßE");
    assertThat(venue.query("SELECT count(note) FROM ITEMS")).isEqualTo("0");
    venue.execute("CREATE TABLE \"cased\" (small INT PRIMARY KEY)");
    assertThat(store.names()).contains("cased", "\"cased\"");
    assertThat(store.describe("CASED")).map(Table::name).contains("cased");
    assertThat(store.describe("\"cased\"").orElseThrow().key()).containsExactly("small");
  }

  @Test
  void numbersAreIntegersOrExactAndNeverRounded() {
    TableStore store = open("w");
    Table table =
        made(
            store,
            "sums",
            "id INTEGER PRIMARY KEY, small NUMBER(3), price NUMBER(9,2), bare NUMBER, long_one"
                + " NUMBER(25)");
    Row row =
        row(
            "{'id': 9007199254740993, 'small': -999, 'price': 0.10, 'bare':"
                + " 0.000000000000000000001234, 'long_one': 1234567890123456789012345}");
    write(store, writes -> writes.insert(table, List.of(row)));
    assertThat(select(store, table, row.key(table.key()))).contains(row);
    assertThatThrownBy(
            () ->
                write(
                    store,
                    writes ->
                        writes.insert(
                            table, List.of(row("{'id': 2, 'bare': 1." + "1".repeat(40) + "}")))))
        .isInstanceOf(StoreRefusedException.class)
        .hasMessageContaining("38 digits");
  }

  @Test
  void theTypeJsonTakesNoNumberThatItWouldRound() {
    Value json = row("{'j': {'n': [" + "1".repeat(41) + "]}}").get("j");
    ColumnType type = new ColumnType.JsonTree();
    Column binary = new Column("j", type, "JSON", true, false, false);
    Column text = new Column("j", type, "CLOB", true, false, false);
    assertThatThrownBy(() -> OracleTypeMapper.parameter(json, binary, UTF_8))
        .hasMessageContaining("38 digits");
    assertThat(OracleTypeMapper.parameter(json, text, UTF_8)).asString().contains("1".repeat(41));
  }

  @Test
  void aDateKeepsItsTimeAndAZoneItsMoment() {
    TableStore store = open("w");
    Table table = made(store, "visit", "seen DATE PRIMARY KEY, zoned TIMESTAMP(3) WITH TIME ZONE");
    FeedEventCollector collector = listen(store, null, table.dataset());
    venue.execute(
        "INSERT INTO visit VALUES (TIMESTAMP '2025-03-09 02:30:05', TIMESTAMP '2025-10-26"
            + " 02:30:00.5+02:00')");
    Key key = Key.of(new Value.Time(Instant.parse("2025-03-09T02:30:05Z")));
    assertThat(FeedEventCollector.keys(collector.catchUp())).containsExactly(key);
    assertThat(select(store, table, key).orElseThrow().get("zoned"))
        .isEqualTo(new Value.Time(Instant.parse("2025-10-26T00:30:00.5Z")));
  }

  @Test
  void largeAndEmptyValuesGoTogetherInOneBatch() {
    TableStore store = open("w");
    Table table =
        made(store, "essay", "id INT PRIMARY KEY, body CLOB, scan BLOB, title VARCHAR2(4000)");
    Row large =
        row("{'id': 1}")
            .with("body", text("é".repeat(100_000)))
            .with("scan", new Value.Bytes(new byte[100_000]))
            .with("title", text("t".repeat(3000)));
    write(
        store,
        writes ->
            writes.insert(
                table,
                List.of(
                    large,
                    row("{'id': 2, 'body': ''}")
                        .with("scan", new Value.Bytes(new byte[0]))
                        .with("title", text("")))));
    assertThat(select(store, table, Key.of(1))).contains(large);
    assertThat(select(store, table, Key.of(2)))
        .contains(row("{'id': 2, 'body': null, 'scan': null, 'title': null}"));
  }

  @Test
  void moreKeysThanAListTakesAreAllFound() {
    TableStore store = open("w");
    List<Key> keys = LongStream.range(0, 1500).map(i -> i * 10).mapToObj(Key::of).toList();
    commit(stage(store, ITEMS, keys, "a"));
    Table items = store.describe("items").orElseThrow();
    write(store, writes -> assertThat(writes.select(items, items.key(), keys)).hasSize(1500));
  }

  @Test
  void anIdentityIsMovedPastGivenKeysOrTheFixIsNamed() {
    TableStore store = open("w");
    Table memo =
        made(
            store, "memo", "id NUMBER GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, v VARCHAR2(9)");
    write(
        store,
        writes -> {
          writes.insert(memo, List.of(row("{'id': 70, 'v': 'a'}")));
          assertThat(writes.insertReturning(memo, Row.EMPTY, List.of("id")))
              .isEqualTo(row("{'id': 71}"));
        });
    assertThatThrownBy(
            () -> write(store, writes -> writes.insert(memo, List.of(row("{'id': 9000000}")))))
        .isInstanceOf(StoreRefusedException.class)
        .hasMessageContaining("START WITH 9000001");
  }

  @Test
  void aTruncateOrADisabledTriggerBringsADoubt() {
    FeedEventCollector collector = listen(open("w"), null, ITEMS);
    collector.catchUp();
    venue.execute("INSERT INTO items (id) VALUES (1)", "TRUNCATE TABLE items");
    assertThat(collector.catchUp()).contains(new FeedEvent.DatasetInvalidated("items"));
    venue.execute(
        "ALTER TRIGGER \""
            + venue.query(
                "SELECT trigger_name FROM all_triggers WHERE owner = SYS_CONTEXT('USERENV',"
                    + " 'CURRENT_SCHEMA') AND trigger_name LIKE '%INSERT'")
            + "\" DISABLE");
    assertThat(collector.catchUp()).contains(new FeedEvent.DatasetInvalidated("items"));
    venue.execute("INSERT INTO items (id) VALUES (2)");
    assertThat(FeedEventCollector.keys(collector.catchUp())).containsExactly(Key.of(2));
  }

  @Test
  void aDateColumnCanBePolled() {
    TableStore store =
        closeLater(
            connect(
                venue.url(),
                "w",
                new StoreOptions(
                    new StoreOptions.Capture.Poll(
                        "CHANGED", Duration.ofMinutes(1), Duration.ofMinutes(1)),
                    false,
                    true,
                    null,
                    null)));
    Table table = made(store, "stamped", "id INT PRIMARY KEY, changed DATE");
    venue.execute("INSERT INTO stamped VALUES (1, TIMESTAMP '2020-01-01 00:00:00')");
    FeedEventCollector collector = listen(store, null, table.dataset());
    venue.execute("INSERT INTO stamped VALUES (2, TIMESTAMP '2020-01-01 00:00:01')");
    assertThat(FeedEventCollector.keys(collector.catchUp())).containsExactly(Key.of(2));
  }

  @Test
  void aCharacterThatTheDatabaseLacksIsRefused() {
    Column column = new Column("c", new ColumnType.Characters(9), "VARCHAR2", true, false, false);
    assertThat(
            OracleTypeMapper.parameter(text("€"), column, OracleTypeMapper.charset("WE8MSWIN1252")))
        .isEqualTo("€");
    assertThatThrownBy(
            () ->
                OracleTypeMapper.parameter(
                    text("€"), column, OracleTypeMapper.charset("EE8ISO8859P2")))
        .hasMessageContaining("NVARCHAR2");
  }

  /** This test uses Oracle's own driver. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "oracle://app:s3cret@127.0.0.1:PORT/ods",
        "jdbc:oracle:thin:app/s3cret@//127.0.0.1:PORT/ods"
      })
  void aServerThatIsDownIsUnreachableAndNoPasswordShows(String url) throws IOException {
    try (Socket unheard = new Socket()) {
      unheard.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      assertThatThrownBy(
              () ->
                  connect(
                      url.replace("PORT", Integer.toString(unheard.getLocalPort())),
                      "w",
                      StoreOptions.DEFAULT))
          .hasMessageContaining("cannot be reached")
          .hasMessageNotContaining("s3cret");
    }
  }
}
