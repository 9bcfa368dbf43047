package io.twinbase.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;

/**
 * Tests polling across the end of daylight saving time in Berlin, where the clocks went back at
 * 01:00 UTC on 26 October 2025. All times here are in UTC.
 */
class DaylightSavingPollingGuardTest {
  private static final Value BEFORE_THE_HOUR =
      new Value.Time(Instant.parse("2025-10-25T23:59:59Z"));

  private Instant now = Instant.EPOCH;
  private final DaylightSavingPollingGuard hour =
      new DaylightSavingPollingGuard(
          new Column("at", new ColumnType.Timestamp(6, 0, ZoneId.of("Europe/Berlin"))), () -> now);

  private static Value.Time at(String time) {
    return new Value.Time(Instant.parse("2025-10-26T" + time + ":00Z"));
  }

  private Value pollAt(String time, String floor) {
    now = at(time).value();
    return hour.lower(at(floor));
  }

  @Test
  void theHourIsPolledWholeWhileStampsCanFallIntoIt() {
    assertThat(pollAt("00:59", "00:58")).isEqualTo(at("00:58"));
    assertThat(pollAt("01:01", "00:58")).isEqualTo(BEFORE_THE_HOUR);
    assertThat(pollAt("02:05", "02:03")).isEqualTo(at("02:03"));
  }

  @Test
  void aPollerThatWasStoppedReadsTheHourLater() {
    assertThat(pollAt("09:00", "00:58")).isEqualTo(BEFORE_THE_HOUR);
    assertThat(pollAt("10:01", "00:58")).isEqualTo(at("00:58"));
  }
}
