package io.twinbase.gateway.value;

import io.twinbase.gateway.fault.SqlStatementException;
import io.twinbase.gateway.value.MySqlValue.Approximate;
import io.twinbase.gateway.value.MySqlValue.Exact;
import java.math.RoundingMode;
import java.util.function.BiFunction;
import java.util.function.DoubleBinaryOperator;

/**
 * Implements MySQL's arithmetic, which is exact if the operands are exact. No operand may be NULL.
 */
public final class MySqlArithmetic {
  private static final int DIVISION_DIGITS = 4;
  private static final int MOST_SCALE = 38;
  // The server stores a decimal in words of this many digits.
  private static final int WORD = 9;

  private MySqlArithmetic() {}

  private static MySqlValue either(
      MySqlValue a,
      MySqlValue b,
      BiFunction<Exact, Exact, MySqlValue> exactly,
      DoubleBinaryOperator roughly) {
    if (a instanceof Exact x && b instanceof Exact y) {
      return exactly.apply(x, y);
    }
    double result = roughly.applyAsDouble(MySqlTypeCoercions.real(a), MySqlTypeCoercions.real(b));
    if (!Double.isFinite(result)) {
      throw new SqlStatementException("22003", 1690, "DOUBLE value is out of range");
    }
    return new Approximate(result);
  }

  public static MySqlValue plus(MySqlValue a, MySqlValue b) {
    return either(
        a,
        b,
        (x, y) -> new Exact(x.value().add(y.value()), Math.max(x.scale(), y.scale())),
        Double::sum);
  }

  static MySqlValue minus(MySqlValue a, MySqlValue b) {
    return plus(a, times(MySqlValue.of(-1), b));
  }

  static MySqlValue times(MySqlValue a, MySqlValue b) {
    return either(
        a,
        b,
        (x, y) ->
            new Exact(x.value().multiply(y.value()), Math.min(MOST_SCALE, x.scale() + y.scale())),
        (x, y) -> x * y);
  }

  public static MySqlValue divide(MySqlValue a, MySqlValue b) {
    return !MySqlTypeCoercions.truth(b)
        ? MySqlValue.NULL
        : either(a, b, MySqlArithmetic::quotient, (x, y) -> x / y);
  }

  /**
   * Divides two decimals. The result shows four more decimal places than the dividend, and
   * internally keeps whole words of digits.
   */
  private static MySqlValue quotient(Exact a, Exact b) {
    int first = Math.max(0, a.value().scale());
    int second = Math.max(0, b.value().scale());
    int kept = words(Math.max(words(first) + words(second), first + second + DIVISION_DIGITS));
    return new Exact(
        a.value().divide(b.value(), kept, RoundingMode.DOWN),
        Math.min(MOST_SCALE, a.scale() + DIVISION_DIGITS));
  }

  private static int words(int digits) {
    return (digits + WORD - 1) / WORD * WORD;
  }

  static MySqlValue remainder(MySqlValue a, MySqlValue b) {
    return !MySqlTypeCoercions.truth(b)
        ? MySqlValue.NULL
        : either(
            a,
            b,
            (x, y) -> new Exact(x.value().remainder(y.value()), Math.max(x.scale(), y.scale())),
            (x, y) -> x % y);
  }

  static MySqlValue abs(MySqlValue a) {
    return times(MySqlValue.of(MySqlTypeCoercions.real(a) < 0 ? -1 : 1), a);
  }

  /**
   * Rounds to a number of decimal places. A double that lies halfway rounds to the even neighbor.
   */
  static MySqlValue round(MySqlValue a, int digits, RoundingMode mode) {
    int places = Math.max(-MOST_SCALE, Math.min(MOST_SCALE, digits));
    if (a instanceof Exact exact) {
      return new Exact(exact.value().setScale(places, mode), Math.max(0, places));
    }
    double power = Math.pow(10, Math.abs(places));
    double shifted =
        places < 0 ? MySqlTypeCoercions.real(a) / power : MySqlTypeCoercions.real(a) * power;
    double whole =
        mode == RoundingMode.FLOOR
            ? Math.floor(shifted)
            : mode == RoundingMode.CEILING ? Math.ceil(shifted) : Math.rint(shifted);
    return new Approximate(
        Double.isInfinite(shifted)
            ? MySqlTypeCoercions.real(a)
            : places < 0 ? whole * power : whole / power);
  }
}
