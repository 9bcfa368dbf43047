package io.twinbase.core.schema;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column. Each type converts a value to one canonical form, whichever store the value
 * came from.
 */
public sealed interface ColumnType {
  /** Stands for a length or precision that has no limit. */
  int UNLIMITED = Integer.MAX_VALUE;

  /**
   * Converts a value other than NULL to this type's form. Only fractions of a second and binary
   * floating point may get coarser.
   *
   * @throws ValueMismatchException if the value would have to be cut, rounded or guessed at
   */
  Value convert(Value value);

  /** Like {@link #convert}, and lets NULL pass. */
  default Value fit(Value value) {
    if (value instanceof Value.Invalid invalid) {
      throw invalid.misfit();
    }
    return value == NULL ? value : convert(value);
  }

  /** The value in this type's form if it fits, and unchanged if not. */
  default Value fitOrKeep(Value value) {
    try {
      return fit(value);
    } catch (ValueMismatchException e) {
      return value;
    }
  }

  /** Whether this type can make two values equal that are not {@linkplain Values#alike alike}. */
  default boolean losesPrecision() {
    return false;
  }

  /** Whether a value is MySQL's {@code 0000-00-00}, in a column of dates or timestamps. */
  default boolean isZeroDate(Value value) {
    return (this instanceof Date || this instanceof Timestamp) && TimestampParser.isZero(value);
  }

  default boolean holds(Value value) {
    try {
      fit(value);
      return true;
    } catch (ValueMismatchException e) {
      return false;
    }
  }

  private static ValueMismatchException not(Value value, String expected) {
    return new ValueMismatchException(Values.brief(value) + " is not " + expected);
  }

  private static ValueMismatchException tooLong(Value value, String limit) {
    return new ValueMismatchException(Values.brief(value) + " is longer than " + limit);
  }

  /** Integers within bounds. True and false count as 1 and 0. */
  record Whole(BigDecimal min, BigDecimal max) implements ColumnType {
    public static Whole signed(int bits) {
      BigDecimal half = BigDecimal.valueOf(2).pow(bits - 1);
      return new Whole(half.negate(), half.subtract(BigDecimal.ONE));
    }

    public static Whole unsigned(int bits) {
      return new Whole(BigDecimal.ZERO, BigDecimal.valueOf(2).pow(bits).subtract(BigDecimal.ONE));
    }

    /** Whether the range exceeds that of a signed 32-bit integer. */
    public boolean wide() {
      return Long.compareUnsigned(max.longValue(), Integer.MAX_VALUE) > 0;
    }

    @Override
    public Value convert(Value value) {
      // The greatest unsigned number of 64 bits reads as -1.
      if (value instanceof Value.Int given
          && given.value() >= min.longValue()
          && (given.value() <= max.longValue() || max.longValue() < 0)) {
        return given.wide() == wide() ? given : new Value.Int(given.value(), wide());
      }
      BigDecimal number =
          value instanceof Value.Bool bool
              ? BigDecimal.valueOf(bool.value() ? 1 : 0)
              : Values.number(value);
      if (number == null || (number.scale() > 0 && number.stripTrailingZeros().scale() > 0)) {
        throw not(value, "a whole number");
      }
      if (number.compareTo(min) < 0 || number.compareTo(max) > 0) {
        throw not(value, "between " + min + " and " + max);
      }

      Value whole = Values.whole(number.toBigInteger());
      return whole instanceof Value.Int fits ? new Value.Int(fits.value(), wide()) : whole;
    }
  }

  /**
   * Exact numbers. With an unlimited precision, the scale is only the minimum number of fractional
   * digits.
   */
  record Exact(int precision, int scale) implements ColumnType {
    private static final int MOST_DIGITS = 1000;

    @Override
    public Value convert(Value value) {
      BigDecimal number = Values.number(value);
      if (number == null) {
        return nonFinite(value);
      }
      BigDecimal bare = number.stripTrailingZeros();
      int wholeDigits = precision == UNLIMITED ? MOST_DIGITS : precision - scale;
      int fractionDigits = precision == UNLIMITED ? MOST_DIGITS : scale;
      if (bare.signum() != 0
          && (bare.scale() > fractionDigits
              || (long) bare.precision() - bare.scale() > wholeDigits)) {
        throw new ValueMismatchException(
            Values.brief(value)
                + " does not fit its column, which allows "
                + wholeDigits
                + " digits before the decimal point and "
                + fractionDigits
                + " after it");
      }
      int given =
          precision == UNLIMITED && value instanceof Value.Decimal
              ? Math.min(number.scale(), MOST_DIGITS)
              : bare.scale();
      return new Value.Decimal(
          bare.setScale(Math.max(0, Math.max(scale, given)), RoundingMode.UNNECESSARY));
    }
  }

  /** Binary floating point of 32 or 64 bits. */
  record Floating(boolean single) implements ColumnType {
    @Override
    public Value convert(Value value) {
      BigDecimal number = Values.number(value);
      if (number == null) {
        return new Value.Real(nonFinite(value).real());
      }
      double given = value instanceof Value.Real real ? real.value() : number.doubleValue();
      Value.Real held = single ? Values.single(given) : new Value.Real(given);
      // A number may lose digits, but not all of them.
      if (Double.isInfinite(held.value()) || (held.value() == 0 && number.signum() != 0)) {
        throw not(value, "within the column's range");
      }
      return held;
    }
  }

  /** Accepts NaN and the infinities. The connector decides whether its store can hold them. */
  private static Value.NonFinite nonFinite(Value value) {
    Value.NonFinite special = Value.NonFinite.of(value);
    if (special == null) {
      throw not(value, "a number");
    }
    return special;
  }

  /** True and false, also given as 1 and 0. */
  record Truth() implements ColumnType {
    @Override
    public Value convert(Value value) {
      if (value instanceof Value.Int whole && (whole.value() == 0 || whole.value() == 1)) {
        return new Value.Bool(whole.value() == 1);
      }
      if (value instanceof Value.Bool) {
        return value;
      }
      throw not(value, "true or false");
    }
  }

  /** Text of up to {@code length} characters. Some stores hold the empty text as NULL. */
  record Characters(int length, boolean emptyIsNull) implements ColumnType {
    public Characters(int length) {
      this(length, false);
    }

    @Override
    public boolean losesPrecision() {
      return emptyIsNull;
    }

    /** Ledgers store this text in their mapping layouts, so it must not change. */
    @Override
    public String toString() {
      return "Characters[length=" + length + "]";
    }

    @Override
    public Value convert(Value value) {
      if (!(value instanceof Value.Text text)) {
        throw not(value, "text");
      }
      String string = text.value();
      if (string.length() > length && string.codePointCount(0, string.length()) > length) {
        throw tooLong(value, length + " characters");
      }
      // Drivers would store half of a surrogate pair as a question mark.
      if (!Values.isUnicode(string)) {
        throw not(value, "valid Unicode");
      }
      return emptyIsNull && string.isEmpty() ? NULL : value;
    }
  }

  /** Up to {@code length} bytes. Some stores hold an empty value as NULL. */
  record Binary(int length, boolean emptyIsNull) implements ColumnType {
    public Binary(int length) {
      this(length, false);
    }

    @Override
    public boolean losesPrecision() {
      return emptyIsNull;
    }

    /** Ledgers store this text in their mapping layouts, so it must not change. */
    @Override
    public String toString() {
      return "Binary[length=" + length + "]";
    }

    @Override
    public Value convert(Value value) {
      if (!(value instanceof Value.Bytes bytes)) {
        throw not(value, "binary data");
      }
      if (bytes.value().length > length) {
        throw tooLong(value, length + " bytes");
      }
      return emptyIsNull && bytes.value().length == 0 ? NULL : value;
    }
  }

  /** A calendar day, also given as its midnight in UTC. */
  record Date() implements ColumnType {
    @Override
    public Value convert(Value value) {
      if (TimestampParser.isOffCalendar(value)) {
        return value;
      }
      Instant moment = TimestampParser.of(value);
      if (moment == null || !moment.truncatedTo(ChronoUnit.DAYS).equals(moment)) {
        throw not(value, "a date such as 2030-01-31");
      }
      return new Value.Day(LocalDate.ofInstant(moment, ZoneOffset.UTC));
    }
  }

  /**
   * A moment, with {@code digits} digits of a second's fraction.
   *
   * @param ticks the number of distinct fractions in a second, if that is fewer than the digits can
   *     show, and otherwise 0
   * @param zone the time zone of the column's {@linkplain LocalTimeConverter local times}, and of
   *     text that has no offset
   */
  record Timestamp(int digits, int ticks, ZoneId zone) implements ColumnType {
    public Timestamp(int digits, int ticks) {
      this(digits, ticks, ZoneOffset.UTC);
    }

    public Timestamp(int digits) {
      this(digits, 0);
    }

    @Override
    public boolean losesPrecision() {
      return ticks > 0 || !zone.equals(ZoneOffset.UTC);
    }

    /** Ledgers store this text in their mapping layouts, so it must not change. */
    @Override
    public String toString() {
      return "Timestamp[digits=" + digits + "]";
    }

    @Override
    public Value convert(Value value) {
      if (TimestampParser.isOffCalendar(value)) {
        return value;
      }
      OffsetDateTime moment = TimestampParser.of(value, zone);
      if (moment == null) {
        throw not(value, "a time such as 2030-01-31T12:00:00Z");
      }
      long step = (long) Math.pow(10, 9 - digits);
      long steps = moment.get(ChronoField.NANO_OF_SECOND) / step;
      if (ticks > 0) {
        // Rounds down to the last tick whose displayed value is not later than the given time.
        double stepsInTick = Math.pow(10, digits) / ticks;
        steps = Math.round(Math.floor((steps + 0.5) / stepsInTick) * stepsInTick);
      }
      return LocalTimeConverter.canonical(
          moment.with(ChronoField.NANO_OF_SECOND, steps * step), zone, value instanceof Value.Text);
    }
  }

  /** Any JSON value. A fraction is a double where that is exact, and a decimal otherwise. */
  record JsonTree() implements ColumnType {
    @Override
    public Value convert(Value value) {
      return Values.mapLeaves(value, JsonTree::leaf);
    }

    private static Value leaf(Value value) {
      if (value == NULL || value instanceof Value.Text || value instanceof Value.Bool) {
        return value;
      }
      if (Values.number(value) == null) {
        throw not(value, "a JSON value");
      }
      Value number = doubleIfExact(value);
      // Adding zero drops the sign of zero, which JSON stores do not keep.
      return number instanceof Value.Real real
          ? new Value.Real(real.value() + 0.0)
          : number instanceof Value.Decimal ? Whole.signed(64).fitOrKeep(number) : number;
    }
  }

  /**
   * An array of one or more dimensions. An array whose indexes do not start at 1 is held as text in
   * its store's notation.
   */
  record ArrayOf(ColumnType element) implements ColumnType {
    private static final Pattern NOTATION = Pattern.compile("\\[-?\\d+:|\\{\\{");

    @Override
    public Value convert(Value value) {
      if (value instanceof Value.Text text && NOTATION.matcher(text.value()).lookingAt()) {
        return value;
      }
      if (!(value instanceof Value.Array array)) {
        throw new ValueMismatchException(Values.kindOf(value) + " is not an array");
      }
      if (element instanceof JsonTree) {
        return element.fit(array);
      }
      if (!array.elements().isEmpty() && dimensions(array) == null) {
        throw not(value, "an array whose rows are all of one length");
      }
      return mapElements(array, element::fit);
    }

    /** Passes each element through a function, at any depth. */
    public static Value mapElements(Value value, UnaryOperator<Value> each) {
      return value instanceof Value.Array array
          ? new Value.Array(
              array.elements().stream().map(inner -> mapElements(inner, each)).toList())
          : each.apply(value);
    }

    private static @Nullable List<Integer> dimensions(Value value) {
      if (!(value instanceof Value.Array array)) {
        return List.of();
      }
      List<List<Integer>> inner =
          array.elements().stream().map(ArrayOf::dimensions).distinct().toList();
      return inner.size() != 1 || inner.get(0) == null
          ? null
          : Stream.concat(Stream.of(array.elements().size()), inner.get(0).stream()).toList();
    }
  }

  /** A shape in two dimensions, as GeoJSON. */
  record Geometry() implements ColumnType {
    @Override
    public Value convert(Value value) {
      return GeoJson.normalise(value);
    }
  }

  /** A column that takes integers, doubles, text and bytes alike. */
  record Untyped() implements ColumnType {
    @Override
    public Value convert(Value value) {
      Value plain = doubleIfExact(value);
      if (plain instanceof Value.Int
          || plain instanceof Value.Real
          || plain instanceof Value.Text
          || plain instanceof Value.Bytes) {
        return plain;
      }
      throw not(value, "a number, text or binary data");
    }
  }

  private static Value doubleIfExact(Value value) {
    if (value instanceof Value.Decimal decimal) {
      Value real = new Value.Real(decimal.value().doubleValue());
      BigDecimal back = Values.number(real);
      return back != null && back.compareTo(decimal.value()) == 0 ? real : value;
    }
    return value;
  }
}
