package io.twinbase.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.NullKeyRowReporter;
import io.twinbase.spi.Json;
import io.twinbase.spi.KeyScan;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.TableStore;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SQLite converts values by their column's affinity, and lets any column hold anything. */
final class SqliteValuesTest {
  private static final Key ONE = Key.of(1);

  private Connection application;
  private TableStore store;

  @BeforeEach
  void open(@TempDir Path folder) throws SQLException {
    application = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("shop.db"));
    store =
        new SqliteStore(
            new StoreSettings("shop", StoreUrl.parse("sqlite:shop.db").orElseThrow(), folder, "w"));
  }

  @AfterEach
  void close() throws SQLException {
    store.close();
    application.close();
  }

  private void execute(String statements) throws SQLException {
    try (Statement statement = application.createStatement()) {
      statement.executeUpdate(statements);
    }
  }

  private Table create(String declared) throws SQLException {
    execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v " + declared + ")");
    return store.describe("t").orElseThrow();
  }

  private static Value json(String text) {
    return Json.parse(text.getBytes(UTF_8));
  }

  private Value writeAndRead(Table table, Value value) {
    try (TableStore.Writes writes = store.begin()) {
      writes.insert(table, List.of(new Row(Map.of("id", new Value.Int(1), "v", value))));
      return writes.select(table, table.key(), List.of(ONE)).get(0).get("v");
    }
  }

  private List<Row> select(Table table, Key key) {
    try (TableStore.Snapshot snapshot = store.snapshot(List.of(table.name()))) {
      return snapshot.select(table, table.key(), List.of(key));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          JSON          | 12345678901234567890123     | declare the column as JSON TEXT
          JSONB         | -9223372036854775809        | would round
          JSON          | 0.1234567890123456789012    | would round
          JSON          | 1e400                       | would round
          JSON          | 1e-400                      | would round
          DECIMAL(30,0) | 12345678901234567890123     | would round
          MONEY         | 12345678901234567890.12     | would round
          UUID          | "12345678901234567890123"   | declare the column as TEXT
          STRING        | "007"                       | into a number
          TIME          | " 1.50 "                    | into a number
          ANY           | "1e5"                       | into a number
          """)
  void aValueThatSqliteWouldChangeIsRefused(String declared, String value, String reason)
      throws SQLException {
    Table table = create(declared);

    assertThatThrownBy(() -> writeAndRead(table, json(value)))
        .isInstanceOf(StoreRefusedException.class)
        .hasMessageContaining(reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          JSON TEXT | 12345678901234567890123          | 12345678901234567890123
          JSON      | [12345678901234567890123]        | [12345678901234567890123]
          JSON      | "12345678901234567890123"        | "12345678901234567890123"
          JSON      | 9223372036854775807              | 9223372036854775807
          JSON      | 0.30000000000000004              | 0.30000000000000004
          JSON      | 1.2345678901234568e18            | 1234567890123456800
          MONEY     | 1.2345678901234568e18            | 1234567890123456800
          UUID      | "0x10"                           | "0x10"
          TIME      | "12:30"                          | "12:30"
          ''        | "007"                            | "007"
          """)
  void aValueThatSqliteCanHoldIsExact(String declared, String value, String stored)
      throws SQLException {
    assertThat(Json.compact(writeAndRead(create(declared), json(value)))).isEqualTo(stored);
  }

  @Test
  void anyInAStrictTableKeepsText() throws SQLException {
    execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v ANY) STRICT");

    assertThat(writeAndRead(store.describe("t").orElseThrow(), new Value.Text("007")))
        .isEqualTo(new Value.Text("007"));
  }

  @Test
  void exactlyTheTextThatSqliteConvertsIsRefused() throws SQLException {
    Table table = create("UUID");
    String alphabet = "0019+-.eE x\t\0";
    Random random = new Random(1);
    application.setAutoCommit(false);
    try (PreparedStatement insert =
        application.prepareStatement("INSERT INTO t (v) VALUES (?) RETURNING typeof(v)")) {
      for (int i = 0; i < 5000; i++) {
        StringBuilder text = new StringBuilder();
        random
            .ints(random.nextInt(6), 0, alphabet.length())
            .forEach(at -> text.append(alphabet.charAt(at)));
        insert.setString(1, text.toString());
        try (ResultSet stored = insert.executeQuery()) {
          stored.next();
          assertThat(
                  SqliteTypeAffinityGuard.turnsIntoNumber(
                      new Value.Text(text.toString()), table.column("v")))
              .as(Json.compact(new Value.Text(text.toString())))
              .isEqualTo(!stored.getString(1).equals("text"));
        }
      }
    }
  }

  @Test
  void textThatLooksLikeANumberDoesNotFindThatNumbersRow() throws SQLException {
    execute("CREATE TABLE t (id UUID PRIMARY KEY); INSERT INTO t VALUES (7)");

    assertThat(select(store.describe("t").orElseThrow(), Key.of(new Value.Text("007")))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          jsonb('{"a": [12345678901234567890123]}') | {"a":[12345678901234567890123]}
          CAST('{"a": 1}' AS BLOB)                  | {"a":1}
          'no JSON {'                               | "no JSON {"
          '{"a": 1} and more'                       | "{\\"a\\": 1} and more"
          """)
  void aJsonColumnIsReadInEachFormThatSqliteHas(String literal, String read) throws SQLException {
    Table table = create("JSON");
    execute("INSERT INTO t VALUES (1, " + literal + ")");

    assertThat(Json.compact(select(table, ONE).get(0).get("v"))).isEqualTo(read);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          '{"a": 1, "a": 2}'                               | Duplicate
          printf('%.*c%.*c', 201, '[', 201, ']')           | nests deeper
          CAST(x'5b22ff225d' AS TEXT)                      | not valid UTF-8
          x'ffd8ffe0'                                      | binary data that is not JSON
          """)
  void jsonThatHasNoExactFormIsRefused(String literal, String reason) throws SQLException {
    Table table = create("JSON");
    execute("INSERT INTO t VALUES (1, " + literal + ")");

    assertThatThrownBy(() -> select(table, ONE))
        .isInstanceOf(StoreRefusedException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void rowsWithNullInTheirKeyAreListedOnceAfterTheOthers() throws SQLException {
    execute(
        "CREATE TABLE t (a INT, b INT, PRIMARY KEY (a, b));"
            + " INSERT INTO t VALUES (1, 1), (1, NULL), (NULL, 2)");
    Table table = store.describe("t").orElseThrow();
    Key placeholder = NullKeyRowReporter.placeholder(table.dataset());
    KeyScan scan = store.scan(table.dataset(), null);

    assertThat(scan.next(1)).containsExactly(Key.of(new Value.Int(1), new Value.Int(1)));
    assertThat(scan.next(1)).containsExactly(placeholder);
    assertThat(scan.next(1)).isEmpty();
    assertThatThrownBy(() -> select(table, placeholder)).hasMessageContaining("NULL in their key");
    execute("DELETE FROM t WHERE a IS NULL OR b IS NULL");
    assertThat(select(table, placeholder)).isEmpty();
  }
}
