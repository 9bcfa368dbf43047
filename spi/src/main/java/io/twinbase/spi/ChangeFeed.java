package io.twinbase.spi;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A store's stream of changes. It says only which keys may have changed, and announces a change
 * only once every read of the store will see it. It may repeat itself, but never skips.
 */
public interface ChangeFeed extends AutoCloseable {
  /**
   * Passes on what arrives. The engine calls this over and over on a thread of the feed's own, so
   * it should wait when there is nothing, and must return soon after {@link #close}.
   */
  void pump(Consumer<FeedEvent> sink);

  /** A test that comes true once all that was committed before this call has been passed on. */
  BooleanSupplier barrier();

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
  default Duration stallsAfter() {
    return Duration.ofSeconds(10);
  }

  /** Lets the store forget what lies before a position, which is now safe in the ledger. */
  default void acknowledge(String position) {}

  /** Comes now and then while {@link #pump} is held up in its sink, and on the same thread. */
  default void keepAlive() {}

  /** What the engine has to look for by itself, if anything. */
  default Optional<ScanPolicy> scanPolicy() {
    return Optional.empty();
  }

  /**
   * A feed may miss deletes, so keys have to be compared now and then.
   *
   * @param missesUpdatesIn the datasets of which it may miss updates too
   */
  record ScanPolicy(Duration every, Set<String> missesUpdatesIn) {}

  /** How much earlier than the truth the times of changes may be. */
  default Duration timestampPrecision() {
    return Duration.ZERO;
  }

  @Override
  void close();
}
