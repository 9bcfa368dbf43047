package io.twinbase.engine.report;

import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record that cannot be written to a side, or cannot be read there.
 *
 * @param refused true if the write was rejected, and false if the record is unreadable
 * @param record the content that is waiting to be written; null for a delete, and for an unreadable
 *     record
 * @param transaction null unless its source transaction is known to have changed other records
 */
public record ParkedReport(
    String id,
    String mapping,
    Value key,
    String store,
    String reason,
    Instant since,
    boolean refused,
    @Nullable Value record,
    @Nullable Transaction transaction) {
  /**
   * The other records that a parked record's source transactions have changed.
   *
   * @param heldBack whether they wait for the parked record, together with all that builds on them.
   *     If not, they have replicated without it
   * @param otherRecords how many there are
   * @param records the first few of them
   */
  public record Transaction(boolean heldBack, long otherRecords, List<OtherRecord> records) {}

  /** A record that shares a source transaction with a parked record. */
  public record OtherRecord(String mapping, Value key) {}
}
