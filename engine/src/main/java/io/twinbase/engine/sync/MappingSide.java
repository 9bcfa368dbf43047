package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.spi.AuthoritativeStore;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.Optional;
import java.util.function.Supplier;

/** One side of one route. */
record MappingSide(RunningMapping running, Side side) {
  int id() {
    return running.state().sideId(side);
  }

  MappingSide opposite() {
    return running.side(side.other());
  }

  Endpoint endpoint() {
    return running.plan().endpoints().get(side);
  }

  Place place() {
    return running.mapping().places().get(side);
  }

  String store() {
    return place().store();
  }

  /**
   * Reads from its store. While a table is locked, as by a long ALTER, the route rests and others
   * go on.
   */
  <T> Optional<T> ask(Supplier<T> reading, Scheduler scheduler) {
    try {
      return Optional.of(OpenStores.at(store(), reading));
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.BUSY) {
        throw OpenStores.refused(refusal).in(store());
      }
      running.backOff(scheduler.now());
      return Optional.empty();
    }
  }

  boolean isAuthority() {
    return endpoint().store() instanceof AuthoritativeStore;
  }

  boolean holdsRows() {
    return endpoint().store() instanceof TableStore;
  }

  /** Whether its edits are passed on, so that it has a feed. */
  boolean sends() {
    return running.mapping().sends(side);
  }
}
