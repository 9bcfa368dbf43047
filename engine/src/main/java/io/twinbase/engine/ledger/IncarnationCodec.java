package io.twinbase.engine.ledger;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Incarnation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * The binary form of an entry's two {@link Incarnation}s. Their times mostly repeat others of the
 * entry, so each is the index of an earlier time, or the next index and then the time itself.
 */
final class IncarnationCodec {
  private final List<Instant> known = new ArrayList<>();

  IncarnationCodec(Sides<Entry.View> views) {
    known.add(views.first().seenAt());
    known.add(views.second().seenAt());
  }

  void write(Encoder out, Sides<Entry.View> views) {
    for (Side side : Side.values()) {
      Incarnation incarnation = views.get(side).incarnation();
      write(out, incarnation.deletesKnownUntil());
      write(out, incarnation.editsSeenAt());
      write(out, incarnation.unrecognisedAt());
      out.flag(incarnation.rechecked());
    }
  }

  private void write(Encoder out, Instant moment) {
    int index = known.indexOf(moment);
    out.number(index < 0 ? known.size() : index);
    if (index < 0) {
      out.instant(moment);
      known.add(moment);
    }
  }

  Sides<Entry.View> read(Decoder in, Sides<Entry.View> views) {
    return new Sides<>(read(in, views.first()), read(in, views.second()));
  }

  private Entry.View read(Decoder in, Entry.View view) {
    return new Entry.View(
        view.seen(),
        view.seenAt(),
        view.owed(),
        view.derivedOwed(),
        new Incarnation(instant(in), instant(in), instant(in), in.flag()));
  }

  private Instant instant(Decoder in) {
    int index = (int) in.number();
    if (index == known.size()) {
      known.add(in.instant());
    }
    return known.get(index);
  }
}
