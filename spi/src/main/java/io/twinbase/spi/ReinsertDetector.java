package io.twinbase.spi;

import io.twinbase.core.value.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the deletes that are followed by an insert of the same key in the same transaction. That is
 * how a store's log shows {@code REPLACE INTO}, or a save that deletes rows and writes them again.
 */
public final class ReinsertDetector {
  private record RowId(String dataset, Key key) {}

  private ReinsertDetector() {}

  /** Sets {@link FeedEvent.Change#reinserted} in the events of one transaction, in their order. */
  public static void flag(List<FeedEvent> transaction) {
    Map<RowId, Integer> deletes = new HashMap<>();
    boolean afterRekeying = false;
    for (int i = 0; i < transaction.size(); i++) {
      if (!(transaction.get(i) instanceof FeedEvent.Change change)) {
        continue;
      }
      if (change.kind() == FeedEvent.Kind.DELETED) {
        deletes.put(new RowId(change.dataset(), change.key()), i);
      } else if (change.kind() == FeedEvent.Kind.TOUCHED && !deletes.isEmpty()) {
        Integer place = deletes.remove(new RowId(change.dataset(), change.key()));
        // A row that an update moves to the key is another row.
        if (place != null && !afterRekeying) {
          transaction.set(place, reinserted((FeedEvent.Change) transaction.get(place)));
        }
      }
      afterRekeying = change.kind() == FeedEvent.Kind.REKEYED;
    }
  }

  private static FeedEvent reinserted(FeedEvent.Change delete) {
    return new FeedEvent.Change(
        delete.dataset(),
        delete.key(),
        delete.kind(),
        delete.at(),
        null,
        true,
        delete.transaction());
  }
}
