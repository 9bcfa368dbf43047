package io.twinbase.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.value.Key;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

  @ParameterizedTest
  @CsvSource({
    "1, only a development build wrote",
    "2, only a development build wrote",
    "4, only a development build wrote",
    "6, this Twinbase reads format 5"
  })
  void aFormatThatNoReleaseWroteIsRefusedAndLeftAsItIs(int format, String cause)
      throws SQLException {
    Path file = folder.resolve("other.db");
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + file);
        Statement statement = connection.createStatement()) {
      statement.executeUpdate("PRAGMA user_version = " + format);

      assertThatThrownBy(() -> Ledger.view(file))
          .hasMessageContainingAll("has format " + format, cause);
      assertThatThrownBy(() -> Ledger.open(file))
          .hasMessageContainingAll("has format " + format, cause);
      assertThat(statement.executeQuery("PRAGMA user_version").getInt(1)).isEqualTo(format);
    }
  }
}
