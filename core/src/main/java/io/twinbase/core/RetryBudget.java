package io.twinbase.core;

import java.time.Duration;
import java.time.Instant;

/**
 * A token bucket that limits retries which fail again to a twentieth of the time. A full bucket
 * allows a burst, so a few briefly locked records are never slowed down.
 *
 * @param availableAt the moment from which retries may run again
 */
public record RetryBudget(Instant availableAt) {
  public static final RetryBudget FULL = new RetryBudget(Instant.EPOCH);

  private static final int REST_FACTOR = 20;

  /** The credit of a full bucket, which pays for a quarter of a second of retries. */
  private static final Duration CREDIT = Duration.ofSeconds(5);

  /** One slow attempt, such as a lock timeout, must not stop a side's retries for long. */
  private static final Duration LONGEST_REST = Duration.ofSeconds(5);

  public boolean allows(Instant now) {
    return !now.isBefore(availableAt);
  }

  /** Whether less than half of the credit is left, so that retries are being spaced out. */
  public boolean isLow(Instant now) {
    return !allows(now.minus(CREDIT.dividedBy(2)));
  }

  /** Charges the time that has just gone into retries which were refused again. */
  public RetryBudget spend(Duration wasted, Instant now) {
    Instant full = now.minus(CREDIT);
    Instant next =
        (availableAt.isAfter(full) ? availableAt : full).plus(wasted.multipliedBy(REST_FACTOR));
    Instant latest = now.plus(LONGEST_REST);
    return new RetryBudget(next.isBefore(latest) ? next : latest);
  }
}
