package io.twinbase.kernel.apply;

import io.twinbase.core.Problem;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeListener;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.CheckpointTable;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.ReceiptBatchDescription;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Numbers the batches of each store, so that each batch is applied exactly once. The ledger records
 * a batch's number before the store commits the batch, and the states of its records do not change
 * until the batch is finalized. After a crash, the store's receipt is therefore all that {@link
 * InDoubtBatchRecovery} needs.
 */
public final class ExactlyOnceBatchTracker implements MergeListener {
  private static final Duration RECEIPT_ADVANCE_INTERVAL = Duration.ofSeconds(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Predicate<String> keepsReceipts;
  private final Map<String, MappingSide> staleReceipts = new LinkedHashMap<>();
  private final Set<String> storesThatOutliveLedger = new HashSet<>();
  private final Set<String> storesWithBatch = new HashSet<>();
  private final Map<String, Instant> nextAdvance = new HashMap<>();
  private long lastBatchWithoutReceipt;

  /**
   * The predicate {@code keepsReceipts} tells which stores keep receipts. In any other store, a
   * write in doubt is found by reading the record, like an edit.
   */
  public ExactlyOnceBatchTracker(
      Ledger ledger, Scheduler scheduler, Predicate<String> keepsReceipts) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.keepsReceipts = keepsReceipts;
  }

  boolean keepsReceipts(String store) {
    return keepsReceipts.test(store);
  }

  /** Leaves random gaps between the batch numbers of a store that outlives the ledger. */
  void useUnpredictableNumbers(String store) {
    storesThatOutliveLedger.add(store);
  }

  /**
   * Saves the next batch's number in the ledger. The caller must commit the ledger, and with it the
   * pending changes that the batch writes, before the store commits the batch.
   */
  long beginBatch(String store) {
    // A receipt can have only one batch in doubt, so the store stays locked until the batch has
    // ended.
    scheduler.lockStore(store);
    storesWithBatch.add(store);
    long committed = lastCommitted(store);
    // A backup of the ledger may hold the number of a batch that was later abandoned, and a later
    // batch must not reuse that number.
    long next =
        committed
            + 1
            + (storesThatOutliveLedger.contains(store) ? scheduler.random().nextInt(1 << 20) : 0);
    saveProgress(store, committed, next);
    // Twinbase recognises its own writes in a feed by their batch number, so even a batch without a
    // receipt needs a unique number.
    return keepsReceipts.test(store) ? next : ++lastBatchWithoutReceipt;
  }

  @Override
  public void afterMerge(MappingSide mappingSide) {
    if (!staleReceipts.containsKey(mappingSide.store())
        && mappingSide.running().mapping().receives(mappingSide.side())
        && keepsReceipts.test(mappingSide.store())
        && !mappingSide.policy().outlivesLedger()) {
      staleReceipts.put(mappingSide.store(), mappingSide);
    }
  }

  /**
   * Advances the receipts that name no batch yet. A new partition starts with records, and such a
   * receipt would also match a backup from before the store had them.
   */
  public void advanceBlankReceipts(List<MappingSide> sides) {
    sides.stream()
        .filter(
            mappingSide ->
                ledger
                    .checkpoints()
                    .batches(mappingSide.store())
                    .filter(batches -> batches.committed() == 0)
                    .isPresent())
        .forEach(this::afterMerge);
    advanceStaleReceipts(sides.stream().map(MappingSide::store).toList());
  }

  public void advanceStaleReceiptsWhenDue(Collection<String> stores) {
    Instant now = scheduler.now();
    advanceStaleReceipts(
        stores.stream()
            .filter(store -> now.isAfter(nextAdvance.getOrDefault(store, Instant.EPOCH)))
            .toList());
  }

  /**
   * Advances the receipt of each store from which edits were merged since its last receipt. A
   * backup that lacks those edits then lacks the receipt too, so it cannot be restored unnoticed.
   */
  public void advanceStaleReceipts(Collection<String> stores) {
    for (String store : stores) {
      MappingSide mappingSide = staleReceipts.get(store);
      if (mappingSide == null) {
        continue;
      }
      try {
        writeWithReceipt(mappingSide.store(), mappingSide.endpoint()::begin, transaction -> {});
      } catch (StoreRefusedException busy) {
        // The receipt stays stale, and a later call tries again.
      }
      nextAdvance.put(store, scheduler.now().plus(RECEIPT_ADVANCE_INTERVAL));
    }
  }

  /**
   * Commits work that writes no record, with a receipt. Throws the store's {@link
   * StoreRefusedException} if the store refuses.
   */
  public <T extends Transaction> void writeWithReceipt(
      String store, Supplier<T> begin, Consumer<T> work) {
    long batch = beginBatch(store);
    ledger.commit();
    BatchReceipt receipt;
    try (T transaction = begin.get()) {
      work.accept(transaction);
      receipt = transaction.commit(batch, ReceiptBatchDescription.encode(List.of()));
    } catch (StoreRefusedException refused) {
      cancelBatch(store);
      throw refused;
    } catch (Problem e) {
      throw e.in(store);
    }
    // This comes after the last call to the store. Otherwise another worker could commit the batch
    // as finalized before the caller has recorded its work as done.
    completeBatch(store, receipt);
  }

  /** Ends a batch that has committed, once its outcome is in the ledger. */
  void completeBatch(String store, BatchReceipt receipt) {
    staleReceipts.remove(store);
    endBatch(store, receipt.batch());
  }

  /** Ends a batch under whose number nothing was written. */
  void cancelBatch(String store) {
    endBatch(store, lastCommitted(store));
  }

  private void endBatch(String store, long committed) {
    saveProgress(store, committed, 0);
    if (storesWithBatch.remove(store)) {
      scheduler.unlockStore(store);
    }
  }

  private long lastCommitted(String store) {
    return keepsReceipts.test(store)
        ? ledger.checkpoints().batches(store).orElseThrow().committed()
        : 0;
  }

  void saveProgress(String store, long committed, long intended) {
    if (keepsReceipts.test(store)) {
      ledger.checkpoints().batches(store, new CheckpointTable.BatchProgress(committed, intended));
    }
  }
}
