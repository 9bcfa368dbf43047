package io.twinbase.ledger;

import io.twinbase.core.value.Key;
import java.time.Instant;

/**
 * The binary form of a mark, without the time of its delete. A mark that has no {@link
 * ChangeHistory} has the form that earlier releases wrote into backlogs and letters.
 */
final class DirtyKeyCodec {
  /** Stands in the place of the edit's time, and says that a history comes before that time. */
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
    ChangeHistory history = ChangeHistory.read(in);
    return new DirtyKeys.DirtyKey(key, since, in.instant(), DirtyKeys.NOT_DELETED, history);
  }
}
