package io.twinbase.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.Problem;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class SqliteConnectionPragmasTest {
  @TempDir Path folder;

  private SqliteStore store(String options) {
    StoreUrl url = StoreUrl.parse("sqlite:shop.db?" + options).orElseThrow();
    return new SqliteStore(new StoreSettings("shop", url, folder, "w"));
  }

  @ParameterizedTest
  @CsvSource({
    "'', foreign_keys, 1",
    "'', busy_timeout, 30000",
    "'', recursive_triggers, 0",
    "'', ignore_check_constraints, 0",
    "'', read_uncommitted, 0",
    "'', synchronous, 2",
    "foreign_keys=ON, foreign_keys, 1",
    "busy_timeout=500, busy_timeout, 500",
    "journal_mode=WAL&recursive_triggers=true, recursive_triggers, 1"
  })
  void aConnectionHasItsPragmas(String options, String pragma, long value) {
    try (SqliteStore store = store(options);
        SqlConnection sql = store.connect()) {
      assertThat(sql.number("PRAGMA " + pragma)).isEqualTo(value);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "foreign_keys=off, must be true",
    "count_changes=1, must be false",
    "busy_timeout=long, is not a number",
    "date_class=text, would have no effect",
    "mode=ro, would have no effect"
  })
  void anOptionThatCannotTakeEffectIsRefused(String options, String reason) {
    assertThatThrownBy(() -> store(options))
        .isInstanceOf(Problem.class)
        .hasMessageContaining(reason);
  }
}
