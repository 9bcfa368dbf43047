package io.twinbase.engine.ledger;

import io.twinbase.core.value.Key;
import java.time.Instant;

/**
 * The binary form of a mark, without the time of its delete. A mark that has no {@link
 * ChangeHistory} has the form that earlier releases wrote into backlogs and letters.
 */
final class MarkCodec {
  /** Stands in the place of the edit's time, and says that a history comes before that time. */
  private static final Instant HISTORY_FOLLOWS = Instant.EPOCH.minusSeconds(2);

  private MarkCodec() {}

  static void write(Encoder out, Marks.Mark mark) {
    out.key(mark.key());
    out.instant(mark.since());
    if (!mark.history().isEmpty()) {
      out.instant(HISTORY_FOLLOWS);
      mark.history().write(out);
    }
    out.instant(mark.editedAt());
  }

  static Marks.Mark read(Decoder in) {
    Key key = in.key();
    Instant since = in.instant();
    Instant next = in.instant();
    if (!next.equals(HISTORY_FOLLOWS)) {
      return new Marks.Mark(key, since, next, Marks.NOT_DELETED);
    }
    ChangeHistory history = ChangeHistory.read(in);
    return new Marks.Mark(key, since, in.instant(), Marks.NOT_DELETED, history);
  }
}
