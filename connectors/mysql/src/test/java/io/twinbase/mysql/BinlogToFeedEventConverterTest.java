package io.twinbase.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.twinbase.core.value.Key;
import io.twinbase.jdbc.FeedSelfTestRow;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.testkit.SharedTestServers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests the reader with handmade events that no current server writes. The tables and their
 * descriptions are real.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
final class BinlogToFeedEventConverterTest {
  private static final int TABLE_MAP = 19;
  private static final int WRITE_ROWS = 23;
  private static final int XID = 16;
  // The table's id, and the flags.
  private static final String TABLE_ID = "070000000000" + "0000";
  // One column, which is included and not NULL, and has the INT 5.
  private static final String ONE_ROW = TABLE_ID + "01" + "01" + "00" + "05000000";

  private final String database = SharedTestServers.newDatabase();

  @BeforeAll
  void createTables() {
    SharedTestServers.MARIADB.execute(
        "",
        "CREATE DATABASE %1$s; USE %1$s; CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b LIKE a"
            .formatted(database));
  }

  @AfterAll
  void dropTables() {
    SharedTestServers.MARIADB.drop(database);
  }

  private static UndecodedBinlogEvent event(int type, long end, String hexBody) throws IOException {
    byte[] body = HexFormat.of().parseHex(hexBody);
    ByteBuffer bytes = ByteBuffer.allocate(19 + body.length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.putInt(0).put((byte) type).putInt(1).putInt(bytes.capacity()).putInt((int) end);
    bytes.putShort((short) 0).put(body);
    return new UndecodedBinlogEvent(
        UndecodedBinlogEvent.splitter().nextEvent(new ByteArrayInputStream(bytes.array())));
  }

  private static String name(String text) {
    return "%02x%s00".formatted(text.length(), HexFormat.of().formatHex(text.getBytes(UTF_8)));
  }

  /** Returns the feed events that a reader of tables a and b produces for a transaction. */
  private List<String> read(UndecodedBinlogEvent... events) throws IOException {
    StoreUrl url = StoreUrl.parse(SharedTestServers.MARIADB.url(database)).orElseThrow();
    MysqlConnectionFactory connectionFactory =
        new MysqlConnectionFactory(new StoreSettings("shop", url, Path.of(""), "w"));
    List<FeedEvent> heard = new ArrayList<>();
    try (SqlConnection sql = connectionFactory.connect()) {
      BinlogToFeedEventConverter reader =
          new BinlogToFeedEventConverter(
              connectionFactory,
              sql,
              Stream.of("a", "b")
                  .map(table -> new MysqlCatalog(sql).describe(table).orElseThrow().dataset())
                  .toList(),
              Map.of(),
              new FeedSelfTestRow(null, Key.NONE, () -> {}),
              new BinlogOwnWriteDetectionBuffer("w"),
              true);
      BinlogPosition visible = BinlogPosition.visibleInMariaDb(sql);
      Stream.concat(Stream.of(events), Stream.of(event(XID, 0, "")))
          .forEach(event -> reader.read(event, visible, heard::add));
    }
    return heard.stream()
        .map(
            event ->
                event instanceof FeedEvent.DatasetInvalidated invalidated
                    ? "rescan " + invalidated.dataset()
                    : "change " + ((FeedEvent.Change) event).dataset())
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "a,     03, 23,  [change a]",
    "a,     c8, 23,  [rescan a]",
    "a,     08, 23,  [rescan a]",
    "a,     03, 200, [rescan a]",
    "a,     03, 166, [rescan a]",
    "other, c8, 23,  []",
    "other, 03, 200, []"
  })
  void anUndecodableRowCostsARescanOfItsOwnTable(
      String table, String hexColumnType, int eventType, String expected) throws IOException {
    String map = TABLE_ID + name(database) + name(table) + "01" + hexColumnType + "00" + "00";
    assertThat(read(event(TABLE_MAP, 0, map), event(eventType, 0, ONE_ROW))).hasToString(expected);
  }

  /**
   * The event types are a statement, a table map, rows, an incident, a compressed transaction and
   * an unknown type.
   */
  @ParameterizedTest
  @CsvSource({"2", "19", "23", "26", "40", "200"})
  void anUndecodableEventOfNoKnownTableCostsARescanOfAll(int type) throws IOException {
    assertThat(read(event(type, 0, "ff"))).containsExactly("rescan a", "rescan b");
  }

  @Test
  void offsetsAreCountedWhereTheHeaderHasNoneOrOnlyTheirLowBits() throws IOException {
    long fourGibibytes = 1L << 32;
    assertThat(event(WRITE_ROWS, 0, "00").endAfter(100)).isEqualTo(120);
    assertThat(event(XID, 500, "00").endAfter(100)).isEqualTo(500);
    assertThat(event(XID, 15, "00").endAfter(fourGibibytes - 5)).isEqualTo(fourGibibytes + 15);
  }
}
