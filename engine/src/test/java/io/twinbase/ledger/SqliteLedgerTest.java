package io.twinbase.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class SqliteLedgerTest extends LedgerContract {
  @Override
  Ledger open() {
    return Ledger.open(folder.resolve("ledger.db"));
  }

  @Override
  Ledger view() {
    return Ledger.view(folder.resolve("ledger.db"));
  }

  @Test
  void aSpooledChangeThatIsOlderThanOriginsHasNone() {
    try (LedgerConnection db = SqliteLedgerConnection.empty()) {
      byte[] bundle =
          LedgerEncoder.writeChecksummed(
              ColumnListDictionary.NONE,
              out -> {
                out.number(1);
                out.constant(JournalSpool.Kind.DELETE);
                out.key(Key.of(7));
                out.number(0);
                out.instant(Instant.EPOCH);
                out.text("0/1");
              });
      db.update("INSERT INTO spool VALUES (1, 1, true, 0, 1, ?)", (Object) bundle);
      assertThat(new JournalSpool(db, 1).firstSealed(9).items())
          .containsExactly(
              new JournalSpool.Item(
                  JournalSpool.Kind.DELETE, Key.of(7), Map.of(), Instant.EPOCH, "0/1", ""));
    }
  }

  @Test
  void oneOfFormat2IsLookedAtUnchangedAndThenUpgraded() throws SQLException {
    reopen();
    ledger.records().put(1, Key.of(1), state(1, false));
    ledger.commit();
    ledger.close();
    Path file = folder.resolve("ledger.db");
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + file);
        Statement statement = connection.createStatement()) {
      statement.executeUpdate(
          "DROP TABLE journals; DROP TABLE spool; DROP TABLE fingerprints; DROP TABLE flaws; DROP"
              + " TABLE switches; DROP TABLE audits; DROP TABLE feed_faults; DROP TABLE trash; DROP"
              + " TABLE trash_rows; DROP TABLE mark_histories; DROP TABLE retired_embeds; DROP"
              + " TABLE deleted_keys; DROP TABLE secrets; DROP TABLE expiry_rules; DROP TABLE"
              + " expired_keys; PRAGMA user_version = 2");
      try (Ledger viewer = Ledger.view(file).frozen()) {
        assertThat(viewer.journals().all()).isEmpty();
        assertThat(viewer.invalidValues().count(LANE)).isZero();
        assertThat(viewer.switches().all()).isEmpty();
      }
      assertThat(statement.executeQuery("PRAGMA user_version").getInt(1)).isEqualTo(2);
    }
    ledger = Ledger.open(file);
    assertThat(ledger.records().get(1, Key.of(1))).isEqualTo(state(1, false));
    assertThat(ledger.journals().add("j", "m", new Place("ods", "t")).seq()).isZero();
  }
}
