package io.twinbase.kernel.mapping;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.TargetRecord;
import io.twinbase.records.RecordEndpoint;
import io.twinbase.spi.StoreCapabilities;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.Optional;
import java.util.function.Supplier;

/** One side of one running mapping. */
public record MappingSide(RunningMapping running, Side side) {
  public int id() {
    return running.state().sideId(side);
  }

  public MappingSide opposite() {
    return running.side(side.other());
  }

  public RecordEndpoint endpoint() {
    return running.plan().endpoints().get(side);
  }

  public Place place() {
    return running.mapping().places().get(side);
  }

  public String store() {
    return place().store();
  }

  /**
   * Runs a read on this side's store. If a table is locked, as by a long ALTER, the result is empty
   * and the mapping backs off, so that other mappings can continue.
   */
  public <T> Optional<T> tryRead(Supplier<T> reading, Scheduler scheduler) {
    try {
      return Optional.of(OpenStores.callOn(store(), reading));
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.BUSY) {
        throw OpenStores.refused(store(), refusal).in(store());
      }
      running.backOff(scheduler.now());
      return Optional.empty();
    }
  }

  /** Names a record as one that is written to this side. */
  public TargetRecord target(Key key) {
    return new TargetRecord(id(), key);
  }

  public StoreCapabilities policy() {
    return endpoint().store().policy();
  }

  public boolean holdsRows() {
    return endpoint().store() instanceof TableStore;
  }

  /** Whether this side's edits replicate to the other side, so that its changes are captured. */
  public boolean sends() {
    return running.mapping().sends(side);
  }
}
