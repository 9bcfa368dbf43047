package io.twinbase.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.FeedEvent;
import io.twinbase.testkit.Listener;
import io.twinbase.testkit.Servers;
import org.junit.jupiter.api.Test;

final class MySqlTest extends BinlogStoreContract {
  MySqlTest() {
    super(Servers.MYSQL);
  }

  @Override
  String semiSyncPrefix() {
    execute("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
    closeLater(() -> execute("UNINSTALL PLUGIN rpl_semi_sync_source"));
    return "rpl_semi_sync_source";
  }

  @Test
  void withoutGtidsAChangeIsStillVisibleByTheTimeItIsAnnounced() {
    closeLater(() -> execute("SET GLOBAL gtid_mode = ON_PERMISSIVE; SET GLOBAL gtid_mode = ON"));
    execute("SET GLOBAL gtid_mode = ON_PERMISSIVE; SET GLOBAL gtid_mode = OFF_PERMISSIVE");
    assertAnnouncedOnlyWhenVisible();
  }

  @Test
  void aCompressedTransactionBringsADoubt() {
    execute("CREATE TABLE items (id INT PRIMARY KEY, note TEXT)");
    Listener listener = listen(open("w"), null, ITEMS);
    execute(
        "SET binlog_transaction_compression = ON; INSERT INTO items VALUES (1, REPEAT('ab',"
            + " 2000))");
    assertThat(listener.catchUp()).containsExactly(new FeedEvent.Doubt("items"));
  }
}
