package io.twinbase.gateway.value;

import org.jspecify.annotations.Nullable;

/**
 * The one class of all values in a plan, where NULL is null. Calcite joins, groups and sorts by
 * {@link #equals} and {@link #compareTo}, so it does that by MySQL's rules. The code that it
 * generates needs this to be public.
 */
public final class CalciteValue implements Comparable<CalciteValue> {
  public final MySqlValue scalar;
  public final MySqlComparisonRules rules;

  /** The row that it was read in, if that was asked for. */
  public final @Nullable Origin origin;

  /** A row, as its table knows it. */
  public interface Origin {}

  private CalciteValue(MySqlValue scalar, MySqlComparisonRules rules, @Nullable Origin origin) {
    this.scalar = scalar;
    this.rules = rules;
    this.origin = origin;
  }

  public static @Nullable CalciteValue of(
      MySqlValue scalar, MySqlComparisonRules rules, @Nullable Origin origin) {
    return scalar == MySqlValue.NULL ? null : new CalciteValue(scalar, rules, origin);
  }

  public static MySqlValue scalarOf(@Nullable CalciteValue datum) {
    return datum == null ? MySqlValue.NULL : datum.scalar;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CalciteValue that && rules.same(scalar, that.scalar);
  }

  @Override
  public int hashCode() {
    return rules.hash(scalar);
  }

  /** An ENUM sorts by the order of its labels, though it compares as text. */
  @Override
  public int compareTo(CalciteValue other) {
    return scalar instanceof MySqlValue.Text a
            && other.scalar instanceof MySqlValue.Text b
            && a.rank() >= 0
            && b.rank() >= 0
        ? Integer.compare(a.rank(), b.rank())
        : rules.compare(scalar, other.scalar);
  }
}
