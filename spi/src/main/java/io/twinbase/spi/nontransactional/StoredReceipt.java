package io.twinbase.spi.nontransactional;

import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The content of one writer's receipt in a store without transactions.
 *
 * @param <I> the connector's form of a batch's intent
 * @param epoch the fencing token, which every fence changes; empty if there is no receipt
 * @param batch the number of the last batch that was begun, or 0 if there was none
 * @param body what the engine gave with that batch
 * @param intent the batch's writes while the batch is in doubt, and null once its outcome is saved
 * @param missed the positions of the writes that did not commit; empty while the batch is in doubt
 */
public record StoredReceipt<I>(
    String epoch, long batch, Value.Bytes body, @Nullable I intent, Set<Integer> missed) {
  /** Stands for a receipt that does not exist. */
  public static <I> StoredReceipt<I> absent() {
    return new StoredReceipt<>("", 0, BatchReceipt.NONE.body(), null, Set.of());
  }

  public boolean exists() {
    return !epoch.isEmpty();
  }

  /** The intent, if this receipt begins a batch that {@code previous} did not hold. */
  public @Nullable I intentAddedSince(StoredReceipt<I> previous) {
    return intent == null || intent.equals(previous.intent) ? null : intent;
  }

  StoredReceipt<I> withEpoch(String newEpoch) {
    return new StoredReceipt<>(newEpoch, batch, body, intent, missed);
  }

  StoredReceipt<I> withOutcome(Set<Integer> missedWrites) {
    return new StoredReceipt<>(epoch, batch, body, null, missedWrites);
  }
}
