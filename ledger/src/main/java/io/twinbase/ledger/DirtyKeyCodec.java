package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.time.Instant;

/**
 * Encodes and decodes a dirty key. A dirty key that has neither a delete nor {@link
 * TouchedColumnTimes} has the format that the first release wrote into backlogs and relay messages.
 */
final class DirtyKeyCodec {
  // These take the place of the edit's time, and say what precedes that time.
  private static final Instant HISTORY_FOLLOWS = Instant.EPOCH.minusSeconds(2);
  private static final Instant DELETE_FOLLOWS = Instant.EPOCH.minusSeconds(3);

  private DirtyKeyCodec() {}

  static void write(LedgerEncoder out, DirtyKeys.DirtyKey dirtyKey) {
    out.key(dirtyKey.key());
    out.instant(dirtyKey.since());
    if (dirtyKey.explainsLoss()) {
      out.instant(DELETE_FOLLOWS);
      out.instant(dirtyKey.deletedAt());
    }
    if (!dirtyKey.history().isEmpty()) {
      out.instant(HISTORY_FOLLOWS);
      dirtyKey.history().write(out);
    }
    out.instant(dirtyKey.editedAt());
  }

  static DirtyKeys.DirtyKey read(LedgerDecoder in) {
    Key key = in.key();
    Instant since = in.instant();
    Instant deletedAt = DirtyKeys.NOT_DELETED;
    TouchedColumnTimes history = TouchedColumnTimes.NONE;
    Instant next = in.instant();
    if (next.equals(DELETE_FOLLOWS)) {
      deletedAt = in.instant();
      next = in.instant();
    }
    if (next.equals(HISTORY_FOLLOWS)) {
      history = TouchedColumnTimes.read(in);
      next = in.instant();
    }
    return new DirtyKeys.DirtyKey(key, since, next, deletedAt, history);
  }
}
