package io.twinbase.core.reconcile;

import java.time.Instant;

/**
 * What {@link KeyReuse} needs to know about the record that one side holds under a key. Twinbase's
 * own updates change neither time, because an update proves nothing about earlier deletes.
 *
 * @param deletesKnownUntil a delete that was made up to this time, of the record or of a row in it,
 *     is already accounted for
 * @param editsSeenAt when a read last found that the record had changed
 * @param rechecked whether the record was read again, and the feeds awaited, because the rows that
 *     are to be written had changed
 */
public record Incarnation(Instant deletesKnownUntil, Instant editsSeenAt, boolean rechecked) {
  /** A record that came to exist at a moment. */
  public static Incarnation since(Instant moment) {
    return new Incarnation(moment, moment, false);
  }

  Incarnation knowingDeletesUntil(Instant moment) {
    return moment.isAfter(deletesKnownUntil)
        ? new Incarnation(moment, editsSeenAt, rechecked)
        : this;
  }

  Incarnation withRechecked(boolean now) {
    return now == rechecked ? this : new Incarnation(deletesKnownUntil, editsSeenAt, now);
  }
}
