package io.twinbase.spi;

import java.time.Duration;

/**
 * A rule by which a store removes documents without any application having deleted them.
 *
 * @param cause names the rule, in words that complete "through", such as "the TTL index at_1"
 * @param field for {@link Evidence#DATE}, the field with the date, with dots for nesting
 * @param after for {@link Evidence#DATE}, how long after that date the document expires
 */
public record ExpiryRule(String cause, Evidence evidence, String field, Duration after) {
  /**
   * How an expiry can be distinguished from an application's delete. The ledger stores the names.
   */
  public enum Evidence {
    /** The feed reports both alike, but only a document whose date is old enough expires. */
    DATE,
    /** The feed reports both alike, and any document can expire. */
    NONE,
    /** The feed reports only an application's deletes. Single fields expire too. */
    NO_EVENT,
    /**
     * Any document may be given an expiry, and the feed reports it as {@link FeedEvent.Expired}.
     * The rule is no sign that any document has one.
     */
    EVENT
  }

  public static ExpiryRule byDate(String cause, String field, Duration after) {
    return new ExpiryRule(cause, Evidence.DATE, field, after);
  }

  public static ExpiryRule of(String cause, Evidence evidence) {
    return new ExpiryRule(cause, evidence, "", Duration.ZERO);
  }
}
