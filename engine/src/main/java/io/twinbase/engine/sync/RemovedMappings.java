package io.twinbase.engine.sync;

import io.twinbase.config.Config;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.KeyScan;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keeps the last-read versions of a mapping that is taken out of the configuration. When the
 * mapping returns, under any name, it is compared with them, and so replicates the edits and
 * deletes that were made meanwhile.
 *
 * <p>Those versions are a base for merging only while nothing else has replicated between the
 * mapping's sides. Otherwise one edit would appear on both sides, and a sum would count twice. So
 * they are forgotten whenever that is in doubt, and the mapping's return is then a first start.
 */
public final class RemovedMappings {
  private static final int PAGE = 1000;

  private final Ledger ledger;

  public RemovedMappings(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Takes a mapping that the configuration no longer has out of service. */
  void retire(Mappings.State state, Instant now) {
    if (state.task() == Mappings.Task.REMOVED && state.pause() == null) {
      return;
    }
    if (!canResume(state)) {
      ledger.mappings().remove(state);
      return;
    }
    // They are opened again when the mapping returns.
    ConflictLog log = ledger.conflicts();
    log.ids(new ConflictLog.Filter(state.id(), true))
        .forEach(id -> log.get(id).ifPresent(open -> log.update(id, open.conflict(), false, now)));
    ledger
        .mappings()
        .save(state.pausedFor(null).with(Mappings.Task.FOLLOW).with(Mappings.Task.REMOVED));
  }

  /** A copy or a restore cannot go on later, and some pauses mean that the entries are void. */
  private boolean canResume(Mappings.State state) {
    Mappings.Pause pause = state.pause();
    return !state.task().copies()
        && state.task() != Mappings.Task.RESTORE
        && (pause == null || pause.cause().compareTo(Mappings.Cause.WIPED) < 0)
        && ledger.tallies().of(state.id()) > 0;
  }

  /** The mapping whose records one that is not running would carry on with. */
  public Optional<Mappings.State> predecessorOf(Wired wired) {
    List<Mappings.State> all = List.copyOf(ledger.mappings().all().values());
    boolean running =
        all.stream()
            .anyMatch(state -> state.name().equals(wired.mapping().name()) && !isRemoved(state));
    return running || !wired.missing().isEmpty()
        ? Optional.empty()
        : all.stream()
            .filter(state -> wired.layout().continues(state.layout()))
            .filter(state -> wired.layout().retypedKey(state.layout()).isEmpty())
            .filter(this::canResume)
            .findFirst();
  }

  /**
   * Gives a mapping that is starting the records of its predecessor, and says whether it had one.
   * Its layout is left outdated, so that they are carried over and both sides are read again.
   */
  boolean resume(Route route) {
    Mappings.State earlier =
        predecessorOf(route.wired()).filter(RemovedMappings::isRemoved).orElse(null);
    if (earlier == null) {
      return false;
    }
    if (earlier.id() != route.id()) {
      ledger.mappings().forgetRecords(route.state());
      moveRecords(earlier, route);
    }
    route.become(route.state().with(earlier.layout().outdated()).with(Mappings.Task.FILL));
    return true;
  }

  private void moveRecords(Mappings.State from, Route to) {
    KeyScan keys =
        KeyScan.paged(null, (after, limit) -> ledger.records().keysAfter(from.id(), after, limit));
    for (List<Key> page = keys.next(PAGE); !page.isEmpty(); page = keys.next(PAGE)) {
      for (Key key : page) {
        Entry entry = ledger.records().get(from.id(), key);
        ledger.records().put(to.id(), key, entry);
        ledger.tallies().follow(to.id(), Entry.NONE, entry);
      }
    }
    ledger.trash().moveAll(from.id(), to.id());
    ledger.conflicts().moveAll(from.id(), to.id());
    ledger.mappings().remove(from);
  }

  /** A table or collection that a start has to create has not lost its records by deletes. */
  void forgetIfRecreated(Wired wired, Stores stores) {
    Place documents = wired.mapping().places().get(wired.mapping().columnSide().other());
    forget(
        state ->
            state.layout().hasIdsOf(wired.mapping())
                && (!wired.missing().isEmpty()
                    || (stores.all().get(documents.store()) instanceof DocumentStore store
                        && !Stores.at(documents.store(), store::names)
                            .contains(documents.dataset()))));
  }

  /** No mapping is there to finalize the batch, so its records would not show it. */
  void forgetIfInDoubt(Config config) {
    boolean inDoubt =
        config.stores().stream()
            .flatMap(store -> ledger.checkpoints().batches(store.name()).stream())
            .anyMatch(batches -> batches.intended() > 0);
    forget(
        state ->
            inDoubt
                && !Stream.of(Side.values()).map(state::lane).allMatch(ledger.outbox()::isEmpty));
  }

  /** Forgets those of which the running mappings read one side and write the other. */
  void forgetIfBypassed(List<Route> routes) {
    forget(
        state -> {
          List<Place> read = placesIn(state.layout(), routes, true);
          return placesIn(state.layout(), routes, false).stream()
              .anyMatch(
                  written ->
                      read.stream().anyMatch(place -> areOpposite(state.layout(), place, written)));
        });
  }

  private static boolean areOpposite(Layout layout, Place one, Place other) {
    return !one.store().equals(other.store())
        || (!one.equals(other) && isRoot(layout, one) && isRoot(layout, other));
  }

  private static List<Place> placesIn(Layout layout, List<Route> routes, boolean read) {
    return routes.stream()
        .flatMap(route -> route.lanes().stream())
        .filter(lane -> read ? lane.sends() : lane.opposite().sends())
        .flatMap(
            lane ->
                (read ? lane.endpoint().watched() : lane.endpoint().written())
                    .stream()
                        .map(dataset -> new Place(lane.store(), dataset.name()))
                        .filter(
                            place ->
                                isRoot(layout, place)
                                    || (lane.holdsRows() && isEmbedded(layout, place))))
        .toList();
  }

  /** A layout's identity begins with its two places. */
  private static boolean isRoot(Layout layout, Place place) {
    return (" " + layout.identity()).contains(" " + place + " ");
  }

  private static boolean isEmbedded(Layout layout, Place table) {
    return (" " + layout.identity()).contains(" " + table.store() + ".")
        && layout.hasTable(table.store(), table.dataset());
  }

  /** A store has gone back in time, so its old values would pass for edits. */
  void forgetAll() {
    forget(state -> true);
  }

  private void forget(Predicate<Mappings.State> isVoid) {
    ledger.mappings().all().values().stream()
        .filter(state -> isRemoved(state) && ledger.tallies().of(state.id()) > 0)
        .filter(isVoid)
        .forEach(ledger.mappings()::forgetRecords);
  }

  private static boolean isRemoved(Mappings.State state) {
    return state.task() == Mappings.Task.REMOVED;
  }
}
