package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.ExpiredDocuments;
import io.twinbase.core.reconcile.KeyReuse;
import io.twinbase.core.reconcile.MissingEmbeds;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Sighting;
import io.twinbase.core.record.RowPath;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Marks;
import java.util.List;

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
    Entry restored =
        RestorePlan.of(lane, mark, entry, found)
            .map(plan -> enter(lane, mark, entry, plan.apply()))
            .orElse(entry);
    return lane.holdsRows() || !lane.sends() ? restored : keepRows(lane, mark, restored, found);
  }

  /** Keeps the rows of a document that has expired, or that lacks an embed. */
  private Entry keepRows(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    Mapping mapping = lane.route().mapping();
    ExpiryMonitor expiry = lane.route().standing().expiry(lane).orElse(null);
    boolean gone = !found.content().exists();
    boolean expired =
        (gone || mark.explainsLoss()) && expiry != null && expiry.keepsRowsOf(mark, entry);
    // A new document under an old key has no claim to the old document's rows.
    if (gone || isReplaced(lane, mark, entry, found)) {
      return expired && entry.seen(lane.side()).exists()
          ? enter(lane, mark, entry, ExpiredDocuments.keepRows(mapping, entry))
          : entry;
    }
    Entry next = reinstateEmbeds(lane, mark, entry, found);
    if (expiry != null && ExpiryCheck.keepsRows(mapping) && expiry.expiresUnannounced()) {
      next = enter(lane, mark, next, ExpiredDocuments.keepColumns(mapping, next, found.content()));
    }
    next = retainMissingEmbeds(lane, mark, next, found);
    return enter(lane, mark, next, found.stripped(mapping, next).retain(mark.editedAt()));
  }

  private static boolean isReplaced(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    if (!mark.hasDeletes()) {
      return false;
    }
    Sighting sighting = EditDating.sighting(lane, new Read(mark, found, entry, mark.since()), true);
    return new KeyReuse(lane.route().mapping(), entry, sighting)
        .replacedRows()
        .contains(RowPath.ROOT);
  }

  private Entry reinstateEmbeds(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    Route route = lane.route();
    List<RowPath> returned =
        MissingEmbeds.returnedRows(route.mapping(), entry, found.survey().missingEmbeds());
    // A row whose delete was discarded is in the merged content alone, like a retained row.
    if (!returned.isEmpty() && route.standing().hasDiscarded(mark.key())) {
      returned = returned.stream().filter(found.content()::has).toList();
    }
    if (returned.isEmpty()) {
      return entry;
    }
    return enter(
        lane,
        mark,
        entry,
        MissingEmbeds.reinstate(route.mapping(), entry, returned, found.content()));
  }

  private Entry retainMissingEmbeds(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    if (found.survey().missingEmbeds().isEmpty() || acceptsDeletes(lane)) {
      return entry;
    }
    Outcome outcome =
        MissingEmbeds.retain(
            lane.route().mapping(), entry, found.survey().missingEmbeds(), mark.editedAt());
    return enter(lane, mark, entry, outcome);
  }

  private Entry enter(Lane lane, Marks.Mark mark, Entry before, Entry after) {
    return enter(lane, mark, before, new Outcome(after, List.of()));
  }

  private Entry enter(Lane lane, Marks.Mark mark, Entry before, Outcome outcome) {
    if (outcome.entry().equals(before)) {
      return before;
    }
    books.enter(lane.route(), mark.key(), before, outcome, mark.since());
    return books.entry(lane.route(), mark.key());
  }

  /** Whether a person has said that all that a side has lost is to be deleted. */
  static boolean acceptsDeletes(Lane lane) {
    Mappings.State state = lane.route().state();
    return state.task() == Mappings.Task.ACCEPT_DELETES && state.lost().contains(lane.side());
  }

  static Sighting.Mode modeOf(Lane lane) {
    Mappings.State state = lane.route().state();
    return switch (state.task()) {
      case COPY, PREFER_FIRST, PREFER_SECOND -> Sighting.Mode.COPYING;
      // The mapping may have gained fields while it was paused.
      case FILL, ACCEPT_DELETES, RESTORE -> Sighting.Mode.FILLING;
      case FOLLOW, REMOVED -> Sighting.Mode.LIVE;
    };
  }
}
