package io.twinbase.core.reconcile;

import java.time.Instant;

/**
 * What {@link KeyReuse} needs to know about the record that one side holds under a key. Twinbase's
 * own updates change none of the times, because an update proves nothing about earlier deletes.
 *
 * @param deletesKnownUntil a delete that was made up to this time, of the record or of a row in it,
 *     is already accounted for
 * @param editsSeenAt when a read last found that the record had changed
 * @param unrecognisedAt when a read last found a change that kept no unique index, and so may have
 *     shown a new record
 * @param rechecked whether the record was read again, and the feeds awaited, because the rows that
 *     are to be written had changed
 */
public record Incarnation(
    Instant deletesKnownUntil, Instant editsSeenAt, Instant unrecognisedAt, boolean rechecked) {
  /** A record that came to exist at a moment. */
  public static Incarnation since(Instant moment) {
    return new Incarnation(moment, moment, moment, false);
  }

  Incarnation knowingDeletesUntil(Instant moment) {
    return moment.isAfter(deletesKnownUntil)
        ? new Incarnation(moment, editsSeenAt, unrecognisedAt, rechecked)
        : this;
  }

  Incarnation withRechecked(boolean now) {
    return now == rechecked
        ? this
        : new Incarnation(deletesKnownUntil, editsSeenAt, unrecognisedAt, now);
  }
}
