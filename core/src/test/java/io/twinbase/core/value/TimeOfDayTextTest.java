package io.twinbase.core.value;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MySQL pads the fraction of a TIME with zeros, and PostgreSQL does not. */
final class TimeOfDayTextTest {
  @ParameterizedTest
  @CsvSource({
    "12:00:00,     12:00:00.000000, true",
    "12:00:00.5,   12:00:00.500,    true",
    "-838:00:10,   -838:00:10.0,    true",
    "12:00:00.5,   12:00:00.050,    false",
    "12:00:10,     12:00:1,         false",
    "12:00:00,     12:00:000,       false",
    "1.5,           1.50,            false"
  })
  void trailingZerosInAFractionOfASecondAreNoDifference(String one, String other, boolean same) {
    assertThat(Values.nearlyEqual(new Value.Text(one), new Value.Text(other))).isEqualTo(same);
  }
}
