package io.twinbase.kernel.capture;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import java.util.function.Consumer;

/**
 * Receives the dirty keys and scan requests that result from feed events. An implementation stores
 * them in the ledger, or sends them to the partitions.
 */
public interface DirtyKeySink {
  void markDirty(MappingSide mappingSide, DirtyKeys.DirtyKey dirtyKey);

  /**
   * Marks the records that have a back-reference dirty, and returns whether any such record is
   * known. Each record that is marked at once is also passed to {@code marked}.
   */
  boolean markReferencingRecordsDirty(
      MappingSide mappingSide,
      BackReferences.BackReference reference,
      DirtyKeys.DirtyKey dirtyKey,
      Consumer<Key> marked);

  /** Reports that a record's row has a new key. The record is marked dirty by a separate call. */
  void rekeyed(MappingSide mappingSide, Key record);

  /**
   * Reports that a record's document has expired. The record is marked dirty by a separate call.
   */
  void expired(MappingSide mappingSide, Key record);

  void scheduleScan(MappingSide mappingSide);

  /**
   * Reports that the side's reconciliation scan repairs a broken feed, so the side is not in sync
   * until the scan ends.
   */
  void repairing(MappingSide mappingSide);

  void wiped(MappingSide mappingSide, String dataset);

  /**
   * Reports that a table may have a new structure, or may have been restored from a backup. The
   * calling session has already checked that for itself.
   */
  default void invalidated(Place table) {}
}
