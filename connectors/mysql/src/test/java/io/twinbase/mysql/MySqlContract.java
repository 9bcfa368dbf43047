package io.twinbase.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.TableStore;
import io.twinbase.testkit.FeedEventCollector;
import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.api.Test;

/** What every supported version of MySQL must do. */
abstract class MySqlContract extends BinlogFeedContract {
  MySqlContract(SharedTestServers server) {
    super(server);
  }

  @Override
  String semiSyncPrefix() {
    execute("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
    closeLater(() -> execute("UNINSTALL PLUGIN rpl_semi_sync_source"));
    return "rpl_semi_sync_source";
  }

  @Override
  String disturbingSettings() {
    return "sql_mode='PAD_CHAR_TO_FULL_LENGTH,ANSI,NO_BACKSLASH_ESCAPES'";
  }

  @Test
  void aGeneratedInvisibleKeyDoesNotShiftTheColumns() {
    execute("SET sql_generate_invisible_primary_key = ON; CREATE TABLE coded (n INT, code INT)");
    TableStore store = openWithSession("show_gipk_in_create_table_and_information_schema=OFF");
    assertThat(store.describe("coded").orElseThrow().columnNames())
        .containsExactly("my_row_id", "n", "code");
  }

  @Test
  void withoutGtidsAChangeIsStillVisibleByTheTimeItIsAnnounced() {
    closeLater(() -> execute("SET GLOBAL gtid_mode = ON_PERMISSIVE; SET GLOBAL gtid_mode = ON"));
    execute("SET GLOBAL gtid_mode = ON_PERMISSIVE; SET GLOBAL gtid_mode = OFF_PERMISSIVE");
    assertAnnouncedOnlyWhenVisible();
  }

  @Test
  void compressedTransactionsAreReadLikeOthers() {
    String compress = "binlog_transaction_compression=ON";
    open("w");
    FeedEventCollector collector = listen(openWithSession(compress), null, ITEMS);
    assertCompressedChangesArrive(collector, "SET " + compress + ";");
    assertHeartbeatComesBackAlone(collector);
  }

  @Test
  void aPartialJsonUpdateCostsARescanOfItsTableAlone() {
    execute(
        """
        CREATE TABLE docs (id INT PRIMARY KEY, body JSON);
        INSERT INTO docs VALUES (1, JSON_OBJECT('a', REPEAT('a', 500), 'b', 1))\
        """);
    TableStore store = open("w");
    FeedEventCollector unmapped = listen(store, null, ITEMS);
    FeedEventCollector mapped =
        listen(store, null, ITEMS, store.describe("docs").orElseThrow().dataset());
    execute(
        "SET binlog_row_value_options = PARTIAL_JSON; UPDATE docs SET body = JSON_SET(body, '$.b',"
            + " 2)");
    assertThat(unmapped.catchUp()).isEmpty();
    assertThat(mapped.catchUp()).containsExactly(new FeedEvent.DatasetInvalidated("docs"));
  }
}
