package io.twinbase.core;

import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Writes a list in groups, and finds the items that a store refuses with few attempts. This is
 * adaptive group testing: a group is about as large as the distance between the refusals so far,
 * and a refused group is bisected. One refusal among n items costs O(log n) attempts, and a list in
 * which everything is refused costs one attempt for each item.
 */
public final class RefusalSearch {
  private RefusalSearch() {}

  /**
   * Attempts all items in their order. An item counts as refused only if it was refused alone.
   *
   * @param attempt writes a group wholly, or writes none of it and returns the reason
   * @param refused receives each refused item with its reason
   */
  public static <T, R> void run(
      List<T> items, Function<List<T>, Optional<R>> attempt, BiConsumer<T, R> refused) {
    int refusals = 0;
    // The items from next up to this index include a refused one.
    int suspectsEnd = 0;
    for (int next = 0; next < items.size(); ) {
      int wanted =
          next < suspectsEnd ? (suspectsEnd - next) / 2 : (next - refusals + 1) / (refusals + 1);
      // Powers of two keep the number of different statements small.
      int size = Math.min(Integer.highestOneBit(Math.max(1, wanted)), items.size() - next);
      Optional<R> refusal = attempt.apply(items.subList(next, next + size));
      if (refusal.isEmpty()) {
        next += size;
      } else if (size > 1) {
        suspectsEnd = next + size;
      } else {
        refused.accept(items.get(next++), refusal.get());
        refusals++;
        suspectsEnd = 0;
      }
    }
  }
}
