package io.twinbase.gateway.value;

import org.jspecify.annotations.Nullable;

/**
 * Wraps every value in a Calcite plan, where Java's null stands for NULL. Calcite joins, groups and
 * sorts with {@link #equals} and {@link #compareTo}, so this class makes those operations follow
 * MySQL's rules. It is public because the generated code uses it.
 */
public final class CalciteValueWrapper implements Comparable<CalciteValueWrapper> {
  public final GatewayExpressionOperand scalar;
  public final MySqlComparisonRules rules;

  /** The row from which the value was read, if the query asked to track it. */
  public final @Nullable Origin origin;

  /** A row in the representation of the source that read it. */
  public interface Origin {}

  private CalciteValueWrapper(
      GatewayExpressionOperand scalar, MySqlComparisonRules rules, @Nullable Origin origin) {
    this.scalar = scalar;
    this.rules = rules;
    this.origin = origin;
  }

  public static @Nullable CalciteValueWrapper of(
      GatewayExpressionOperand scalar, MySqlComparisonRules rules, @Nullable Origin origin) {
    return scalar == GatewayExpressionOperand.NULL
        ? null
        : new CalciteValueWrapper(scalar, rules, origin);
  }

  public static GatewayExpressionOperand scalarOf(@Nullable CalciteValueWrapper datum) {
    return datum == null ? GatewayExpressionOperand.NULL : datum.scalar;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CalciteValueWrapper that && rules.same(scalar, that.scalar);
  }

  @Override
  public int hashCode() {
    return rules.hash(scalar);
  }

  /** Compares two values for sorting. An ENUM sorts in label order, though it compares as text. */
  @Override
  public int compareTo(CalciteValueWrapper other) {
    return scalar instanceof GatewayExpressionOperand.Text a
            && other.scalar instanceof GatewayExpressionOperand.Text b
            && a.rank() >= 0
            && b.rank() >= 0
        ? Integer.compare(a.rank(), b.rank())
        : rules.compare(scalar, other.scalar);
  }
}
