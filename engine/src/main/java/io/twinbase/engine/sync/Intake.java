package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.engine.journal.Journals;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.spi.Feed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what the feeds announce into marks, and saves the feeds' positions behind them. */
final class Intake implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Intake.class);
  private static final Duration CHECKPOINT_EVERY = Duration.ofSeconds(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Stores stores;
  private final Rescanner rescanner;
  private final Echoes echoes;
  private final Journals journals;
  private final Consumer<String> fence;
  private final Map<String, FeedPump> pumps = new LinkedHashMap<>();
  private final Map<Place, List<Lane>> watchers = new LinkedHashMap<>();
  private final Map<String, String> unsaved = new LinkedHashMap<>();
  private final Map<String, String> acknowledged = new HashMap<>();
  private Instant nextCheckpoint = Instant.EPOCH;

  /** {@code fence} writes to a store's receipt, and checks that against the ledger. */
  Intake(
      Ledger ledger,
      Scheduler scheduler,
      Stores stores,
      Rescanner rescanner,
      Echoes echoes,
      Journals journals,
      Consumer<String> fence) {
    this.journals = journals;
    this.echoes = echoes;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.stores = stores;
    this.rescanner = rescanner;
    this.fence = fence;
  }

  /** Opens a store's feed for the lanes that send from it. */
  void follow(String name, List<Dataset> watched, List<Lane> lanes) {
    Store store = stores.get(name);
    Optional<String> position = ledger.checkpoints().position(name);
    FeedPump pump = new FeedPump(name, store.watch(watched, position.orElse(null)), scheduler);
    pumps.put(name, pump);
    position.ifPresent(saved -> acknowledged.put(name, saved));
    pump.correctBy(Clocks.ahead(store, scheduler::now));
    for (Lane lane : lanes) {
      lane.endpoint()
          .watched()
          .forEach(
              dataset ->
                  watchers
                      .computeIfAbsent(new Place(name, dataset.name()), unused -> new ArrayList<>())
                      .add(lane));
      if (position.isEmpty()) {
        rescanner.schedule(lane);
      }
    }
    if (position.isEmpty()) {
      journals.hear(name, List.of(new FeedEvent.Gap("the place in its source's log was lost")));
    }
    pump.start();
  }

  /**
   * Removes the capture of a store that is no longer followed, which would otherwise fill its disk.
   */
  void leave(String name) {
    if (ledger.checkpoints().position(name).isPresent()) {
      stores
          .get(name)
          .unwatch()
          .forEach(
              thing ->
                  LOG.info("Removed {} from store {}, which is no longer followed", thing, name));
      ledger.checkpoints().position(name, null);
    }
  }

  BooleanSupplier barrier(String store) {
    return requireNonNull(pumps.get(store)).feed().barrier();
  }

  Optional<Feed.Sweep> sweepOf(String store) {
    return Optional.ofNullable(pumps.get(store)).flatMap(pump -> pump.feed().sweep());
  }

  void correctClock(Vitals vitals) {
    Optional.ofNullable(pumps.get(vitals.store()))
        .ifPresent(pump -> pump.correctBy(vitals.clockAhead()));
  }

  /** Marks all that has arrived, and says whether anything had. */
  boolean drain() {
    boolean any = false;
    for (Map.Entry<String, FeedPump> pump : pumps.entrySet()) {
      any |= Stores.at(pump.getKey(), () -> take(pump.getKey(), pump.getValue()));
    }
    return any;
  }

  private boolean take(String store, FeedPump pump) {
    Map<Echoes.Batch, List<FeedEvent.Change>> changes = new LinkedHashMap<>();
    Set<Place> doubted = new LinkedHashSet<>();
    String position = null;
    Set<Place> recomputed = new LinkedHashSet<>();
    List<FeedEvent> events = arrived(store, pump);
    for (FeedEvent event : events) {
      if (event instanceof FeedEvent.Change change) {
        sort(store, change, Echoes.Batch.OTHERS, changes);
      } else if (event instanceof FeedEvent.Echo echo) {
        sort(store, echo.change(), echo.batch(), changes);
      } else if (event instanceof FeedEvent.Doubt doubt) {
        doubted.add(new Place(store, doubt.dataset()));
      } else if (event instanceof FeedEvent.Recomputed each) {
        recomputed.add(new Place(store, each.dataset()));
      } else if (event instanceof FeedEvent.Gap gap) {
        LOG.warn(
            "Store {} has lost history, as {}. Its records are read again, which needs nothing of"
                + " you",
            store,
            gap.reason());
        watchers.keySet().stream()
            .filter(place -> place.store().equals(store))
            .forEach(doubted::add);
      } else if (event instanceof FeedEvent.Wipe wipe) {
        doubted.add(new Place(store, wipe.dataset()));
        pauseForWipe(new Place(store, wipe.dataset()));
      } else if (event instanceof FeedEvent.Position reached) {
        position = reached.token();
      }
    }
    if (doubted.stream().anyMatch(stores::isOutdated)) {
      // The position stays behind, so the next session hears all of this again.
      throw Reopen.forSchema();
    }
    Stream.concat(doubted.stream(), recomputed.stream())
        .flatMap(place -> watchersOf(place).stream())
        .distinct()
        .forEach(rescanner::schedule);
    Instant now = scheduler.now();
    changes.forEach(
        (batch, its) ->
            batch
                .lane()
                .endpoint()
                .trace(
                    its,
                    new LaneMarker(
                        ledger, rescanner, batch.lane(), pump, now, echoes.heard(batch))));
    boolean sealed = journals.hear(store, events);
    if (position != null) {
      unsaved.put(store, position);
    }
    // Without it, a commit would hold images that the next start hears again.
    if (sealed && unsaved.containsKey(store)) {
      ledger.checkpoints().position(store, unsaved.get(store));
    }
    if (!doubted.isEmpty()) {
      // A doubt may be a backup being loaded. And once this commit is through, its cause is
      // visible.
      fence.accept(store);
      nextCheckpoint = Instant.EPOCH;
    }
    return !changes.isEmpty() || !doubted.isEmpty() || !recomputed.isEmpty();
  }

  private void sort(
      String store,
      FeedEvent.Change change,
      long batch,
      Map<Echoes.Batch, List<FeedEvent.Change>> changes) {
    for (Lane lane : watchersOf(new Place(store, change.dataset()))) {
      changes
          .computeIfAbsent(new Echoes.Batch(lane, batch), unused -> new ArrayList<>())
          .add(change);
    }
  }

  private List<FeedEvent> arrived(String store, FeedPump pump) {
    if (pump.hasChoked()) {
      // From the same position, the next session would meet the same event.
      ledger.giveUpPosition(store);
      throw Problem.unreachable(
          "An event in the log of store " + store + " is too large for Java's heap.",
          "It is skipped, and the store's records are read again.",
          null);
    }
    return pump.drain();
  }

  private List<Lane> watchersOf(Place place) {
    return watchers.getOrDefault(place, List.of());
  }

  private void pauseForWipe(Place place) {
    for (Lane lane : watchersOf(place)) {
      if (knowsRows(lane, place.dataset())) {
        lane.route().standing().pauseForWipe(lane.side(), place);
      }
    }
  }

  private boolean knowsRows(Lane lane, String dataset) {
    if (dataset.equals(lane.endpoint().dataset().name())) {
      return !ledger.records().isEmpty(lane.route().id());
    }
    return lane.endpoint().written().stream().anyMatch(table -> table.name().equals(dataset))
        && ledger.links().holdsRowsOf(lane.id(), dataset);
  }

  /**
   * A row was found gone. If a cascade took it, no feed says so, and it may have taken others with
   * it.
   */
  void rowLost(String store, String table, Key row) {
    Marks.Mark mark = new Marks.Mark(row, scheduler.now(), Debt.UNKNOWN, Debt.UNKNOWN);
    for (Lane lane : watchersOf(new Place(store, table))) {
      if (lane.endpoint().isLinked()) {
        ledger.marks().addLinked(lane.id(), new Links.Link(table, row, true), mark);
      }
    }
  }

  /**
   * Marks all that any store committed before this call. It does not commit the ledger.
   *
   * @return false if that took longer than {@code patience}
   */
  boolean catchUp(Duration patience) {
    return catchUp(patience, () -> {});
  }

  boolean catchUp(Duration patience, Runnable meanwhile) {
    Instant deadline = scheduler.now().plus(patience);
    List<BooleanSupplier> barriers =
        pumps.entrySet().stream()
            .map(pump -> Stores.at(pump.getKey(), pump.getValue().feed()::barrier))
            .toList();
    while (true) {
      boolean passed = barriers.stream().allMatch(BooleanSupplier::getAsBoolean);
      drain();
      if (passed || scheduler.now().isAfter(deadline)) {
        return passed;
      }
      meanwhile.run();
      scheduler.pause(Duration.ofMillis(2));
    }
  }

  /** Commits the ledger, now and then with the feeds' positions. */
  void commit() {
    if (scheduler.now().isBefore(nextCheckpoint)) {
      ledger.commit();
    } else {
      checkpoint();
    }
  }

  /**
   * A position is saved with the marks before it, and the store is told only once both are durable.
   */
  void checkpoint() {
    unsaved.entrySet().removeAll(acknowledged.entrySet());
    unsaved.forEach(ledger.checkpoints()::position);
    ledger.commit();
    unsaved.forEach(
        (store, position) ->
            Stores.on(store, () -> requireNonNull(pumps.get(store)).feed().acknowledge(position)));
    acknowledged.putAll(unsaved);
    unsaved.clear();
    nextCheckpoint = scheduler.now().plus(CHECKPOINT_EVERY);
  }

  @Override
  public void close() {
    pumps.values().forEach(FeedPump::close);
  }
}
