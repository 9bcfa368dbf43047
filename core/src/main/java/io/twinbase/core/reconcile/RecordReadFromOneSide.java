package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.RecordContent;
import java.time.Instant;

/**
 * The result of reading one record from one side.
 *
 * @param editedAt when the record last changed on that side, or {@link PendingChange#UNKNOWN_TIME}
 * @param deletedAt the last delete that a feed announced for the key, or any time before the last
 *     read
 * @param times more exact times than {@code editedAt}, as far as the feed has given any
 */
public record RecordReadFromOneSide(
    Side side,
    RecordContent content,
    Instant editedAt,
    Instant deletedAt,
    Instant readAt,
    Mode mode,
    FeedReportedEditTimes times,
    Identity identity) {
  public RecordReadFromOneSide(
      Side side,
      RecordContent content,
      Instant editedAt,
      Instant deletedAt,
      Instant readAt,
      Mode mode,
      FeedReportedEditTimes times) {
    this(side, content, editedAt, deletedAt, readAt, mode, times, Identity.BY_VALUES);
  }

  public RecordReadFromOneSide(
      Side side,
      RecordContent content,
      Instant editedAt,
      Instant deletedAt,
      Instant readAt,
      Mode mode) {
    this(side, content, editedAt, deletedAt, readAt, mode, FeedReportedEditTimes.NONE);
  }

  /** Says whether a record that was deleted and inserted again is still the same record. */
  public enum Identity {
    /** Only a comparison of the values can tell. */
    BY_VALUES,
    /** The record that was deleted, whatever its values. */
    SAME,
    /** Another record, whatever its values. */
    NEW
  }

  /** How differences from the last-read version are interpreted. */
  public enum Mode {
    /** Every difference is an edit. */
    LIVE,
    /**
     * Differences are edits, except that a record not seen before is assumed to predate the sync.
     */
    COPYING,
    /**
     * Differences are edits, except that a field not seen before is assumed to predate its mapping.
     */
    FILLING
  }
}
