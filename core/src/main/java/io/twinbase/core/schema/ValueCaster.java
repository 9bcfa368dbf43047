package io.twinbase.core.schema;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Pattern;

/** Casts values between types. A cast is made only where a mapping asks for one. */
public final class ValueCaster {
  private static final Pattern NUMBER =
      Pattern.compile("[+-]?\\d{1,1000}(\\.\\d{1,1000})?([eE][+-]?\\d{1,3})?");
  // In milliseconds this is 1973, and in seconds the year 5138.
  private static final BigDecimal MOST_SECONDS = BigDecimal.TEN.pow(11);

  private ValueCaster() {}

  /**
   * Like {@link ColumnType#fit}, and also formats and parses text, and treats any non-zero number
   * as true.
   *
   * @throws ValueMismatchException if the type has no such value
   */
  public static Value to(ColumnType type, Value value) {
    if (value == NULL
        || value instanceof Value.Array
        || value instanceof Value.Struct
        || value instanceof Value.Foreign) {
      return type.fit(value);
    } else if (type instanceof ColumnType.Characters) {
      return type.fit(new Value.Text(Values.text(value)));
    }
    Value parsed = value instanceof Value.Text text ? parse(text, type) : value;
    BigDecimal number = Values.number(parsed);
    return type.fit(
        type instanceof ColumnType.Truth && number != null
            ? new Value.Bool(number.signum() != 0)
            : parsed);
  }

  private static Value parse(Value.Text text, ColumnType type) {
    boolean counts = type instanceof ColumnType.Whole || type instanceof ColumnType.Truth;
    if (counts && text.value().matches("(?i)true|false")) {
      return new Value.Bool(Boolean.parseBoolean(text.value()));
    } else if (type instanceof ColumnType.Binary) {
      try {
        return new Value.Bytes(Base64.getDecoder().decode(text.value()));
      } catch (IllegalArgumentException notBase64) {
        return text;
      }
    }
    return (counts || type instanceof ColumnType.Exact || type instanceof ColumnType.Floating)
            && NUMBER.matcher(text.value()).matches()
        ? new Value.Decimal(new BigDecimal(text.value()))
        : text;
  }

  /** The moment that a time stands for, or a count of seconds or milliseconds since 1970. */
  public static Optional<Instant> moment(Value value) {
    BigDecimal count = Values.number(value);
    if (count == null) {
      return Optional.ofNullable(TimestampParser.of(value));
    }
    return count.abs().compareTo(MOST_SECONDS.movePointRight(3)) > 0
        ? Optional.empty()
        : Optional.of(
            Instant.ofEpochMilli(
                (long) (count.doubleValue() * (count.compareTo(MOST_SECONDS) < 0 ? 1000 : 1))));
  }
}
