package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import java.time.Instant;

/**
 * What a side was found to hold.
 *
 * @param editedAt when it last changed there, or {@link Debt#UNKNOWN}
 * @param deletedAt the last delete that a feed announced for the key, or any time before the last
 *     read
 * @param times more exact times than {@code editedAt}, as far as the feed has given any
 */
public record Sighting(
    Side side,
    Content content,
    Instant editedAt,
    Instant deletedAt,
    Instant readAt,
    Mode mode,
    ChangeTimes times) {
  public Sighting(
      Side side, Content content, Instant editedAt, Instant deletedAt, Instant readAt, Mode mode) {
    this(side, content, editedAt, deletedAt, readAt, mode, ChangeTimes.NONE);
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
