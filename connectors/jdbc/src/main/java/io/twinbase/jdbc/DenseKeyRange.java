package io.twinbase.jdbc;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * A set of integer keys that lie so close together that {@code BETWEEN} finds their rows faster
 * than an {@code IN} list.
 */
record DenseKeyRange(long min, long max, BitSet wanted) {
  private static final int MIN_KEYS = 16;

  static Optional<DenseKeyRange> of(Table table, List<String> by, Collection<Key> values) {
    if (values.size() < MIN_KEYS
        || by.size() > 1
        || !(table.column(by.get(0)).type() instanceof ColumnType.Whole whole)) {
      return Optional.empty();
    }
    long min = Long.MAX_VALUE;
    long max = Long.MIN_VALUE;
    for (Key value : values) {
      if (!(value.parts().get(0) instanceof Value.Int number)) {
        return Optional.empty();
      }
      min = Math.min(min, number.value());
      max = Math.max(max, number.value());
    }
    if (Long.compareUnsigned(max - min, 2L * values.size()) > 0
        || !whole.holds(new Value.Int(min))
        || !whole.holds(new Value.Int(max))) {
      return Optional.empty();
    }
    BitSet wanted = new BitSet();
    for (Key value : values) {
      wanted.set((int) (((Value.Int) value.parts().get(0)).value() - min));
    }
    return Optional.of(new DenseKeyRange(min, max, wanted));
  }

  boolean contains(Value value) {
    return value instanceof Value.Int number
        && number.value() >= min
        && number.value() <= max
        && wanted.get((int) (number.value() - min));
  }
}
