package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.RecordContent;
import java.time.Instant;

/**
 * What a side was found to hold.
 *
 * @param editedAt when it last changed there, or {@link PendingChange#UNKNOWN_TIME}
 * @param deletedAt the last delete that a feed announced for the key, or any time before the last
 *     read
 * @param times more exact times than {@code editedAt}, as far as the feed has given any
 */
public record RecordObservation(
    Side side,
    RecordContent content,
    Instant editedAt,
    Instant deletedAt,
    Instant readAt,
    Mode mode,
    ChangeTimes times,
    Identity identity) {
  public RecordObservation(
      Side side,
      RecordContent content,
      Instant editedAt,
      Instant deletedAt,
      Instant readAt,
      Mode mode,
      ChangeTimes times) {
    this(side, content, editedAt, deletedAt, readAt, mode, times, Identity.BY_VALUES);
  }

  public RecordObservation(
      Side side,
      RecordContent content,
      Instant editedAt,
      Instant deletedAt,
      Instant readAt,
      Mode mode) {
    this(side, content, editedAt, deletedAt, readAt, mode, ChangeTimes.NONE);
  }

  /** Which record it is, if it was deleted and then inserted. */
  public enum Identity {
    /** Only its values can tell. */
    BY_VALUES,
    /** The record that was deleted, whatever its values. */
    SAME,
    /** Another record, whatever its values. */
    NEW
  }

  /** How differences are to be taken. */
  public enum Mode {
    /** As edits. */
    LIVE,
    /** As edits, except that a record not seen before was there before the sync began. */
    COPYING,
    /** As edits, except that a field not seen before was there before it was mapped. */
    FILLING
  }
}
