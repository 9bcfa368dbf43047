package io.twinbase.spi;

import java.time.Duration;

/**
 * What the engine may assume of a store, in the points where stores differ.
 *
 * @param outlivesLedger whether a receipt that is newer than the ledger is normal, because the
 *     ledger is on a device that may be restored from a backup. Elsewhere such a receipt pauses the
 *     store's mappings
 * @param readsBackWrites whether a write reports what the store then holds. If not, each written
 *     record is read again
 * @param absenceMeansDelete whether a record that the store lacks is certain to have been deleted,
 *     even if the change feed has not said so
 * @param usesTrash whether the deletes of the store's mappings are copied to the ledger's trash
 * @param answersQuickly whether the store can be asked about a parent before each batch of children
 * @param auditInterval the least time from the start of one audit pass to the start of the next
 */
public record StoreCapabilities(
    boolean outlivesLedger,
    boolean readsBackWrites,
    boolean absenceMeansDelete,
    boolean usesTrash,
    boolean answersQuickly,
    Duration auditInterval) {
  /** The policy of an ordinary database. */
  public static final StoreCapabilities DEFAULT =
      new StoreCapabilities(false, true, false, true, true, Duration.ofMinutes(1));
}
