package io.twinbase.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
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
  void anEditToALargeRecordLogsLittleAndOutlastsFlushesAndCrashes() {
    reopen();
    Key key = Key.of(1);
    RecordContent.Editor rows = RecordContent.of(RowPath.ROOT, Row.EMPTY).edit();
    IntStream.range(0, 2000)
        .forEach(id -> rows.put(child(id), Row.EMPTY.with("n", new Value.Int(id))));
    RecordContent content = rows.done();
    Random random = new Random(1);
    int small = 0;
    try (Ledger viewer = view();
        LedgerConnection file = SqliteLedgerConnection.view(folder.resolve("ledger.db"))) {
      for (int edit = 1; edit <= 200; edit++) {
        content =
            content
                .edit()
                .put(
                    child(random.nextInt(2000)),
                    Row.EMPTY.with("n", new Value.Text("edit " + edit)))
                .done();
        RecordState state = state(content, edit % 20 != 0);
        ledger.records().put(1, key, state);
        ledger.commit();
        if (file.count("SELECT length(lines) FROM journal ORDER BY id DESC LIMIT 1") < 500) {
          small++;
        }
        ledger.records().flushIfNearlyFull();
        ledger.commit();
        if (edit % 70 == 0) {
          reopen();
        }
        assertThat(ledger.records().get(1, key)).isEqualTo(state);
        assertThat(viewer.records().get(1, key)).isEqualTo(state);
      }
    }
    assertThat(small).isGreaterThan(180);
  }

  private static RowPath child(int id) {
    return RowPath.ROOT.child("children", Key.of(id));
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
      assertThat(new JournalSpool(db, 1).through(Long.MAX_VALUE))
          .containsExactly(
              new JournalSpool.Item(
                  JournalSpool.Kind.DELETE, Key.of(7), Map.of(), Instant.EPOCH, "0/1"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1, only a development build wrote",
    "2, only a development build wrote",
    "4, only a development build wrote",
    "9, this version of Twinbase reads format 8"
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
