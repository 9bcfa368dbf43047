package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/**
 * What {@link KeyReuseDetector} needs to know about the record that one side holds under a key.
 * Twinbase's own updates change none of the times, because an update proves nothing about earlier
 * deletes.
 *
 * @param deletesKnownUntil a delete that was made up to this time, of the record or of one of its
 *     rows, is already accounted for
 * @param editsSeenAt when a read last found that the record had changed
 * @param unrecognisedAt when a read last found a change that kept no unique index, and so may have
 *     shown a new record
 * @param rechecked whether the record was read again, and the feeds awaited, because the rows that
 *     are to be written had changed
 * @param rowsAddedAt for each embedded row that joined the record after {@code deletesKnownUntil},
 *     when it did. An earlier delete of its key ended another row, perhaps in another record, and a
 *     feed that is late or repeats its events can still report that delete
 */
public record KeyReuseDetectionState(
    Instant deletesKnownUntil,
    Instant editsSeenAt,
    Instant unrecognisedAt,
    boolean rechecked,
    Map<RowPath, Instant> rowsAddedAt) {
  /** Returns the state of a record that came into existence at the given moment. */
  public static KeyReuseDetectionState since(Instant moment) {
    return new KeyReuseDetectionState(moment, moment, moment, false, Map.of());
  }

  /** Whether the record state already shows the outcome of a delete. */
  boolean accountsFor(FeedReportedEditTimes.Delete delete) {
    return !delete.at().isAfter(deletesKnownUntil)
        || !delete.at().isAfter(rowsAddedAt.getOrDefault(delete.row(), Instant.MIN));
  }

  KeyReuseDetectionState knowingDeletesUntil(Instant moment) {
    return moment.isAfter(deletesKnownUntil)
        ? new KeyReuseDetectionState(moment, editsSeenAt, unrecognisedAt, rechecked, rowsAddedAt)
        : this;
  }

  /** Notes the embedded rows that a read or a write has added, and forgets those that have left. */
  KeyReuseDetectionState afterChange(
      Mapping mapping, RecordContent before, RecordContent after, Instant moment) {
    Map<RowPath, Instant> times = new TreeMap<>(rowsAddedAt);
    after.forEachPair(
        before,
        (path, row, former) -> {
          if (row != null
              && former == null
              && mapping.root().find(path).filter(TableNode::isMovable).isPresent()) {
            times.put(path, moment);
          }
        });
    times
        .entrySet()
        .removeIf(row -> !after.has(row.getKey()) || !row.getValue().isAfter(deletesKnownUntil));
    return new KeyReuseDetectionState(
        deletesKnownUntil,
        editsSeenAt,
        unrecognisedAt,
        rechecked,
        times.isEmpty() ? Map.of() : times);
  }

  KeyReuseDetectionState withRechecked(boolean now) {
    return now == rechecked
        ? this
        : new KeyReuseDetectionState(
            deletesKnownUntil, editsSeenAt, unrecognisedAt, now, rowsAddedAt);
  }
}
