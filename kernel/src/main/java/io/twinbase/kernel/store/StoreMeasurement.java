package io.twinbase.kernel.store;

import io.twinbase.spi.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** How far a store's clock is ahead of ours, and how much log it keeps for this sync alone. */
public record StoreMeasurement(String store, Duration clockAhead, OptionalLong retainedBytes) {
  public static StoreMeasurement of(String name, Store store, Supplier<Instant> clock) {
    return OpenStores.callOn(
        name,
        () -> new StoreMeasurement(name, ClockSkew.ahead(store, clock), store.retainedBytes()));
  }
}
