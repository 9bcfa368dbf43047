package io.twinbase.core.schema;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;
import java.time.ZoneOffset;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Finds the narrowest type that holds every value that it has been given, in any SQL store. */
public final class ColumnTypeInferrer {
  private static final long EXACT_IN_A_DOUBLE = 1L << 53;
  // This is the widest decimal type that MySQL has.
  private static final ColumnType DECIMAL = new ColumnType.Exact(65, 30);

  private enum Kind {
    TRUTH,
    WHOLE,
    LARGE_WHOLE,
    REAL,
    DECIMAL,
    TEXT,
    BYTES,
    TIME,
    OTHER
  }

  private final Set<Kind> kinds = EnumSet.noneOf(Kind.class);
  private int longestText;

  public void add(Value value) {
    if (value != NULL) {
      kinds.add(kindOf(value));
    }
    if (value instanceof Value.Text text) {
      longestText = Math.max(longestText, text.value().length());
    }
  }

  private static Kind kindOf(Value value) {
    if (value instanceof Value.Int whole) {
      return whole.value() > EXACT_IN_A_DOUBLE || whole.value() < -EXACT_IN_A_DOUBLE
          ? Kind.LARGE_WHOLE
          : Kind.WHOLE;
    } else if (value instanceof Value.Real real && Double.isFinite(real.value())) {
      return Kind.REAL;
    } else if (value instanceof Value.Decimal && DECIMAL.holds(value)) {
      return Kind.DECIMAL;
    } else if (value instanceof Value.Time time) {
      int year = time.value().atOffset(ZoneOffset.UTC).getYear();
      return year >= 1 && year <= 9999 ? Kind.TIME : Kind.OTHER;
    } else if (value instanceof Value.Text) {
      return Kind.TEXT;
    }
    return value instanceof Value.Bool
        ? Kind.TRUTH
        : value instanceof Value.Bytes ? Kind.BYTES : Kind.OTHER;
  }

  public boolean isEmpty() {
    return kinds.isEmpty();
  }

  public int longestText() {
    return longestText;
  }

  /**
   * Returns the inferred type. It is JSON if the values are of incompatible kinds, or if there were
   * none.
   */
  public ColumnType type() {
    if (kinds.isEmpty()) {
      return new ColumnType.JsonTree();
    } else if (allOf(Kind.WHOLE, Kind.LARGE_WHOLE)) {
      return ColumnType.Whole.signed(64);
    } else if (allOf(Kind.WHOLE, Kind.REAL)) {
      return new ColumnType.Floating(false);
    } else if (allOf(Kind.WHOLE, Kind.LARGE_WHOLE, Kind.DECIMAL)) {
      return new ColumnType.Exact(ColumnType.UNLIMITED, 0);
    } else if (allOf(Kind.TEXT)) {
      return new ColumnType.Characters(ColumnType.UNLIMITED);
    } else if (allOf(Kind.TIME)) {
      return new ColumnType.Timestamp(6);
    } else if (allOf(Kind.BYTES)) {
      return new ColumnType.Binary(ColumnType.UNLIMITED);
    }
    return allOf(Kind.TRUTH) ? new ColumnType.Truth() : new ColumnType.JsonTree();
  }

  private boolean allOf(Kind... some) {
    return List.of(some).containsAll(kinds);
  }
}
