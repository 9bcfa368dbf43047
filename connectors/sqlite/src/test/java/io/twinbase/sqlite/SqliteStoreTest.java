package io.twinbase.sqlite;

import static io.twinbase.testkit.TestValues.decimal;
import static io.twinbase.testkit.TestValues.row;
import static io.twinbase.testkit.TestValues.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.FeedEventCollector;
import io.twinbase.testkit.TableStoreContract;
import io.twinbase.testkit.TestValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class SqliteStoreTest extends TableStoreContract {
  @TempDir Path folder;

  @Override
  protected TableStore connect(String writer) {
    return (TableStore)
        new SqliteConnector()
            .open(
                new StoreSettings(
                    "shop", StoreUrl.parse("sqlite:shop.db").orElseThrow(), folder, writer));
  }

  @Override
  protected void define(String statement, Table table) {
    execute(statement);
  }

  @Override
  protected void allowWritesDuringReads() {
    execute("PRAGMA journal_mode = WAL");
  }

  private void execute(String statements) {
    try (Connection connection =
            DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("shop.db"));
        Statement statement = connection.createStatement()) {
      statement.executeUpdate(statements);
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  private static Dataset dataset(TableStore store, String table) {
    return store.describe(table).orElseThrow().dataset();
  }

  @Test
  void anAttemptThatEndsTheWholeTransactionFailsIt() {
    Table strict = TestValues.table("strict_ids", List.of(), TestValues.integer("id"));
    define("CREATE TABLE strict_ids (id INT PRIMARY KEY ON CONFLICT ROLLBACK)", strict);
    TableStore store = open("w");
    try (TableStore.Writes writes = store.begin()) {
      Runnable insert = () -> writes.insert(strict, List.of(TestValues.row("{'id': 1}")));
      assertThat(writes.attempt(insert)).isEmpty();
      assertThatThrownBy(() -> writes.attempt(insert)).isInstanceOf(StoreRefusedException.class);
    }
    assertThat(store.scan(strict.dataset(), null).next(9)).isEmpty();
  }

  /** This is why a write looks for the row first even if it only inserts. */
  @Test
  void anInsertOfAKeyThatExistsNeedNotBeRefused() {
    Table notes =
        TestValues.table("notes", List.of(), TestValues.integer("id"), TestValues.varchar("text"));
    define(
        "CREATE TABLE notes (id INT PRIMARY KEY ON CONFLICT REPLACE, text TEXT); INSERT INTO notes"
            + " VALUES (1, 'theirs')",
        notes);
    TableStore store = open("w");
    Row ours = TestValues.row("{'id': 1, 'text': 'ours'}");

    write(store, writes -> writes.insert(notes, List.of(ours)));

    assertThat(select(store, notes, Key.of(1))).contains(ours);
  }

  @Test
  void lookingAtAMissingFileDoesNotMakeIt() {
    TableStore store = closeLater(connect("w"));
    assertThat(store.names()).isEmpty();
    assertThat(store.setup(List.of(), new SyncedDatasets(List.of(ITEMS), List.of(ITEMS))))
        .hasSize(2);
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aFileIsUnavailableWhileAnApplicationHoldsItsWriteLock() throws SQLException {
    execute("CREATE TABLE notes (id INTEGER PRIMARY KEY)");
    StoreUrl impatient = StoreUrl.parse("sqlite:shop.db?busy_timeout=0").orElseThrow();
    try (Store store =
            new SqliteConnector().open(new StoreSettings("shop", impatient, folder, "w"));
        Connection application =
            DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("shop.db"));
        Statement statement = application.createStatement()) {
      statement.execute("BEGIN IMMEDIATE");
      assertThat(store.names()).contains("notes");
      assertThatThrownBy(store::requireAvailable).hasMessageContaining("is still locked");
      statement.execute("ROLLBACK");
      store.requireAvailable();
      statement.execute("INSERT INTO notes VALUES (1)");
    }
  }

  @Test
  void aFileThatIsNoDatabaseIsNamed() throws IOException {
    Files.writeString(folder.resolve("shop.db"), "id,name\n1,a\n".repeat(50));
    assertThatThrownBy(closeLater(connect("w"))::names)
        .hasMessageContaining("shop.db) is not a SQLite database");
  }

  @Test
  void rowsThatReplaceDisplacesAreAnnounced() {
    TableStore store = open("w");
    execute(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, mail TEXT UNIQUE); INSERT INTO users VALUES"
            + " (1, 'a'), (2, 'b')");
    FeedEventCollector collector = listen(store, null, dataset(store, "users"));
    execute(
        "INSERT OR REPLACE INTO users VALUES (3, 'a'); UPDATE OR REPLACE users SET mail = 'b' WHERE"
            + " id = 3");
    assertThat(FeedEventCollector.keys(collector.catchUp()))
        .containsExactlyInAnyOrder(Key.of(1), Key.of(2), Key.of(3));
  }

  @Test
  void aKeyThatChangesOnlyItsCaseIsAnotherKey() {
    TableStore store = open("w");
    execute(
        "CREATE TABLE tags (k TEXT COLLATE NOCASE PRIMARY KEY); INSERT INTO tags VALUES ('apple')");
    FeedEventCollector collector = listen(store, null, dataset(store, "tags"));
    execute("UPDATE tags SET k = 'APPLE'");
    assertThat(FeedEventCollector.keys(collector.catchUp()))
        .containsExactly(Key.of(text("apple")), Key.of(text("APPLE")));
  }

  @Test
  void aTableThatIsMadeAnewIsAWipeAndGetsItsTriggersBack() {
    TableStore store = open("w");
    FeedEventCollector collector = listen(store, null, ITEMS);
    execute(
        "BEGIN; CREATE TABLE next (id INTEGER PRIMARY KEY, note TEXT); DROP TABLE items; ALTER"
            + " TABLE next RENAME TO items; COMMIT");
    assertThat(collector.catchUp()).contains(new FeedEvent.DatasetWiped("items"));
    execute("INSERT INTO items VALUES (5, 'x')");
    assertThat(FeedEventCollector.keys(collector.catchUp())).containsExactly(Key.of(5));
  }

  @Test
  void aValueOfAnotherTypeThanItsColumnIsReadAsItIs() {
    TableStore store = open("w");
    execute(
        "CREATE TABLE odd (id INTEGER PRIMARY KEY, n INTEGER, at DATETIME, price NUMERIC(10,2));"
            + " INSERT INTO odd VALUES (1, 'many', 1700000000, 1.999)");
    assertThat(select(store, store.describe("odd").orElseThrow(), Key.of(1)))
        .contains(row("{'id': 1, 'n': 'many', 'at': 1700000000, 'price': 1.999}"));
  }

  @Test
  void aDecimalThatSqliteWouldRoundIsRefused() {
    TableStore store = open("w");
    execute("CREATE TABLE sums (id INTEGER PRIMARY KEY, amount DECIMAL(22,4))");
    Table sums = store.describe("sums").orElseThrow();
    Row exact = row("{'id': 1}").with("amount", decimal("900719925474099312.3400"));
    assertThatThrownBy(() -> write(store, writes -> writes.insert(sums, List.of(exact))))
        .isInstanceOf(StoreRefusedException.class)
        .hasMessageContaining("would round");
  }

  @Test
  void imagesAreReadByTheBatchAndDoNotOutliveTheirLog() {
    TableStore store = open("w");
    ((AfterImageCapableStore) store)
        .showImages(Map.of("items", store.describe("items").orElseThrow().columns()));
    String position;
    try (ChangeFeed feed = store.watch(List.of(ITEMS), null)) {
      execute(
          "INSERT INTO items SELECT value, hex(zeroblob(2500000)) FROM json_each('[1, 2, 3, 4]')");
      List<FeedEvent> events = new ArrayList<>();
      feed.awaitEvents(events::add);
      assertThat(FeedEventCollector.keys(events)).containsExactly(Key.of(1), Key.of(2));
      assertThat(events)
          .as("no position within a transaction")
          .last()
          .isInstanceOf(FeedEvent.Image.class);
      events.clear();
      feed.awaitEvents(events::add);
      assertThat(FeedEventCollector.keys(events)).containsExactly(Key.of(3), Key.of(4));
      position = ((FeedEvent.Position) events.get(events.size() - 1)).token();
    }
    execute("DROP TABLE _twinbase_w_changes");
    FeedEventCollector collector = listen(store, position, ITEMS);
    execute("UPDATE items SET note = 'x'");
    assertThat(FeedEventCollector.keys(collector.catchUp())).hasSize(4);
  }
}
