package io.twinbase.kernel.capture;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * The records of our latest batches. Each was read back in its own transaction, so that
 * transaction's events say nothing new of it.
 */
public final class OwnWriteFilter {
  // One that has been forgotten only costs a read.
  private static final int MOST_KEYS = 100_000;

  private final Map<Batch, Set<Key>> written = new LinkedHashMap<>();
  private int keys;

  public record Batch(MappingSide mappingSide, long number) {
    /** Stands for all transactions that are not ours. */
    static final long OTHERS = 0;
  }

  public void expect(Batch batch, Set<Key> records) {
    if (written.put(batch, records) != null) {
      throw new IllegalStateException("Two batches have the number " + batch.number());
    }
    keys += records.size();
    for (Iterator<Set<Key>> oldest = written.values().iterator();
        keys > MOST_KEYS;
        oldest.remove()) {
      keys -= oldest.next().size();
    }
  }

  /** A feed keeps its order, so the lane's earlier batches are through. */
  Set<Key> recordsWrittenBy(Batch batch) {
    if (!written.containsKey(batch)) {
      return Set.of();
    }
    written
        .entrySet()
        .removeIf(
            earlier -> {
              boolean through =
                  earlier.getKey().mappingSide().equals(batch.mappingSide())
                      && earlier.getKey().number() < batch.number();
              keys -= through ? earlier.getValue().size() : 0;
              return through;
            });
    return written.getOrDefault(batch, Set.of());
  }
}
