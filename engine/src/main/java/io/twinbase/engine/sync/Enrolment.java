package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.Objects.requireNonNull;

import io.twinbase.config.Config;
import io.twinbase.config.Shape;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.ledger.KnownSchema;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.LayoutChange;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.KeyScan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings the ledger into line with the configuration and the tables: new, changed, unfit and
 * removed mappings.
 */
final class Enrolment {
  private static final Logger LOG = LoggerFactory.getLogger(Enrolment.class);
  private static final int PAGE = 1000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Rescanner rescanner;
  private final Role role;
  private final RemovedMappings removed;

  Enrolment(Ledger ledger, Scheduler scheduler, Books books, Rescanner rescanner, Role role) {
    this.role = role;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.rescanner = rescanner;
    removed = new RemovedMappings(ledger);
  }

  /** A changed mapping is not yet fit for use: see {@link #update}. */
  Roster enrol(Config config, Stores stores, Wiring wiring) {
    Map<String, Standing> standings = new LinkedHashMap<>();
    Standing.of(config, ledger).forEach(standing -> standings.put(standing.name(), standing));
    ledger.mappings().all().values().stream()
        .filter(state -> !standings.containsKey(state.name()))
        .forEach(state -> removed.retire(state, scheduler.now()));
    removed.forgetIfInDoubt(config);
    List<Route> routes = new ArrayList<>();
    for (Wired wired : wiring.watchable()) {
      Standing standing = requireNonNull(standings.get(wired.mapping().name()));
      Route route = new Route(wired, standing, wiring.obstacle(standing.spec()).isPresent());
      if (!route.isHeld()) {
        defer(route, config);
        start(route);
        recordSchema(route, wiring.tracker(standing.name()));
      }
      monitorExpiry(route, stores);
      routes.add(route);
    }
    wiring
        .unfit()
        .forEach(
            (name, problem) ->
                setAside(requireNonNull(standings.get(name)), problem, stores, wiring));
    Wildcards.leftOut(config, stores)
        .forEach((name, reason) -> LOG.info("Mapping {} is left out: {}", name, reason));
    removed.forgetIfBypassed(routes);
    return new Roster(List.copyOf(standings.values()), routes);
  }

  /** Behind a gateway, a person says when each table is copied, and how. */
  private static void defer(Route route, Config config) {
    boolean migrates = Handover.canMigrate(route.wired(), config);
    if (migrates && route.state().task() == Mappings.Task.REMOVED) {
      route.standing().awaitMigration();
    } else if (!migrates && route.state().awaitsMigration()) {
      route.become(route.state().pausedFor(null));
    }
  }

  private void start(Route route) {
    if (route.state().task() == Mappings.Task.REMOVED
        && (route.state().awaitsMigration() || !removed.resume(route))) {
      ledger.mappings().forgetRecords(route.state());
      route.become(route.state().with(route.wired().layout()).with(Mappings.Task.COPY));
      reunite(route);
      route.lanes().forEach(rescanner::schedule);
    } else if (route.mapping().oneWay() && hasEmptyTarget(route)) {
      ledger.mappings().forgetRecords(route.state());
      route.become(route.state().with(Mappings.Task.COPY));
      rescanner.schedule(route.lane(FIRST));
    }
  }

  private static void recordSchema(Route route, SchemaTracker tracker) {
    Mapping mapping = route.mapping();
    tracker
        .followedRenames(mapping, tracker.before())
        .forEach(rename -> LOG.info("Mapping {}: {}", mapping.name(), rename));
    new InsertWarnings(route.wired(), tracker)
        .news()
        .forEach(warning -> LOG.warn("{}", warning.getMessage()));
    KnownSchema schema = tracker.now(mapping);
    if (!schema.equals(route.state().schema())) {
      route.become(route.state().with(schema));
    }
  }

  /** A held mapping still has its deletes marked, so its monitor works whenever its store does. */
  private void monitorExpiry(Route route, Stores stores) {
    Lane lane = route.lane(route.mapping().columnSide().other());
    if (lane.sends() && stores.all().get(lane.store()) instanceof DocumentStore) {
      ExpiryMonitor monitor = new ExpiryMonitor(lane, ledger, scheduler);
      route.standing().monitorExpiry(monitor);
      monitor.refresh();
    }
  }

  private void reunite(Route route) {
    if (role instanceof Role.Relay) {
      Splittable.requireOwnIds(route.wired());
    }
    Reunion.hold(route.wired());
  }

  /**
   * A one-way target has no feed to say that it was dropped. Another partition may have begun to
   * fill it again.
   */
  private boolean hasEmptyTarget(Route route) {
    Endpoint target = route.lane(SECOND).endpoint();
    Map<Key, Set<Links.Link>> written = new HashMap<>();
    ledger.records().keysAfter(route.id(), null, ledger.isSplit() ? PAGE : 1).stream()
        .filter(key -> books.entry(route, key).seen(SECOND).exists())
        .forEach(key -> written.put(key, Set.of()));
    return route.isActive()
        && !written.isEmpty()
        && route
            .lane(SECOND)
            .ask(
                () ->
                    ledger.isSplit()
                        ? target.lacking(written).size() == written.size()
                        : target.store().scan(target.dataset(), null).next(1).isEmpty(),
                scheduler)
            .orElse(false);
  }

  /** Not all of its changes are heard from now on, so it is read again once it fits. */
  private void setAside(Standing standing, Problem problem, Stores stores, Wiring wiring) {
    LOG.warn("Mapping {} is paused until it fits again: {}", standing.name(), problem.getMessage());
    Mappings.State state = standing.state();
    for (Side side : standing.spec().oneWay() ? List.of(FIRST) : List.of(FIRST, SECOND)) {
      rescanner.restart(state.lane(side));
      for (Place table :
          stores
              .tablesOf(standing.spec(), side)
              .filter(place -> stores.describe(place).isEmpty())
              .toList()) {
        if (table.equals(stores.tablesOf(standing.spec(), side).findFirst().orElseThrow())
            ? !ledger.records().isEmpty(state.id())
            : ledger.links().holdsRowsOf(state.lane(side), table.dataset())) {
          standing.pauseForWipe(side, table);
        }
      }
    }
    if (wiring.doubtsColumns(standing.name())) {
      // A column that may only have been renamed must not count as dropped.
      return;
    }
    List<Side> tableSides =
        Stream.of(Side.values())
            .filter(side -> stores.catalogs().containsKey(standing.spec().place(side).store()))
            .toList();
    for (Side side : tableSides) {
      forEachTable(
          standing.spec().place(side),
          standing.spec().shape(),
          RowPath.ROOT,
          (path, place) ->
              stores
                  .describe(place)
                  .ifPresent(
                      table ->
                          standing.become(
                              standing
                                  .state()
                                  .with(
                                      standing
                                          .state()
                                          .layout()
                                          .having(
                                              side,
                                              side != tableSides.get(0),
                                              path,
                                              side == tableSides.get(0)
                                                  ? wiring.recordNames(standing.name(), table)
                                                  : table.columnNames())))));
    }
  }

  private static void forEachTable(
      Place table, Shape shape, RowPath path, BiConsumer<RowPath, Place> visitor) {
    visitor.accept(path, table);
    shape
        .embeds()
        .forEach(
            embed -> {
              if (embed.through() == null) {
                forEachTable(
                    new Place(table.store(), embed.table().text()),
                    embed.shape(),
                    path.child(embed.nodeName(), Key.NONE),
                    visitor);
              }
            });
  }

  static boolean hasChanged(Route route) {
    return !route.isHeld() && !route.wired().layout().equals(route.state().layout());
  }

  /** Carries a changed mapping's records over, or failing that starts it afresh. */
  void update(Route route) {
    Mappings.State state = route.state();
    Layout layout = route.wired().layout();
    Optional<String> retyped =
        layout
            .retypedKey(state.layout())
            .filter(
                column ->
                    layout.continues(state.layout()) && !ledger.records().isEmpty(state.id()));
    boolean continues = layout.continues(state.layout()) && retyped.isEmpty();
    Mappings.Task task = state.task();
    // What a person has chosen for lost records must outlast the change.
    route.become(
        state
            .with(layout)
            .with(
                !continues && !task.copies()
                    ? Mappings.Task.COPY
                    : task == Mappings.Task.FOLLOW ? Mappings.Task.FILL : task));
    if (continues) {
      reshape(route, new LayoutChange(state.layout(), layout));
    } else {
      ledger.mappings().forgetRecords(state);
      if (retyped.isPresent()) {
        ledger.aliases(route.mapping()).clear();
      }
      reunite(route);
    }
    retyped.ifPresent(
        column ->
            route
                .standing()
                .pauseUntilPreferred(
                    "The key column "
                        + column
                        + " has been given another kind of type or time zone, so the other side's"
                        + " keys may no longer match. Convert or remove them first."));
    route.lanes().forEach(lane -> ledger.scans().remove(lane.id()));
    route.lanes().forEach(rescanner::schedule);
  }

  private void reshape(Route route, LayoutChange change) {
    KeyScan keys =
        KeyScan.paged(null, (after, limit) -> ledger.records().keysAfter(route.id(), after, limit));
    for (List<Key> page = keys.next(PAGE); !page.isEmpty(); page = keys.next(PAGE)) {
      for (Key key : page) {
        Entry entry = books.entry(route, key);
        books.enter(
            route,
            key,
            entry,
            route.wired().identities().withGeneratedIds(change.carryOver(route.mapping(), entry)),
            scheduler.now());
      }
    }
  }
}
