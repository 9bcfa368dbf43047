package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Sighting;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Marks;

/** Decides which of the rows and fields that a reading lacks are deletes to replicate. */
final class LossRules {
  private final Books books;

  LossRules(Books books) {
    this.books = books;
  }

  /**
   * Deals with the losses that are no deletes, before the reading is merged.
   *
   * @return the record's entry as the ledger has it afterwards
   */
  Entry beforeMerge(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    return entry;
  }

  static Sighting.Mode modeOf(Lane lane, Marks.Mark mark) {
    Mappings.State state = lane.route().state();
    return switch (state.task()) {
      case COPY, PREFER_FIRST, PREFER_SECOND -> Sighting.Mode.COPYING;
      // The mapping may have gained fields while it was paused.
      case FILL, ACCEPT_DELETES -> Sighting.Mode.FILLING;
      // Deletes that were announced, or made on the side that lost nothing, are meant.
      case RESTORE ->
          !state.lost().contains(lane.side()) || mark.explainsLoss()
              ? Sighting.Mode.FILLING
              : lane.holdsRows() ? Sighting.Mode.RESTORING_ROWS : Sighting.Mode.RESTORING;
      case FOLLOW, REMOVED -> Sighting.Mode.LIVE;
    };
  }
}
