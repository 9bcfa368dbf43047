package io.twinbase.gateway.query;

import io.twinbase.gateway.value.CalciteValueWrapper;
import io.twinbase.gateway.value.GatewayExpressionOperand;
import io.twinbase.gateway.value.MySqlArithmetic;
import io.twinbase.gateway.value.MySqlComparisonRules;
import io.twinbase.gateway.value.MySqlTypeCoercions;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Accumulates one aggregate function over one group. A plain COUNT is left to Calcite. Calcite
 * finds the static methods by name, and skips NULL inputs.
 */
public final class AggregateAccumulator {
  static final String DISTINCT = " DISTINCT";

  private final Set<CalciteValueWrapper> seen = new HashSet<>();
  private String kind = "";
  private long count;
  private GatewayExpressionOperand sofar = GatewayExpressionOperand.NULL;
  private @Nullable MySqlComparisonRules rules;

  private AggregateAccumulator() {}

  public static AggregateAccumulator init() {
    return new AggregateAccumulator();
  }

  /**
   * Adds a value. {@code kind} is the function's name, followed by {@link #DISTINCT} for a DISTINCT
   * aggregate.
   */
  public static AggregateAccumulator add(
      AggregateAccumulator accumulator, CalciteValueWrapper value, CalciteValueWrapper kind) {
    accumulator.kind = MySqlTypeCoercions.text(kind.scalar);
    accumulator.rules = value.rules;
    if (!accumulator.kind.endsWith(DISTINCT) || accumulator.seen.add(value)) {
      accumulator.take(value.scalar, value.rules);
    }
    return accumulator;
  }

  private void take(GatewayExpressionOperand value, MySqlComparisonRules by) {
    if (kind.startsWith("SUM") || kind.startsWith("AVG")) {
      sofar = MySqlArithmetic.plus(count == 0 ? GatewayExpressionOperand.of(0) : sofar, value);
    } else if (count == 0
        || (kind.startsWith("MIN") && by.compare(value, sofar) < 0)
        || (kind.startsWith("MAX") && by.compare(value, sofar) > 0)) {
      sofar = value;
    }
    count++;
  }

  public static @Nullable CalciteValueWrapper result(AggregateAccumulator accumulator) {
    GatewayExpressionOperand result =
        accumulator.kind.startsWith("COUNT")
            ? GatewayExpressionOperand.of(accumulator.count)
            : accumulator.kind.startsWith("AVG")
                ? MySqlArithmetic.divide(
                    accumulator.sofar, GatewayExpressionOperand.of(accumulator.count))
                : accumulator.sofar instanceof GatewayExpressionOperand.Text text
                    ? new GatewayExpressionOperand.Text(text.value(), text.collation())
                    : accumulator.sofar;
    return accumulator.rules == null
        ? null
        : CalciteValueWrapper.of(result, accumulator.rules, null);
  }
}
