package io.twinbase.core.mapping;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import java.util.function.Function;

/** One thing for each side. */
public record Sides<T>(T first, T second) {
  public static <T> Sides<T> from(Function<Side, T> make) {
    return new Sides<>(make.apply(FIRST), make.apply(SECOND));
  }

  /** {@code here} for the given side, and {@code there} for the other. */
  public static <T> Sides<T> of(Side side, T here, T there) {
    return side == FIRST ? new Sides<>(here, there) : new Sides<>(there, here);
  }

  public T get(Side side) {
    return side == FIRST ? first : second;
  }
}
