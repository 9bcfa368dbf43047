package io.twinbase.kernel.capture;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.BackReferences;
import io.twinbase.spi.FeedEvent;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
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

  private final Map<Batch, Written> written = new LinkedHashMap<>();
  private int keys;

  public record Batch(MappingSide mappingSide, long number) {
    /** The batch number for every transaction that is not Twinbase's own. */
    static final long OTHERS = 0;

    DirtyKeyBuilder dirtyKeyBuilder(FeedReader reader, Instant now, Written written) {
      return new DirtyKeyBuilder(
          mappingSide, reader, now, number != OTHERS, !written.records().isEmpty());
    }
  }

  /**
   * What a batch has written and read back.
   *
   * @param rows embedded rows whose inserts and updates concern none but those records
   */
  public record Written(Set<Key> records, Set<BackReferences.BackReference> rows) {
    static final Written NOTHING = new Written(Set.of(), Set.of());

    private int size() {
      return records.size() + rows.size();
    }

    /** Returns the changes that may say something new about a record. */
    List<FeedEvent.Change> withoutKnownRows(List<FeedEvent.Change> changes) {
      return rows.isEmpty()
          ? changes
          : changes.stream()
              .filter(
                  change ->
                      change.kind() != FeedEvent.Kind.TOUCHED
                          || !rows.contains(
                              new BackReferences.BackReference(
                                  change.dataset(), change.key(), false)))
              .toList();
    }
  }

  public void expect(Batch batch, Written records) {
    if (written.put(batch, records) != null) {
      throw new IllegalStateException("Two batches have the number " + batch.number());
    }
    keys += records.size();
    for (Iterator<Written> oldest = written.values().iterator(); keys > MAX_KEYS; oldest.remove()) {
      keys -= oldest.next().size();
    }
  }

  /** Returns the records of a batch, for events that are still to be drained. */
  Written peek(Batch batch) {
    return written.getOrDefault(batch, Written.NOTHING);
  }

  /**
   * Returns the records of a batch, and forgets the side's earlier batches. A feed keeps its order,
   * so no more of their events can follow.
   */
  Written writtenBy(Batch batch) {
    if (!written.containsKey(batch)) {
      return Written.NOTHING;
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
    return written.getOrDefault(batch, Written.NOTHING);
  }
}
