package io.twinbase.records.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;

/**
 * Generates values that no row is likely to have, for a unique column to hold while its real value
 * moves to another row. No such value is ever committed.
 */
public final class TemporaryUniqueValueGenerator {
  private int used;

  /** Empty for a type that has too few values. */
  public Optional<Value> next(ColumnType type) {
    String text = UUID.nameUUIDFromBytes(("twinbase " + ++used).getBytes(UTF_8)).toString();
    Value value = null;
    if (type instanceof ColumnType.Whole whole) {
      value = new Value.Decimal(whole.max().subtract(BigDecimal.valueOf(used)));
    } else if (type instanceof ColumnType.Exact exact) {
      value =
          new Value.Decimal(
              BigDecimal.TEN
                  .pow(Math.min(exact.precision(), 15))
                  .subtract(BigDecimal.valueOf(used))
                  .movePointLeft(exact.scale()));
    } else if (type instanceof ColumnType.Floating || type instanceof ColumnType.Untyped) {
      value = new Value.Real(used * 1e30);
    } else if (type instanceof ColumnType.Characters characters) {
      value = new Value.Text(text.substring(0, Math.min(text.length(), characters.length())));
    } else if (type instanceof ColumnType.Binary binary) {
      value =
          new Value.Bytes(
              Arrays.copyOf(text.getBytes(UTF_8), Math.min(text.length(), binary.length())));
    } else if (type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp) {
      value = new Value.Day(LocalDate.EPOCH.plusDays(used));
    }
    return Optional.ofNullable(value).map(type::fitOrKeep);
  }
}
