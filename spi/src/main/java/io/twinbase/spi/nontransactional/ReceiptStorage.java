package io.twinbase.spi.nontransactional;

import io.twinbase.spi.StoreRefusedException;
import java.util.Set;
import java.util.UUID;

/**
 * Keeps one writer's receipt in a store, and resolves the intent that a receipt may hold.
 *
 * @param <I> the connector's form of a batch's intent
 */
public interface ReceiptStorage<I> {
  /** Creates the table, collection or folder that holds receipts, unless it exists. */
  void createContainer();

  /** Reads the latest receipt, or returns {@link StoredReceipt#absent}. */
  StoredReceipt<I> read();

  /**
   * Replaces the receipt atomically and durably, if it is still the expected one.
   *
   * <p>It is enough to compare the epoch and the batch number. A storage that compares no more must
   * write only the parts in which {@code next} differs from {@code expected}, so that a fence does
   * not erase an outcome that the old writer has just saved.
   *
   * @return false if the stored receipt is another one, in which case nothing has changed
   * @throws StoreRefusedException if a new intent or its body is too large for the store
   */
  boolean compareAndSet(StoredReceipt<I> expected, StoredReceipt<I> next);

  /**
   * Stops every write of an intent that has not committed, and returns the positions of those
   * writes. The batch's writer may still be running, and none of those writes may take effect
   * afterwards. This may be called again for the same intent, after a crash.
   */
  Set<Integer> abortUncommitted(I intent);

  /** An epoch that no earlier writer has had. {@code last} is empty if there is no receipt. */
  default String nextEpoch(String last) {
    return UUID.randomUUID().toString();
  }

  /**
   * Whether a receipt comes from a later writer than {@code own}, rather than from a backup. Random
   * epochs have no order, so by default the batch number decides.
   */
  default boolean isFromLaterWriter(StoredReceipt<I> found, StoredReceipt<I> own) {
    return !found.epoch().equals(own.epoch()) && found.batch() >= own.batch();
  }
}
