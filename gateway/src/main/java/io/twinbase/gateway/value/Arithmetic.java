package io.twinbase.gateway.value;

import io.twinbase.gateway.fault.SqlFault;
import io.twinbase.gateway.value.Scalar.Approximate;
import io.twinbase.gateway.value.Scalar.Exact;
import java.math.RoundingMode;
import java.util.function.BiFunction;
import java.util.function.DoubleBinaryOperator;

/** MySQL's, which is exact as long as its operands are. None is given NULL. */
public final class Arithmetic {
  private static final int DIVISION_DIGITS = 4;
  private static final int MOST_SCALE = 38;
  // The server keeps a decimal in words of so many digits.
  private static final int WORD = 9;

  private Arithmetic() {}

  private static Scalar either(
      Scalar a, Scalar b, BiFunction<Exact, Exact, Scalar> exactly, DoubleBinaryOperator roughly) {
    if (a instanceof Exact x && b instanceof Exact y) {
      return exactly.apply(x, y);
    }
    double result = roughly.applyAsDouble(Coercions.real(a), Coercions.real(b));
    if (!Double.isFinite(result)) {
      throw new SqlFault("22003", 1690, "DOUBLE value is out of range");
    }
    return new Approximate(result);
  }

  public static Scalar plus(Scalar a, Scalar b) {
    return either(
        a,
        b,
        (x, y) -> new Exact(x.value().add(y.value()), Math.max(x.scale(), y.scale())),
        Double::sum);
  }

  static Scalar minus(Scalar a, Scalar b) {
    return plus(a, times(Scalar.of(-1), b));
  }

  static Scalar times(Scalar a, Scalar b) {
    return either(
        a,
        b,
        (x, y) ->
            new Exact(x.value().multiply(y.value()), Math.min(MOST_SCALE, x.scale() + y.scale())),
        (x, y) -> x * y);
  }

  public static Scalar divide(Scalar a, Scalar b) {
    return !Coercions.truth(b) ? Scalar.NULL : either(a, b, Arithmetic::quotient, (x, y) -> x / y);
  }

  /** It shows four digits more than the dividend, and keeps whole words of them. */
  private static Scalar quotient(Exact a, Exact b) {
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

  static Scalar remainder(Scalar a, Scalar b) {
    return !Coercions.truth(b)
        ? Scalar.NULL
        : either(
            a,
            b,
            (x, y) -> new Exact(x.value().remainder(y.value()), Math.max(x.scale(), y.scale())),
            (x, y) -> x % y);
  }

  static Scalar abs(Scalar a) {
    return times(Scalar.of(Coercions.real(a) < 0 ? -1 : 1), a);
  }

  /** Half of a double goes to the even number. */
  static Scalar round(Scalar a, int digits, RoundingMode mode) {
    int places = Math.max(-MOST_SCALE, Math.min(MOST_SCALE, digits));
    if (a instanceof Exact exact) {
      return new Exact(exact.value().setScale(places, mode), Math.max(0, places));
    }
    double power = Math.pow(10, Math.abs(places));
    double shifted = places < 0 ? Coercions.real(a) / power : Coercions.real(a) * power;
    double whole =
        mode == RoundingMode.FLOOR
            ? Math.floor(shifted)
            : mode == RoundingMode.CEILING ? Math.ceil(shifted) : Math.rint(shifted);
    return new Approximate(
        Double.isInfinite(shifted)
            ? Coercions.real(a)
            : places < 0 ? whole * power : whole / power);
  }
}
