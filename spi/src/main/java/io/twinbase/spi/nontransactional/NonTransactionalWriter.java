package io.twinbase.spi.nontransactional;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.Transaction;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Implements {@link Store#fence} and {@link Transaction#commit} for a store without transactions.
 *
 * <p>Such a store cannot commit a batch together with its receipt, so the receipt serves as a
 * write-ahead log with room for one batch. A commit has five steps:
 *
 * <ol>
 *   <li>Prepare the writes, which changes no record's content.
 *   <li>Save the <em>intent</em>, a list of the writes, in the receipt. The batch is now in doubt.
 *   <li>Apply the writes. Each one commits together with its proof, or misses.
 *   <li>Replace the intent by the <em>outcome</em>, a list of the writes that missed.
 *   <li>Clean up, which may remove the proofs.
 * </ol>
 *
 * <p>A fence gives the receipt a new epoch, and then reads it. If it holds an intent, the fence
 * aborts the writes that have no proof, and saves that outcome. It never applies a write.
 *
 * <h2>Why each write is applied exactly once</h2>
 *
 * <p>The engine sends a change again if, and only if, the receipt says that its write did not
 * commit. So it is enough that a fence reports exactly the writes that have committed or ever will.
 *
 * <ul>
 *   <li><b>No write is unknown to the receipt.</b> A write is sent only after its intent is saved.
 *       If the receipt does not name a batch, none of that batch's writes was sent.
 *   <li><b>An old writer cannot begin a batch.</b> Every change of the receipt is a compare-and-set
 *       that includes the epoch, so after a fence the old writer fails at step 2 or step 4.
 *   <li><b>An old writer cannot finish a batch.</b> It may be asleep in step 3, or its requests may
 *       still be on the network. The fence aborts a write before it counts the write as missed.
 *   <li><b>A committed write is recognized.</b> The fence goes by proofs and never by values, which
 *       an application may have changed since. Proofs are removed only after the outcome is saved.
 *   <li><b>Every fence gives the same answer.</b> A fence saves the outcome before it reports it.
 *       If it crashes earlier, the intent is still there, and the next fence starts over.
 * </ul>
 *
 * <p>Couchbase meets the third condition only in part, because an insert has no version that a
 * fence could invalidate. Its connector deletes a late insert when it first reads it, for an hour.
 *
 * <p>One thread uses an instance at a time.
 *
 * @param <I> the connector's form of a batch's intent
 */
public final class NonTransactionalWriter<I> {
  private final StoreSettings settings;
  private final ReceiptStorage<I> storage;

  /** The receipt as this writer left it. */
  private StoredReceipt<I> own = StoredReceipt.absent();

  public NonTransactionalWriter(StoreSettings settings, ReceiptStorage<I> storage) {
    this.settings = settings;
    this.storage = storage;
  }

  /** Shuts out every earlier writer, resolves a batch in doubt, and returns the last receipt. */
  public BatchReceipt fence() {
    if (!settings.options().keepsReceipts()) {
      return BatchReceipt.NONE;
    }
    storage.createContainer();
    raiseEpoch();
    I intent = own.intent();
    if (intent != null) {
      save(own.withOutcome(storage.abortUncommitted(intent)));
    }
    return new BatchReceipt(own.batch(), own.body(), own.missed());
  }

  private void raiseEpoch() {
    StoredReceipt<I> last;
    String epoch;
    do {
      last = storage.read();
      epoch = storage.nextEpoch(last.epoch());
    } while (!storage.compareAndSet(last, last.withEpoch(epoch)));
    own = last.withEpoch(epoch);
    // The old writer may have saved its outcome, and removed its proofs, since the read above.
    StoredReceipt<I> fenced = storage.read();
    if (!fenced.epoch().equals(epoch)) {
      throw fencedProblem();
    }
    own = fenced;
  }

  /**
   * Applies a batch under a receipt, unless the store is configured to keep none.
   *
   * @throws Problem if this writer has been fenced, or the outcome is unknown
   */
  public BatchReceipt commit(long number, byte[] body, ConditionalWriteBatch<I> batch) {
    Value.Bytes bytes = new Value.Bytes(body);
    if (!settings.options().keepsReceipts()) {
      return new BatchReceipt(number, bytes, applyWithoutReceipt(batch));
    } else if (!own.exists()) {
      throw new IllegalStateException("A fence must come before the first commit");
    }
    save(new StoredReceipt<>(own.epoch(), number, bytes, batch.prepare(), Set.of()));
    Set<Integer> missed = batch.apply();
    if (!batch.leavesLastingProofs()) {
      save(own.withOutcome(missed));
      batch.cleanUp(missed);
    }
    return new BatchReceipt(number, bytes, missed);
  }

  /** Applies a batch whose outcome no fence can recover, and returns the positions that missed. */
  public static Set<Integer> applyWithoutReceipt(ConditionalWriteBatch<?> batch) {
    batch.prepare();
    Set<Integer> missed = batch.apply();
    batch.cleanUp(missed);
    return missed;
  }

  /** The positions from 0 to {@code writes - 1} whose write has not committed. */
  public static Set<Integer> missedPositions(int writes, IntPredicate committed) {
    return IntStream.range(0, writes)
        .filter(committed.negate())
        .boxed()
        .collect(Collectors.toSet());
  }

  /** Whether the stored receipt is as this writer left it, with no batch in doubt. */
  public boolean isCurrentAndResolved() {
    return own.exists() && own.intent() == null && storage.read().equals(own);
  }

  private void save(StoredReceipt<I> next) {
    if (!storage.compareAndSet(own, next)) {
      throw fencedProblem();
    }
    own = next;
  }

  /** Explains why the stored receipt is not as this writer left it. */
  public Problem fencedProblem() {
    StoredReceipt<I> found = storage.read();
    return BatchReceipt.fenced(settings, found.exists() && storage.isFromLaterWriter(found, own));
  }
}
