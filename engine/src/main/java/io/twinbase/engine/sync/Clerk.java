package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Marks;
import java.util.List;

/** Enters what is heard in the ledger. */
record Clerk(Ledger ledger, Stores stores, Rescanner rescanner) implements Hearer {
  @Override
  public void mark(Lane lane, Marks.Mark mark) {
    if (mark.explainsLoss()) {
      lane.route().standing().expiry(lane).ifPresent(expiry -> expiry.beforeDelete(mark));
    }
    ledger.marks().add(lane.id(), mark);
  }

  @Override
  public boolean markLinked(Lane lane, Links.Link link, Marks.Mark mark) {
    return ledger.marks().addLinked(lane.id(), link, mark);
  }

  @Override
  public void rekeyed(Lane lane, Key record) {
    Entry entry = ledger.records().get(lane.route().id(), record);
    if (!entry.isSpent()) {
      ledger.records().put(lane.route().id(), record, entry.salvaging(true));
    }
  }

  @Override
  public void expired(Lane lane, Key record) {
    lane.route().standing().expiry(lane).ifPresent(expiry -> expiry.expired(record));
  }

  @Override
  public void rescan(Lane lane) {
    if (stores.outage(List.of(lane.store())).isPresent()) {
      rescanner.restart(lane.id());
    } else {
      rescanner.schedule(lane);
    }
  }

  /** A mapping that has yet to finish its copy has nothing to repair. */
  @Override
  public void repairing(Lane lane) {
    if (!lane.route().state().task().copies()) {
      ledger.audits().update(lane.id(), state -> state.repairing(0));
    }
  }

  @Override
  public void wiped(Lane lane, String dataset) {
    if (knowsRows(lane, dataset)) {
      lane.route().standing().pauseForWipe(lane.side(), new Place(lane.store(), dataset));
    }
  }

  private boolean knowsRows(Lane lane, String dataset) {
    if (dataset.equals(lane.endpoint().dataset().name())) {
      return !ledger.records().isEmpty(lane.route().id());
    }
    return lane.endpoint().written().stream().anyMatch(table -> table.name().equals(dataset))
        && ledger.links().holdsRowsOf(lane.id(), dataset);
  }
}
