package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Restoration;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Trash;
import io.twinbase.spi.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks the parents of a restored record again before it is written. A restore can be parked for
 * any time. Meanwhile its parent may be deleted, or the parent's own restore may be given up, and a
 * stranger may take the key.
 */
record RestoreGate(Ledger ledger, Scheduler scheduler, Books books, DeletedParents parents) {
  private static final Logger LOG = LoggerFactory.getLogger(RestoreGate.class);

  /**
   * Whether a parcel may be written now. If not, its restore has been given up, or {@code hold} has
   * been told why it waits.
   */
  boolean admits(Lane lane, Courier.Parcel parcel, Consumer<Refusal> hold) {
    Route route = lane.route();
    boolean isFirstWrite = route.mapping().oneWay() || lane.side() == route.mapping().columnSide();
    if (route.parents().isEmpty() || !isFirstWrite || !parcel.write().restores()) {
      return true;
    }
    Key key = parcel.item().key();
    for (Trash.Item item : ledger.trash().of(route.id(), key)) {
      for (DeletedParents.Parent parent :
          item.restoring()
              ? parents.of(lane, item, parcel.write())
              : List.<DeletedParents.Parent>of()) {
        Trash.Item its = parent.item();
        if (its != null
            && its.restoring()
            && isFreeOfStrangers(parent.mapping().beside(lane), its.key())) {
          continue;
        }
        // Another partition may have yet to begin the parent's restore.
        if (ledger.isSplit() || (its != null && its.restoring())) {
          hold.accept(
              new Refusal(
                  Refusal.Kind.BLOCKED, parent.describe() + "; it waits until that is restored"));
        } else {
          giveUp(lane, item, parent);
        }
        return false;
      }
    }
    return true;
  }

  /**
   * Whether a key is vacant or has the restored parent. The ledger may not know of a stranger yet.
   */
  private boolean isFreeOfStrangers(Lane target, Key parent) {
    return books.entryAnywhere(target.route(), parent).seen(target.side()).exists()
        || target
            .ask(() -> target.endpoint().lacking(Map.of(parent, Set.of())), scheduler)
            .filter(lacking -> lacking.contains(parent))
            .isPresent();
  }

  private void giveUp(Lane lane, Trash.Item item, DeletedParents.Parent parent) {
    Route route = lane.route();
    Entry entry = books.entry(route, item.key());
    Entry cancelled = Restoration.cancel(route.mapping(), entry, lane.side());
    books.enter(route, item.key(), entry, new Outcome(cancelled, List.of()), scheduler.now());
    LOG.warn(
        "Mapping {}: item {} stays in the trash, because the record of {} that it refers to was"
            + " deleted",
        route.mapping().name(),
        item.id(),
        parent.mapping().route().mapping().name());
  }
}
