package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Reshaping;
import io.twinbase.core.record.Field;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.spi.KeyScan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Brings the ledger into line with the configuration: new, changed and removed mappings. */
final class Enrolment {
  private static final int PAGE = 1000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Rescanner rescanner;

  Enrolment(Ledger ledger, Scheduler scheduler, Books books, Rescanner rescanner) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.rescanner = rescanner;
  }

  /**
   * The routes of the configured mappings. A changed one is not yet fit for use: see {@link
   * #update}.
   */
  List<Route> enrol(Wiring wiring) {
    Map<String, Mappings.State> known = ledger.mappings().all();
    List<Route> routes = new ArrayList<>();
    for (Wiring.Wired wired : wiring.mappings()) {
      Mappings.State state = known.remove(wired.mapping().name());
      Layout layout = Layout.of(wired.mapping());
      Route route =
          new Route(
              wired,
              state != null ? state : ledger.mappings().add(wired.mapping().name(), layout),
              ledger);
      if (state == null || state.task() == Mappings.Task.REMOVED) {
        route.become(route.state().with(layout).with(Mappings.Task.COPY));
        route.lanes().forEach(rescanner::schedule);
      }
      if (wired.mapping().oneWay() && hasEmptyTarget(route)) {
        ledger.mappings().forgetRecords(route.state());
        route.become(route.state().with(Mappings.Task.COPY));
        rescanner.schedule(route.lane(FIRST));
      }
      routes.add(route);
    }
    // While a mapping is away another may carry its edits across, and its sums would count them
    // twice.
    for (Mappings.State removed : known.values()) {
      ledger.mappings().forgetRecords(removed);
      ledger.mappings().save(removed.pausedFor(null).with(Mappings.Task.REMOVED));
    }
    return routes;
  }

  /** A one-way target has no feed to say that it was dropped. */
  private boolean hasEmptyTarget(Route route) {
    Endpoint target = route.lane(SECOND).endpoint();
    return route.isActive()
        && ledger.records().keysAfter(route.id(), null, 1).stream()
            .anyMatch(key -> books.entry(route, key).seen(SECOND).exists())
        && target.store().scan(target.dataset(), null).next(1).isEmpty();
  }

  static boolean hasChanged(Route route) {
    return !Layout.of(route.mapping()).equals(route.state().layout());
  }

  /** Carries a changed mapping's records over, or failing that starts it afresh. */
  void update(Route route) {
    Mappings.State state = route.state();
    Layout layout = Layout.of(route.mapping());
    boolean continues = layout.continues(state.layout());
    boolean fills = continues && state.task() != Mappings.Task.COPY;
    route.become(state.with(layout).with(fills ? Mappings.Task.FILL : Mappings.Task.COPY));
    if (continues) {
      reshape(route, field -> layout.renames(field, state.layout()));
    } else {
      ledger.mappings().forgetRecords(state);
    }
    route.lanes().forEach(lane -> ledger.scans().remove(lane.id()));
    route.lanes().forEach(rescanner::schedule);
  }

  private void reshape(Route route, Predicate<Field> renamed) {
    KeyScan keys =
        KeyScan.paged(null, (after, limit) -> ledger.records().keysAfter(route.id(), after, limit));
    for (List<Key> page = keys.next(PAGE); !page.isEmpty(); page = keys.next(PAGE)) {
      for (Key key : page) {
        Entry entry = books.entry(route, key);
        books.enter(
            route,
            key,
            entry,
            new Outcome(Reshaping.reshape(route.mapping(), entry, renamed), List.of()),
            scheduler.now());
      }
    }
  }
}
