package io.twinbase.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.spi.FeedEvent;
import io.twinbase.testkit.Listener;
import io.twinbase.testkit.Servers;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class MariaDbTest extends BinlogStoreContract {
  MariaDbTest() {
    super(Servers.MARIADB);
  }

  @Override
  String semiSyncPrefix() {
    return "rpl_semi_sync_master";
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"123e4567-e89b-12d3-a456-426655440000", "f81d4fae-7dec-41d0-a765-00a0c91e6b00"})
  void theLogAndAReadGiveTheSameUuid(String uuid) {
    assertSameKey("UUID", "'" + uuid + "'");
  }

  @Test
  void aCompressedEventBringsADoubt() {
    execute("CREATE TABLE items (id INT PRIMARY KEY, note TEXT)");
    Listener listener = listen(open("w"), null, ITEMS);
    closeLater(() -> execute("SET GLOBAL log_bin_compress = OFF"));
    execute("SET GLOBAL log_bin_compress = ON; INSERT INTO items VALUES (1, REPEAT('ab', 2000))");
    assertThat(listener.catchUp()).containsExactly(new FeedEvent.Doubt("items"));
  }

  @Test
  void aDatetimeInTheOldFormatIsAKeyToo() {
    closeLater(() -> execute("SET GLOBAL mysql56_temporal_format = ON"));
    execute("SET GLOBAL mysql56_temporal_format = OFF");
    assertSameKey("DATETIME", "'1970-01-01 00:00:00'");
  }
}
