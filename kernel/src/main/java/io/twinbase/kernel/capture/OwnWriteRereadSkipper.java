package io.twinbase.kernel.capture;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Remembers the records of Twinbase's latest batches, so that the feed's events for those writes
 * cause no read. Each record was read back in the transaction that wrote it, so that transaction's
 * events say nothing new about the record.
 */
public final class OwnWriteRereadSkipper {
  // Forgetting a record only costs an extra read.
  private static final int MAX_KEYS = 100_000;

  private final Map<Batch, Set<Key>> written = new LinkedHashMap<>();
  private int keys;

  public record Batch(MappingSide mappingSide, long number) {
    /** The batch number for every transaction that is not Twinbase's own. */
    static final long OTHERS = 0;
  }

  public void expect(Batch batch, Set<Key> records) {
    if (written.put(batch, records) != null) {
      throw new IllegalStateException("Two batches have the number " + batch.number());
    }
    keys += records.size();
    for (Iterator<Set<Key>> oldest = written.values().iterator();
        keys > MAX_KEYS;
        oldest.remove()) {
      keys -= oldest.next().size();
    }
  }

  /**
   * Returns the records of a batch, and forgets the side's earlier batches. A feed keeps its order,
   * so no more of their events can follow.
   */
  Set<Key> recordsWrittenBy(Batch batch) {
    if (!written.containsKey(batch)) {
      return Set.of();
    }
    written
        .entrySet()
        .removeIf(
            earlier -> {
              boolean finished =
                  earlier.getKey().mappingSide().equals(batch.mappingSide())
                      && earlier.getKey().number() < batch.number();
              keys -= finished ? earlier.getValue().size() : 0;
              return finished;
            });
    return written.getOrDefault(batch, Set.of());
  }
}
