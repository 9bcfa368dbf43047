package io.twinbase.mysql;

import static io.twinbase.testkit.TestValues.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.spi.AfterImageCapableStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.SyncedDatasets;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.FeedEventCollector;
import io.twinbase.testkit.SharedTestServers;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every supported version of MariaDB must do. */
abstract class MariaDbContract extends BinlogFeedContract {
  MariaDbContract(SharedTestServers server) {
    super(server);
  }

  @Override
  String semiSyncPrefix() {
    return "rpl_semi_sync_master";
  }

  @Override
  String disturbingSettings() {
    return "sql_mode='ORACLE,EMPTY_STRING_IS_NULL,PAD_CHAR_TO_FULL_LENGTH',"
        + "check_constraint_checks=0,old_mode=ZERO_DATE_TIME_CAST";
  }

  @ParameterizedTest
  @CsvSource({
    "'', 2, 3",
    "START 1 INCREMENT 2, 8, 9",
    "START 1 INCREMENT 2 NOCACHE, 9, 11",
    "START 50, 2, 50",
    "MAXVALUE 100, 1000, 1",
    "INCREMENT -3 MAXVALUE -1 START -1, -5, -7"
  })
  void aSequenceIsMovedPastAnInsertedKey(String options, long inserted, long next) {
    execute(
        "CREATE SEQUENCE `s``1` "
            + options
            + "; CREATE TABLE t (id INT PRIMARY KEY DEFAULT NEXTVAL(`s``1`))");
    TableStore store = open("w");
    Table table = store.describe("t").orElseThrow();
    write(store, writes -> writes.insert(table, List.of(row("{'id': " + inserted + "}"))));
    execute("INSERT INTO t () VALUES ()");
    assertThat(store.scan(table.dataset(), null).next(9))
        .containsExactlyInAnyOrder(Key.of(inserted), Key.of(next));
  }

  @Test
  void deletingByUuidDoesNotWaitForALockOnTheRest() throws SQLException {
    TableStore store = open("w");
    try (Connection application = server.connect(database);
        Statement statement = application.createStatement()) {
      assumeTrue(
          MysqlServerVersion.parse(application.getMetaData().getDatabaseProductVersion())
              .isAtLeast(10, 7),
          "The server has no type UUID");
      execute(
          "CREATE TABLE t (id UUID PRIMARY KEY, n INT); INSERT INTO t SELECT UUID(), 0 FROM"
              + " seq_1_to_40");
      Table table = store.describe("t").orElseThrow();
      List<Key> keys = new ArrayList<>(store.scan(table.dataset(), null).next(99));
      Key locked = keys.remove(20);
      statement.execute("BEGIN; UPDATE t SET n = 1 WHERE id = '" + locked + "'");
      write(store, writes -> writes.delete(table, keys));
      assertThat(store.scan(table.dataset(), null).next(99)).containsExactly(locked);
    }
  }

  /** A standby of this release must find the lock of a leader of an earlier release. */
  @Test
  void theLeadersLockKeepsItsName() throws SQLException {
    open("w").endPreviousLeaderSessions();
    try (Connection connection = server.connect(database);
        Statement statement = connection.createStatement();
        ResultSet free =
            statement.executeQuery(
                "SELECT IS_FREE_LOCK(CONCAT('twinbase ', MD5(CONCAT(DATABASE(), '/w/shop'))))")) {
      assertThat(free.next()).isTrue();
      assertThat(free.getInt(1)).isZero();
    }
  }

  @Test
  void checkAsksForTheGrantOnASequence() {
    open("w");
    execute(
        """
        CREATE SEQUENCE s; ALTER TABLE items ALTER id SET DEFAULT NEXTVAL(s);
        CREATE USER %1$s; GRANT SELECT ON %1$s.* TO %1$s; GRANT ALL ON items TO %1$s;
        GRANT ALL ON _twinbase_receipts TO %1$s\
        """
            .formatted(database));
    closeLater(() -> execute("DROP USER " + database));
    String url = server.url(database).replaceFirst("//.*@", "//" + database + "@");
    SyncedDatasets writing = new SyncedDatasets(List.of(), List.of(ITEMS));

    assertThat(closeLater(connect(url, "w")).check(writing))
        .singleElement()
        .satisfies(problem -> assertThat(problem.fix()).contains("INSERT ON", "`s`"));
    execute("GRANT INSERT ON s TO " + database);
    TableStore store = closeLater(connect(url, "w"));
    assertThat(store.check(writing)).isEmpty();
    store.fence();
    commit(stage(store, ITEMS, List.of(Key.of(1)), "ours"));
    execute("INSERT INTO items (note) VALUES ('theirs')");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"123e4567-e89b-12d3-a456-426655440000", "f81d4fae-7dec-41d0-a765-00a0c91e6b00"})
  void theLogAndAReadGiveTheSameUuid(String uuid) {
    assumeTrue(server != SharedTestServers.OLDEST_MARIADB, "The type UUID came with MariaDB 10.7");
    assertSameKey("UUID", "'" + uuid + "'");
  }

  @Test
  void compressedEventsAreReadLikeOthers() {
    FeedEventCollector collector = listen(open("w"), null, ITEMS);
    closeLater(
        () -> execute("SET GLOBAL log_bin_compress = OFF, GLOBAL log_bin_compress_min_len = 256"));
    execute("SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10");
    assertCompressedChangesArrive(collector, "");
    assertHeartbeatComesBackAlone(collector);
    execute("TRUNCATE TABLE seats; TRUNCATE TABLE items");
    assertThat(collector.catchUp()).containsExactly(new FeedEvent.DatasetWiped("items"));
  }

  @Test
  void compressedColumnsHaveKeysAndImages() {
    allowImages();
    execute(
        """
        CREATE TABLE packed (a TEXT COMPRESSED, b VARCHAR(255) COMPRESSED CHARACTER SET latin1,
          c BLOB COMPRESSED, d VARCHAR(9) COMPRESSED, e TEXT COMPRESSED, id INT PRIMARY KEY)\
        """);
    TableStore store = open("w");
    Table packed = store.describe("packed").orElseThrow();
    FeedEventCollector unmapped = listen(store, null, ITEMS);
    ((AfterImageCapableStore) store).showImages(Map.of("packed", packed.columns()));
    FeedEventCollector mapped = listen(store, null, packed.dataset());
    for (String wrap : List.of("OFF", "ON")) {
      execute(
          "SET column_compression_zlib_wrap = "
              + wrap
              + "; REPLACE packed VALUES (REPEAT('é', 900), REPEAT('b', 255), 0x00ff, 'd', '', 2)");
      List<FeedEvent> heard = mapped.catchUp();
      assertThat(FeedEventCollector.keys(heard)).containsExactly(Key.of(2));
      assertLastImageIsAsRead(store, packed, heard);
      execute("DELETE FROM packed");
    }
    assertThat(unmapped.catchUp()).isEmpty();
  }

  /** The binlog does not give the length of such a value, so no reader can parse its row. */
  @Test
  void aRowThatCannotBeDecodedCostsARescanOfItsTableAlone() {
    closeLater(() -> execute("SET GLOBAL mysql56_temporal_format = ON"));
    execute(
        """
        SET GLOBAL mysql56_temporal_format = OFF;
        CREATE TABLE old (id INT PRIMARY KEY, at DATETIME(1));
        SET GLOBAL mysql56_temporal_format = ON\
        """);
    TableStore store = open("w");
    FeedEventCollector unmapped = listen(store, null, ITEMS);
    FeedEventCollector mapped =
        listen(store, null, ITEMS, store.describe("old").orElseThrow().dataset());
    execute(
        "BEGIN; INSERT INTO items VALUES (1, 'a'); INSERT INTO old VALUES (7, NOW()); INSERT INTO"
            + " items VALUES (2, 'b'); COMMIT");

    assertThat(unmapped.catchUp()).hasSize(2).hasOnlyElementsOfType(FeedEvent.Change.class);
    List<FeedEvent> heard = mapped.catchUp();
    assertThat(heard).hasSize(3).contains(new FeedEvent.DatasetInvalidated("old"));
    assertThat(FeedEventCollector.keys(heard)).containsExactly(Key.of(1), Key.of(2));
  }

  @Test
  void aDatetimeInTheOldFormatIsAKeyToo() {
    closeLater(() -> execute("SET GLOBAL mysql56_temporal_format = ON"));
    execute("SET GLOBAL mysql56_temporal_format = OFF");
    assertSameKey("DATETIME", "'1970-01-01 00:00:00'");
  }
}
