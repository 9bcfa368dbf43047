package io.twinbase.ledger;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.spi.ChangeFeed;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the feeds come to, once their changes have been traced to records. */
public sealed interface DirtyKeyEvent {
  /** A record has to be read. {@code row} is its row's key, if its id does not lead there. */
  record KeyDirtied(int sideId, DirtyKeys.DirtyKey dirtyKey, @Nullable Key row)
      implements DirtyKeyEvent {}

  /** The records that have a link have to be read. */
  record ReferencedRowChanged(
      int sideId, BackReferences.BackReference reference, DirtyKeys.DirtyKey dirtyKey)
      implements DirtyKeyEvent {}

  /** A record's row has another key now. */
  record Rekeyed(int sideId, Key key) implements DirtyKeyEvent {}

  /** A record's document has expired. */
  record Expired(int sideId, Key key) implements DirtyKeyEvent {}

  /** All records have to be read. */
  record Rescan(int sideId) implements DirtyKeyEvent {}

  /** The lane's feed was broken, so the rescan that came before this is a repair. */
  record Repairing(int sideId) implements DirtyKeyEvent {}

  /** A table or collection of a lane was dropped, truncated or replaced. */
  record Wiped(int sideId, String dataset) implements DirtyKeyEvent {}

  /** A store was restored from a backup. */
  record StoreRestored(int sideId) implements DirtyKeyEvent {}

  /** A table may have another structure, or be a backup. */
  record TableInvalidated(Place table) implements DirtyKeyEvent {}

  /**
   * All has been told that some stores had committed when a barrier was drawn; see {@link
   * PartitionBarriers}.
   *
   * @param stores each with what its feed leaves to be looked for
   */
  record BarrierPassed(long barrier, Map<String, Optional<ChangeFeed.ScanPolicy>> stores)
      implements DirtyKeyEvent {}
}
