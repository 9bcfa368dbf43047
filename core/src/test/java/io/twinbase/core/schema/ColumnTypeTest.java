package io.twinbase.core.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ColumnTypeTest {
  private static Value decimal(String number) {
    return new Value.Decimal(new BigDecimal(number));
  }

  private static void assertMisfits(ColumnType type, Value... values) {
    Stream.of(values)
        .forEach(
            value ->
                assertThatThrownBy(() -> type.fit(value), "%s", value)
                    .isInstanceOf(ValueMismatchException.class));
  }

  @Test
  void aNumberIsNotRoundedToZeroOrInfinity() {
    ColumnType single = new ColumnType.Floating(true);
    assertThat(single.holds(new Value.Real(1e-300))).isFalse();
    assertThat(single.holds(new Value.Real(1e300))).isFalse();
    assertThat(single.holds(new Value.Real(1e-40))).isTrue();
    assertThat(single.fit(new Value.Real(0))).isEqualTo(new Value.Real(0));
    assertThat(new ColumnType.Floating(false).holds(new Value.Decimal(new BigDecimal("1e-400"))))
        .isFalse();
  }

  @Test
  void integersAreNeverRoundedOrWrapped() {
    ColumnType type = ColumnType.Whole.unsigned(8);
    assertThat(type.fit(new Value.Real(4)))
        .isEqualTo(type.fit(decimal("4.00")))
        .isEqualTo(new Value.Int(4));
    assertMisfits(
        type,
        new Value.Real(4.5),
        new Value.Int(256),
        new Value.Int(-1),
        new Value.Text("4"),
        new Value.Real(Double.NaN),
        decimal("1e999999999"),
        decimal("1e-999999999"));
    assertThat(ColumnType.Whole.unsigned(64).fit(decimal("18446744073709551615")))
        .isEqualTo(decimal("18446744073709551615"));
  }

  @Test
  void decimalsTakeTheirScaleAndLoseNoDigit() {
    ColumnType type = new ColumnType.Exact(4, 2);
    assertThat(Values.text(type.fit(new Value.Real(1.5)))).isEqualTo("1.50");
    assertThat(Values.text(new ColumnType.Exact(2, 2).fit(new Value.Int(0)))).isEqualTo("0.00");
    assertMisfits(type, decimal("1.505"), new Value.Int(100), decimal("1e999999999"));
  }

  @Test
  void textIsCountedInCharactersAndMustBeUnicode() {
    ColumnType type = new ColumnType.Characters(2);
    assertThat(type.fit(new Value.Text("🍵🍵"))).isEqualTo(new Value.Text("🍵🍵"));
    assertMisfits(type, new Value.Text("abc"), new Value.Int(1), new Value.Text("\uD83C"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2030-01-02T03:04:05.678Z",
        "2030-01-02 03:04:05.6789",
        "2030-01-02T05:04:05.678+02:00",
        "2030-01-02T08:34:05.678+0530"
      })
  void aMomentHasOneForm(String spelling) {
    assertThat(new ColumnType.Timestamp(3).fit(new Value.Text(spelling)))
        .isEqualTo(new Value.Time(Instant.parse("2030-01-02T03:04:05.678Z")));
  }

  @Test
  void datesAreNotGuessedAt() {
    assertMisfits(
        new ColumnType.Date(),
        new Value.Text("01/02/2030"),
        new Value.Text("2030-02-30"),
        new Value.Text("2030-01-02T10:00:00Z"));
    assertMisfits(
        new ColumnType.Timestamp(0), new Value.Time(Instant.MAX), new Value.Int(1_700_000_000));
    assertThat(new ColumnType.Date().fit(new Value.Text("2031-05-00")))
        .isEqualTo(new Value.Text("2031-05-00"));
  }
}
