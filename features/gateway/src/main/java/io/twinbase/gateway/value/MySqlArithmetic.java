package io.twinbase.gateway.value;

import io.twinbase.gateway.fault.GatewayStatementException;
import io.twinbase.gateway.value.GatewayExpressionOperand.Approximate;
import io.twinbase.gateway.value.GatewayExpressionOperand.Exact;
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

  private static GatewayExpressionOperand either(
      GatewayExpressionOperand a,
      GatewayExpressionOperand b,
      BiFunction<Exact, Exact, GatewayExpressionOperand> exactly,
      DoubleBinaryOperator roughly) {
    if (a instanceof Exact x && b instanceof Exact y) {
      return exactly.apply(x, y);
    }
    double result = roughly.applyAsDouble(MySqlTypeCoercions.real(a), MySqlTypeCoercions.real(b));
    if (!Double.isFinite(result)) {
      throw new GatewayStatementException("22003", 1690, "DOUBLE value is out of range");
    }
    return new Approximate(result);
  }

  public static GatewayExpressionOperand plus(
      GatewayExpressionOperand a, GatewayExpressionOperand b) {
    return either(
        a,
        b,
        (x, y) -> new Exact(x.value().add(y.value()), Math.max(x.scale(), y.scale())),
        Double::sum);
  }

  static GatewayExpressionOperand minus(GatewayExpressionOperand a, GatewayExpressionOperand b) {
    return plus(a, times(GatewayExpressionOperand.of(-1), b));
  }

  static GatewayExpressionOperand times(GatewayExpressionOperand a, GatewayExpressionOperand b) {
    return either(
        a,
        b,
        (x, y) ->
            new Exact(x.value().multiply(y.value()), Math.min(MOST_SCALE, x.scale() + y.scale())),
        (x, y) -> x * y);
  }

  public static GatewayExpressionOperand divide(
      GatewayExpressionOperand a, GatewayExpressionOperand b) {
    return !MySqlTypeCoercions.truth(b)
        ? GatewayExpressionOperand.NULL
        : either(a, b, MySqlArithmetic::quotient, (x, y) -> x / y);
  }

  /**
   * Divides two decimals. The result shows four more decimal places than the dividend, and
   * internally keeps whole words of digits.
   */
  private static GatewayExpressionOperand quotient(Exact a, Exact b) {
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

  static GatewayExpressionOperand remainder(
      GatewayExpressionOperand a, GatewayExpressionOperand b) {
    return !MySqlTypeCoercions.truth(b)
        ? GatewayExpressionOperand.NULL
        : either(
            a,
            b,
            (x, y) -> new Exact(x.value().remainder(y.value()), Math.max(x.scale(), y.scale())),
            (x, y) -> x % y);
  }

  static GatewayExpressionOperand abs(GatewayExpressionOperand a) {
    return times(GatewayExpressionOperand.of(MySqlTypeCoercions.real(a) < 0 ? -1 : 1), a);
  }

  /**
   * Rounds to a number of decimal places. A double that lies halfway rounds to the even neighbor.
   */
  static GatewayExpressionOperand round(GatewayExpressionOperand a, int digits, RoundingMode mode) {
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
