package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.time.Instant;

/**
 * Encodes and decodes a dirty key, without the time of its delete. A dirty key that has no {@link
 * TouchedColumnTimes} has the format that earlier releases wrote into backlogs and relay messages.
 */
final class DirtyKeyCodec {
  /** Takes the place of the edit's time, to signal that a history precedes that time. */
  private static final Instant HISTORY_FOLLOWS = Instant.EPOCH.minusSeconds(2);

  private DirtyKeyCodec() {}

  static void write(LedgerEncoder out, DirtyKeys.DirtyKey dirtyKey) {
    out.key(dirtyKey.key());
    out.instant(dirtyKey.since());
    if (!dirtyKey.history().isEmpty()) {
      out.instant(HISTORY_FOLLOWS);
      dirtyKey.history().write(out);
    }
    out.instant(dirtyKey.editedAt());
  }

  static DirtyKeys.DirtyKey read(LedgerDecoder in) {
    Key key = in.key();
    Instant since = in.instant();
    Instant next = in.instant();
    if (!next.equals(HISTORY_FOLLOWS)) {
      return new DirtyKeys.DirtyKey(key, since, next, DirtyKeys.NOT_DELETED);
    }
    TouchedColumnTimes history = TouchedColumnTimes.read(in);
    return new DirtyKeys.DirtyKey(key, since, in.instant(), DirtyKeys.NOT_DELETED, history);
  }
}
