package io.twinbase.core.value;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A value of any store, immutable and compared by content. */
public sealed interface Value {
  /** SQL's NULL and JSON's null. */
  enum Null implements Value {
    NULL
  }

  record Bool(boolean value) implements Value {}

  /**
   * A whole number. {@code wide} asks for 64 bits where a store has a choice; equality ignores it.
   */
  record Int(long value, boolean wide) implements Value {
    public Int(long value) {
      this(value, false);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Int that && value == that.value;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(value);
    }
  }

  /** An exact number. It keeps its scale, though 1.0 equals 1.00. */
  record Decimal(BigDecimal value) implements Value {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Decimal that && value.compareTo(that.value) == 0;
    }

    @Override
    public int hashCode() {
      return value.stripTrailingZeros().hashCode();
    }
  }

  /** A decimal that is NaN or infinite. */
  enum NonFinite implements Value {
    NAN(Double.NaN),
    INFINITY(Double.POSITIVE_INFINITY),
    NEGATIVE_INFINITY(Double.NEGATIVE_INFINITY);

    private final double real;

    NonFinite(double real) {
      this.real = real;
    }

    public double real() {
      return real;
    }

    /**
     * Returns the constant that a decimal, a double or a text stands for, or null if there is none.
     */
    public static @Nullable NonFinite of(Value value) {
      for (NonFinite each : values()) {
        if (value == each
            || (value instanceof Real given && Double.compare(given.value(), each.real) == 0)
            || (value instanceof Text text && text.value().equals(Double.toString(each.real)))) {
          return each;
        }
      }
      return null;
    }
  }

  /** Binary floating point. NaN equals itself. */
  record Real(double value) implements Value {}

  record Text(String value) implements Value {}

  /** Binary data. The array is shared, so nobody may change it. */
  @SuppressWarnings("ArrayRecordComponent")
  record Bytes(byte[] value) implements Value {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Bytes that && Arrays.equals(value, that.value);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(value);
    }

    @Override
    public String toString() {
      return "0x" + HexFormat.of().formatHex(value);
    }
  }

  record Day(LocalDate value) implements Value {}

  /** A moment. A timestamp without a zone is read as UTC. */
  record Time(Instant value) implements Value {}

  record Array(List<Value> elements) implements Value {}

  /** Named values. Their order is kept, and equality ignores it. */
  record Struct(Map<String, Value> fields) implements Value {
    public static final Struct EMPTY = new Struct(Map.of());

    public @Nullable Value find(String name) {
      return fields.get(name);
    }
  }

  /** A type that only one kind of store has, such as an ObjectId, in that store's own notation. */
  record Foreign(String notation) implements Value {}

  /**
   * A document's value, kept unconverted because no value of its column corresponds to it, or
   * because it refers to a row by the different id of that row's document. In a row, it is a value
   * in exactly the form that the store holds.
   */
  record Verbatim(Value held) implements Value {}

  /**
   * Unparseable data that a store without types holds in place of a column's value. No column or
   * field can accept it.
   *
   * @param source where the data is, in the store's own terms
   * @param reason completes a sentence about it, as "is not a date" does
   * @param blank whether the data counts as NULL; if not, its record is parked
   */
  record Invalid(String raw, String source, String reason, boolean blank) implements Value {
    public ValueMismatchException misfit() {
      return new ValueMismatchException(
          (raw.isEmpty() ? "the value" : Values.brief(new Text(raw)))
              + " at "
              + source
              + " "
              + reason);
    }
  }

  /**
   * A placeholder for a key that has yet to be generated. Keys are generated in the order of {@code
   * place}, which equality ignores.
   */
  record Pending(String token, int place) implements Value {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Pending that && token.equals(that.token);
    }

    @Override
    public int hashCode() {
      return token.hashCode();
    }
  }
}
