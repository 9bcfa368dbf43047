package io.twinbase.core.reconcile;

import java.time.Instant;

/**
 * A merged change to one field that has not yet been written to a side.
 *
 * @param at when the edit was made, or {@link #UNKNOWN_TIME}
 * @param timeFromApplication whether the application supplied that time, so that no feed event may
 *     correct it
 */
public record PendingChange(Origin origin, Instant at, boolean timeFromApplication) {
  /** The time of a change that no feed announced. */
  public static final Instant UNKNOWN_TIME = Instant.EPOCH;

  static final PendingChange STORE_GENERATED = new PendingChange(Origin.ANSWER, UNKNOWN_TIME);

  /**
   * A change to rows that was discovered during a write, and whose author is unknown. It loses to
   * any delete, but the loss is logged.
   */
  static final PendingChange FOUND_BY_WRITE =
      new PendingChange(Origin.EDIT, UNKNOWN_TIME.plusMillis(1));

  /**
   * The value that a newly mapped column was found with, such as its default. It replicates as an
   * edit does, but nobody made it. So no feed event dates it, and it does not contest a delete.
   */
  static final PendingChange BACKFILL = new PendingChange(Origin.EDIT, UNKNOWN_TIME, true);

  static final PendingChange RENAME = new PendingChange(Origin.RENAME, UNKNOWN_TIME);
  public static final PendingChange REFILL = new PendingChange(Origin.REFILL, UNKNOWN_TIME);

  /**
   * The cause of a pending change. The ledger stores the ordinals, so the order must not change.
   */
  public enum Origin {
    /** An application's edit. Store-generated changes that it causes are replicated back. */
    EDIT,
    /** The initial copy, which must never change the side that it came from. */
    COPY,
    /**
     * A store-generated change or a repair. It loses to any edit, and store-generated changes that
     * it causes are recorded but not replicated.
     */
    ANSWER,
    /**
     * The field has a new name on this side, and a value that already exists under that name is not
     * an edit.
     */
    RENAME,
    /**
     * The column was dropped and added again. A NULL in it is not an edit, but any other new value
     * is.
     */
    REFILL,
    /**
     * Like {@link #RENAME}, for a field whose conversion has changed. The time is that of the last
     * read before the change.
     */
    RESPELL,
    /** The user has restored the data from the trash. This counts as an edit. */
    RESTORE,
    /**
     * An application's insert under a deleted record's key; see {@link
     * ReusedKeyDeleteInsertPlanner}.
     */
    REPLACE,
    /**
     * The delete of a row that the other side may already hold under another key. It wins against
     * any edit, because the edit would insert the row there a second time.
     */
    WITHDRAWAL
  }

  public PendingChange(Origin origin, Instant at) {
    this(origin, at, false);
  }

  /** Whether user data is lost if this change is not applied. */
  boolean isEdit() {
    return isLive() || origin == Origin.COPY || origin == Origin.RESTORE;
  }

  /** Whether an application made the change while the sync existed. */
  boolean isLive() {
    return origin == Origin.EDIT || origin == Origin.REPLACE;
  }

  /** Whether the field must be written regardless of its current value. */
  boolean rewrites() {
    return origin == Origin.RENAME || origin == Origin.RESPELL;
  }
}
