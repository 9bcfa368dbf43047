package io.twinbase.spi;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A store's stream of changed keys, for change data capture. It reports only which keys may have
 * changed, and reports a change only once every read of the store will see it. It may repeat a
 * change, but never skips one.
 */
public interface ChangeFeed extends AutoCloseable {
  /**
   * Passes new events to the sink. The engine calls this method in a loop on the feed's own thread,
   * so it should wait when there are no events, and must return soon after {@link #close}.
   */
  void awaitEvents(Consumer<FeedEvent> sink);

  /**
   * Returns a condition that becomes true once every change committed before this call has been
   * passed to the sink.
   */
  BooleanSupplier barrier();

  /**
   * Like {@link #barrier}, for the changes that the store's {@linkplain SnapshotCapableStore held
   * snapshot} sees. The engine calls this method once for each snapshot, before it reads any
   * record, so the method should be quick. The condition need not wait for {@link
   * #unreportedChanges}.
   */
  default BooleanSupplier snapshotBarrier() {
    return barrier();
  }

  /**
   * Returns the changes that the store's held snapshot sees, and that have not yet been passed to
   * the sink. A feed whose log is a table can read them in the snapshot, instead of making the
   * engine wait. It still passes them to the sink later.
   *
   * @param limit the number of changes beyond which the engine has no use for the result
   */
  default List<FeedEvent> unreportedChanges(int limit) {
    return List.of();
  }

  /**
   * Commits a write beside the receipt that leaves the store's data as it was. The feed must pass
   * that write on as a {@link FeedEvent.Heartbeat}, by the same path as any other change, so that a
   * heartbeat that does not come back shows that the feed drops changes. The engine calls this
   * method on its own thread, and only after {@link Store#fence} in a store that keeps receipts.
   *
   * @return false if this feed cannot carry a heartbeat, and nothing was written
   * @throws StoreRefusedException if the store cannot take the write just now
   */
  default boolean sendHeartbeat() {
    return false;
  }

  /** How long a barrier may wait, with no change arriving, before the feed counts as stalled. */
  @UsesNoConnection
  default Duration stallsAfter() {
    return Duration.ofSeconds(10);
  }

  /**
   * Lets the store discard its change history before a position, which the ledger has now saved.
   */
  default void acknowledge(String position) {}

  /**
   * Keeps the connection alive. It is called periodically, on the same thread, while {@link
   * #awaitEvents} is blocked in its sink.
   */
  default void keepAlive() {}

  /**
   * Says which reconciliation scans the engine must run to find changes that this feed misses, if
   * any.
   */
  @UsesNoConnection
  default Optional<ScanPolicy> scanPolicy() {
    return Optional.empty();
  }

  /**
   * The schedule of scans for a feed that may miss deletes.
   *
   * @param missesUpdatesIn the datasets in which the feed may miss updates too
   */
  record ScanPolicy(Duration every, Set<String> missesUpdatesIn) {}

  /** Returns how much earlier than the true time a reported change time may be. */
  @UsesNoConnection
  default Duration timestampPrecision() {
    return Duration.ZERO;
  }

  @Override
  void close();
}
