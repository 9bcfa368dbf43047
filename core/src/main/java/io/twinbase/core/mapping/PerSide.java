package io.twinbase.core.mapping;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import java.util.function.Function;

/** A pair of values, one for each side of a mapping. */
public record PerSide<T>(T first, T second) {
  public static <T> PerSide<T> from(Function<Side, T> make) {
    return new PerSide<>(make.apply(FIRST), make.apply(SECOND));
  }

  /** {@code here} for the given side, and {@code there} for the other. */
  public static <T> PerSide<T> of(Side side, T here, T there) {
    return side == FIRST ? new PerSide<>(here, there) : new PerSide<>(there, here);
  }

  public T get(Side side) {
    return side == FIRST ? first : second;
  }
}
