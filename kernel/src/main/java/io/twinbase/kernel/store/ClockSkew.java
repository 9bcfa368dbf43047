package io.twinbase.kernel.store;

import io.twinbase.spi.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;

/** Compares a store's clock with Twinbase's clock. */
public final class ClockSkew {
  /** The offset above which Twinbase warns. */
  public static final Duration WARNING_THRESHOLD = Duration.ofSeconds(2);

  private ClockSkew() {}

  public static Duration ahead(Store store, Supplier<Instant> ours) {
    Instant asked = ours.get();
    Instant theirs = store.now();
    Duration trip = Duration.between(asked, ours.get());
    Duration ahead = Duration.between(asked.plus(trip.dividedBy(2)), theirs);
    // An offset that the round trip can explain would only add noise.
    return ahead.abs().compareTo(trip.plusMillis(1)) > 0 ? ahead : Duration.ZERO;
  }

  public static String describe(Duration ahead) {
    return Math.round(ahead.abs().toMillis() / 1000.0)
        + " s "
        + (ahead.isNegative() ? "behind" : "ahead");
  }
}
