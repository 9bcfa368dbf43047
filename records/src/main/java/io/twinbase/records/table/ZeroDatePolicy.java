package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.schema.Column;
import io.twinbase.core.value.Value;
import java.util.function.BooleanSupplier;

/**
 * Whether a mapping takes a store's {@code 0000-00-00} for null.
 *
 * @param permitted whether the store lets applications write a zero date
 */
public record ZeroDatePolicy(boolean meansNull, BooleanSupplier permitted) {
  public static final ZeroDatePolicy NONE = new ZeroDatePolicy(false, () -> false);
  private static final Value ZERO_DATE = new Value.Text("0000-00-00");

  Value read(Column column, Value stored) {
    return meansNull && column.type().isZeroDate(stored) ? NULL : stored;
  }

  /** A zero date stands in for a forbidden NULL only where it is read back as null. */
  Value write(Column column, Value value) {
    return meansNull
            && value == NULL
            && !column.nullable()
            && column.type().isZeroDate(ZERO_DATE)
            && permitted.getAsBoolean()
        ? ZERO_DATE
        : value;
  }
}
