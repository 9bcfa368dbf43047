package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Reshaping;
import io.twinbase.core.record.Field;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Scans;
import io.twinbase.spi.KeyScan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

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
      Route route =
          new Route(
              wired,
              state != null
                  ? state
                  : ledger.mappings().add(wired.mapping().name(), Layout.of(wired.mapping())),
              ledger);
      if (state == null) {
        route.lanes().forEach(rescanner::schedule);
      }
      routes.add(route);
    }
    // The feeds move on without a removed mapping, so it must look at everything if it ever
    // returns.
    for (Mappings.State removed : known.values()) {
      Stream.of(Side.values())
          .forEach(
              side -> ledger.scans().put(removed.lane(side), new Scans.Scan(false, null, 0, 0)));
    }
    return routes;
  }

  static boolean hasChanged(Route route) {
    return !Layout.of(route.mapping()).equals(route.state().layout());
  }

  /** Carries a changed mapping's records over, or failing that starts it afresh. */
  void update(Route route) {
    Mappings.State state = route.state();
    Layout layout = Layout.of(route.mapping());
    route.become(
        new Mappings.State(state.id(), state.name(), layout, Mappings.Task.COPY, state.paused()));
    if (layout.continues(state.layout())) {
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
