package io.twinbase.kernel.capture;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;

/** Takes what the feeds come to: into the ledger, or to the partitions. */
public interface DirtyKeySink {
  void markDirty(MappingSide mappingSide, DirtyKeys.DirtyKey dirtyKey);

  /** Marks the records that have a link, and says whether any is known to. */
  boolean markLinked(
      MappingSide mappingSide, BackReferences.BackReference reference, DirtyKeys.DirtyKey dirtyKey);

  /** A record's row has another key now. It is marked too. */
  void rekeyed(MappingSide mappingSide, Key record);

  /** A record's document has expired. It is marked too. */
  void expired(MappingSide mappingSide, Key record);

  void rescan(MappingSide mappingSide);

  /** The lane's rescan makes up for a broken feed, so the lane is not in sync until that ends. */
  void repairing(MappingSide mappingSide);

  void wiped(MappingSide mappingSide, String dataset);

  /**
   * A table may have another structure, or be a backup. The session has seen to that for itself.
   */
  default void doubted(Place table) {}
}
