package io.twinbase.ledger;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.value.Key;
import io.twinbase.spi.ChangeFeed;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An event from a change feed, after its change has been traced to the records that it affects. */
public sealed interface TracedFeedEvent {
  /**
   * A record has to be read. {@code row} is the key of its row, if that cannot be derived from its
   * id.
   */
  record KeyDirtied(int sideId, DirtyKeys.DirtyKey dirtyKey, @Nullable Key row)
      implements TracedFeedEvent {}

  /** The records that have this back-reference have to be read. */
  record ReferencedRowChanged(
      int sideId, BackReferences.BackReference reference, DirtyKeys.DirtyKey dirtyKey)
      implements TracedFeedEvent {}

  /** A record's row has another key now. */
  record Rekeyed(int sideId, Key key) implements TracedFeedEvent {}

  /** A record's document has expired. */
  record Expired(int sideId, Key key) implements TracedFeedEvent {}

  /** All records of a mapping side have to be read by a reconciliation scan. */
  record ScanRequested(int sideId) implements TracedFeedEvent {}

  /**
   * The side's change feed was broken, so the scan that was requested before this event is a
   * repair.
   */
  record Repairing(int sideId) implements TracedFeedEvent {}

  /** A table or collection of a mapping side was dropped, truncated or replaced. */
  record Wiped(int sideId, String dataset) implements TracedFeedEvent {}

  /** A store was restored from a backup. */
  record StoreRestored(int sideId) implements TracedFeedEvent {}

  /** A table may have a different structure, or may have been restored from a backup. */
  record TableInvalidated(Place table) implements TracedFeedEvent {}

  /**
   * The relay has sent every change that some stores had committed when a barrier was created; see
   * {@link PartitionBarriers}.
   *
   * @param stores each store, with the scans that are needed to find changes its feed does not
   *     report
   */
  record BarrierPassed(long barrier, Map<String, Optional<ChangeFeed.ScanPolicy>> stores)
      implements TracedFeedEvent {}
}
