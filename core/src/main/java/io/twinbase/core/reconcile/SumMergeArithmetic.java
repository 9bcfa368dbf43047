package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Arithmetic on fields that merge by {@code sum}. */
final class SumMergeArithmetic {
  private SumMergeArithmetic() {}

  /**
   * Returns {@code base + (to - from)}, or null unless all three are numbers. The result may not
   * fit the column.
   */
  static @Nullable Value add(Mapping mapping, FieldPath field, Value base, Value from, Value to) {
    ColumnType type = mapping.binding(field).orElseThrow().column().type();
    BigDecimal start = amount(base);
    BigDecimal minus = amount(from);
    BigDecimal plus = amount(to);
    if (start == null || minus == null || plus == null) {
      return null;
    }
    return type.fitOrKeep(new Value.Decimal(start.add(plus).subtract(minus)));
  }

  private static @Nullable BigDecimal amount(Value value) {
    BigDecimal number = Values.number(value);
    // Adding 1e999999999 to anything would take all memory.
    return number == null || Math.abs((long) number.scale()) > 1000 ? null : number;
  }
}
