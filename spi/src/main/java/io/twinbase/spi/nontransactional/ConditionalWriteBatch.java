package io.twinbase.spi.nontransactional;

import java.util.Set;

/**
 * Writes that commit one by one, each only if its record is still as it was read. A write that
 * commits leaves a <em>proof</em>: evidence in the store that names this batch, and that outlasts
 * an application's later edit or delete of the record.
 *
 * @param <I> the connector's form of the batch's intent
 */
public interface ConditionalWriteBatch<I> {
  /**
   * Does whatever must precede the writes, without changing any record's content.
   *
   * @return the intent, from which {@link ReceiptStorage#abortUncommitted} can find each write's
   *     proof
   */
  I prepare();

  /** Sends the writes, and returns the positions of those that did not commit. */
  Set<Integer> apply();

  /**
   * Whether every proof stays readable until the next batch begins. Then a fence can always work
   * out the outcome, and a commit saves the round trip that would store it.
   */
  default boolean leavesLastingProofs() {
    return false;
  }

  /** Removes what the batch no longer needs, once the receipt holds its outcome. */
  default void cleanUp(Set<Integer> missed) {}
}
