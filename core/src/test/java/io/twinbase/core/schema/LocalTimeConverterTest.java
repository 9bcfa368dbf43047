package io.twinbase.core.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.twinbase.core.value.Value;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Among these zones, one changes by half an hour, one at midnight, and one has skipped a day. */
class LocalTimeConverterTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"})
  void everyLocalTimeAroundAChangeOfTheClocksLeadsBackToItself(String name) {
    ZoneId zone = ZoneId.of(name);
    ColumnType type = new ColumnType.Timestamp(6, 0, zone);
    assertThat(zone.getRules().getTransitions()).isNotEmpty();
    for (ZoneOffsetTransition change : zone.getRules().getTransitions()) {
      Instant clock = change.getDateTimeBefore().toInstant(ZoneOffset.UTC);
      for (int minutes = -90; minutes <= 90; minutes += 15) {
        Value local = new Value.Time(clock.plusSeconds(60L * minutes));
        Value read = LocalTimeConverter.fromLocal(type, local);
        assertThat(type.fit(read)).isEqualTo(read);
        assertThat(LocalTimeConverter.toLocal(type, read)).isEqualTo(local);

        Value moment = new Value.Time(change.getInstant().plusSeconds(60L * minutes));
        assertThat(LocalTimeConverter.fromLocal(type, LocalTimeConverter.toLocal(type, moment)))
            .isEqualTo(type.fit(moment));
      }
    }
  }
}
