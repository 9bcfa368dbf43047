package io.twinbase.kernel.mapping;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.value.Key;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.Ledger;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The other partitions, on whose records this one's may depend. The defaults are for a session that
 * has none.
 */
public interface OtherPartitions {
  OtherPartitions NONE = new OtherPartitions() {};

  /**
   * Whether they have all read, and tried to write, what the stores had committed at a moment. It
   * does not wait.
   */
  default boolean haveCaughtUpTo(Instant moment) {
    return true;
  }

  /** Whether any may have written to a store since this was last asked. */
  default boolean haveWritten(String store) {
    return false;
  }

  /** Their records that hold some rows, each with its own among them. */
  default Map<Key, Set<BackReferences.BackReference>> holders(
      MappingSide mappingSide, Collection<BackReferences.BackReference> rows) {
    return Map.of();
  }

  /** The entries of some of their records. */
  default Map<Key, RecordState> states(RunningMapping running, Collection<Key> records) {
    return wholeLedger()
        .map(whole -> whole.records().getAll(running.id(), records))
        .orElse(Map.of());
  }

  /** A view of all partitions together. */
  default Optional<Ledger> wholeLedger() {
    return Optional.empty();
  }

  /**
   * Whether one has left a mapping's changes out of that, as the mapping is paused or held up
   * there.
   */
  default boolean areHeldUp(RunningMapping running) {
    return false;
  }

  /**
   * Lets them know how far this one has come with the lanes that are at work. The ledger must have
   * been committed.
   */
  default void report(List<MappingSide> working, MappingRegistry registry) {}
}
