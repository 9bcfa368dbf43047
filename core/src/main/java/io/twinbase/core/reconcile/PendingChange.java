package io.twinbase.core.reconcile;

import java.time.Instant;

/**
 * Why a field is owed to a side.
 *
 * @param at when the edit was made, or {@link #UNKNOWN_TIME}
 * @param timeFromApplication whether that is the application's own word, which no feed can correct
 */
public record PendingChange(Origin origin, Instant at, boolean timeFromApplication) {
  /** The time of a change that no feed announced. */
  public static final Instant UNKNOWN_TIME = Instant.EPOCH;

  static final PendingChange STORE_GENERATED = new PendingChange(Origin.ANSWER, UNKNOWN_TIME);

  /** Rows that a write turned up may be anybody's work. They lose to any delete, but are logged. */
  static final PendingChange FOUND_BY_WRITE =
      new PendingChange(Origin.EDIT, UNKNOWN_TIME.plusMillis(1));

  /**
   * The value that a newly mapped column was found with, such as its default. It replicates as an
   * edit does, but nobody made it. So no feed event dates it, and it does not contest a delete.
   */
  static final PendingChange BACKFILL = new PendingChange(Origin.EDIT, UNKNOWN_TIME, true);

  static final PendingChange RENAME = new PendingChange(Origin.RENAME, UNKNOWN_TIME);
  public static final PendingChange REFILL = new PendingChange(Origin.REFILL, UNKNOWN_TIME);

  /** The ledger stores the order. */
  public enum Origin {
    /** An application's edit. What a store answers to it is passed on. */
    EDIT,
    /** The first copy, which must never change the side that it came from. */
    COPY,
    /** A store's answer or a repair. It yields to any edit, and answers to it are only recorded. */
    ANSWER,
    /**
     * The field has a new name on this side, and what already stands under that name is no edit.
     */
    RENAME,
    /** The column was dropped and is back. A NULL in it is no edit, and any other new value is. */
    REFILL,
    /**
     * Like {@link #RENAME}, for a field that has another conversion. The time is that of the last
     * read before.
     */
    RESPELL,
    /** A person has restored it from the trash. It counts as an edit. */
    RESTORE,
    /** An application's insert under a deleted record's key; see {@link Replacement}. */
    REPLACE
  }

  public PendingChange(Origin origin, Instant at) {
    this(origin, at, false);
  }

  /** Whether somebody's data is lost if this is not delivered. */
  boolean isEdit() {
    return isLive() || origin == Origin.COPY || origin == Origin.RESTORE;
  }

  /** Whether an application made the change while the sync existed. */
  boolean isLive() {
    return origin == Origin.EDIT || origin == Origin.REPLACE;
  }

  /** Whether the field is to be written whatever it holds. */
  boolean rewrites() {
    return origin == Origin.RENAME || origin == Origin.RESPELL;
  }
}
