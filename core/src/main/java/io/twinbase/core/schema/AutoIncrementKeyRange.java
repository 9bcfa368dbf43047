package io.twinbase.core.schema;

import java.math.BigInteger;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The integers that a table will generate as keys: those from {@code low} to {@code high} that are
 * a whole number of steps from {@code next}.
 */
public record AutoIncrementKeyRange(long next, long step, long low, long high) {
  /** A counter that takes the least number above the highest key which fits its step and offset. */
  public static AutoIncrementKeyRange after(long lastKey, long step, long offset) {
    long first = Math.min(Math.max(lastKey, 0), Long.MAX_VALUE - step) + 1;
    long next = first + Math.floorMod(offset - first, step);
    return new AutoIncrementKeyRange(next, step, next, Long.MAX_VALUE);
  }

  public boolean generates(long key) {
    return key >= low && key <= high && Math.floorMod(key, step) == Math.floorMod(next, step);
  }

  /** Returns the next keys that this counter will generate. */
  public List<Long> upcoming(int count) {
    return LongStream.iterate(next, this::generates, key -> key + step)
        .limit(count)
        .boxed()
        .toList();
  }

  /**
   * Whether two counters can generate the same key, because their ranges overlap and their steps do
   * not keep them apart.
   */
  public boolean overlaps(AutoIncrementKeyRange other) {
    long common = BigInteger.valueOf(step).gcd(BigInteger.valueOf(other.step)).longValue();
    return low <= other.high
        && other.low <= high
        && Math.floorMod(next, common) == Math.floorMod(other.next, common);
  }
}
