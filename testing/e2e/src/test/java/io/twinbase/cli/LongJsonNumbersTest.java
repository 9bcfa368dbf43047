package io.twinbase.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.testkit.SharedTestServers;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A number in a JSON column that no double holds is exact or parked, and never rounded. */
final class LongJsonNumbersTest extends DatabaseServerScenario {
  private static final String LONG = "12345678901234567890123";
  private static final String PAST_DECIMAL128 = LONG + LONG;

  @ParameterizedTest
  @CsvSource({"POSTGRES, jsonb", "POSTGRES, json", "MARIADB, JSON"})
  void betweenAServerAndMongoDb(SharedTestServers server, String type) {
    open(server);
    pair.begin(
        "CREATE TABLE t (id INT PRIMARY KEY, j %s); INSERT INTO t VALUES (1, '%s')"
            .formatted(type, LONG),
        "t");
    String first = "{_id: 1, j: NumberDecimal('" + LONG + "')}";
    String second = "{_id: 2, j: [NumberDecimal('0." + LONG + "')]}";
    pair.insert("t", second);
    pair.sql("INSERT INTO t VALUES (3, '[" + PAST_DECIMAL128 + "]')");

    assertThat(pair.parked()).contains("t 3");
    pair.assertHolds("t", first + ", " + second);
    assertThat(pair.query("SELECT j FROM t ORDER BY id"))
        .isEqualTo(LONG + "; [0." + LONG + "]; [" + PAST_DECIMAL128 + "]");
  }
}
