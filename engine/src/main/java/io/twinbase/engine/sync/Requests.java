package io.twinbase.engine.sync;

import io.twinbase.config.Word;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Resolution;
import io.twinbase.core.value.Misfit;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import java.util.List;
import java.util.stream.Stream;

/** Carries out a person's decisions in the ledger. */
final class Requests {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Rescanner rescanner;
  private final List<Route> routes;

  Requests(
      Ledger ledger, Scheduler scheduler, Books books, Rescanner rescanner, List<Route> routes) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.rescanner = rescanner;
    this.routes = routes;
  }

  /** {@code sync} brings the sides into step, so that a decision is made on what they hold now. */
  void perform(Request request, Runnable sync) {
    if (request instanceof Request.Resume resume) {
      resume(route(resume.mapping()), resume.restore(), sync);
    } else if (request instanceof Request.Restart restart) {
      Route route = route(restart.mapping());
      restart(route, sendingSide(route, restart.prefer()), sync);
    } else if (request instanceof Request.Resolve resolve) {
      sync.run();
      resolve(resolve);
    } else if (request instanceof Request.Sync asked && asked.prefer() != null) {
      sync.run();
      String store = asked.prefer();
      routes.forEach(
          route ->
              route
                  .mapping()
                  .sideOf(store)
                  .filter(route.mapping()::sends)
                  .ifPresent(side -> prefer(route, side)));
    }
    sync.run();
  }

  private Route route(String name) {
    List<String> names = routes.stream().map(route -> route.mapping().name()).toList();
    if (!names.contains(name)) {
      throw new Request.Declined(
          "There is no mapping '" + name + "'.", Word.suggestion(name, names));
    }
    return routes.get(names.indexOf(name));
  }

  private void resume(Route route, boolean restore, Runnable sync) {
    Mappings.State state = route.state();
    Mappings.Pause pause = state.pause();
    if (pause == null) {
      throw new Request.Declined(
          "Mapping " + state.name() + " is not paused.", "'twinbase status' shows which are.");
    } else if (pause.cause() == Mappings.Cause.REWOUND) {
      throw new Request.Declined("Mapping " + state.name() + " needs --prefer.", pause.reason());
    } else if (restore && route.mapping().oneWay()) {
      throw new Request.Declined(
          "Mapping " + state.name() + " is one-way, so nothing can be copied back.",
          "Mend its source, then use --accept-deletes or --prefer.");
    } else if (restore && pause.cause() == Mappings.Cause.WIPED && state.lost().size() == 1) {
      // What the emptied side holds now must not pass for edits.
      restart(route, state.lost().iterator().next().other(), sync);
    } else {
      unpause(route, restore ? Mappings.Task.RESTORE : Mappings.Task.ACCEPT_DELETES);
    }
  }

  private void restart(Route route, Side preferred, Runnable sync) {
    ledger.mappings().forgetRecords(route.state());
    unpause(route, Mappings.Task.COPY);
    sync.run();
    prefer(route, preferred);
  }

  private void unpause(Route route, Mappings.Task task) {
    route.become(route.state().with(task).pausedFor(null));
    for (Lane lane : route.lanes()) {
      ledger.marks().retryMissing(lane.id());
      rescanner.schedule(lane);
    }
  }

  private static Side sendingSide(Route route, String store) {
    Mapping mapping = route.mapping();
    List<String> stores =
        Stream.of(Side.values()).filter(mapping::sends).map(mapping::store).toList();
    return mapping
        .sideOf(store)
        .filter(mapping::sends)
        .orElseThrow(
            () ->
                new Request.Declined(
                    "Mapping " + mapping.name() + " takes no records from '" + store + "'.",
                    Word.suggestion(store, stores)));
  }

  private void resolve(Request.Resolve request) {
    ConflictLog.Logged logged =
        ledger
            .conflicts()
            .get(request.conflict())
            .orElseThrow(
                () ->
                    new Request.Declined(
                        "There is no conflict " + request.conflict() + ".",
                        "'twinbase conflicts' lists them."));
    Route route =
        routes.stream()
            .filter(each -> each.id() == logged.mapping())
            .findFirst()
            .orElseThrow(
                () ->
                    new Request.Declined(
                        "Conflict " + logged.id() + " is of a mapping that has been removed.",
                        "Put the mapping back first."));
    if (!logged.stores().equals(Sides.from(route.mapping()::store))) {
      throw new Request.Declined(
          "Conflict " + logged.id() + " is from before its mapping was given other stores.",
          "'twinbase conflicts --json' shows both values, to enter by hand.");
    }
    try {
      take(route, logged, sendingSide(route, request.store()));
    } catch (Misfit e) {
      throw new Request.Declined(
          "Conflict " + logged.id() + " cannot be resolved that way: " + e.reason() + ".",
          "'twinbase conflicts --json' shows both values, to enter by hand.");
    }
  }

  private void prefer(Route route, Side side) {
    ledger
        .conflicts()
        .openIds(route.id())
        .forEach(id -> take(route, ledger.conflicts().get(id).orElseThrow(), side));
  }

  private void take(Route route, ConflictLog.Logged logged, Side side) {
    Entry entry = books.entry(route, logged.key());
    Conflict conflict = logged.conflict();
    books.enter(
        route,
        logged.key(),
        entry,
        Resolution.take(route.mapping(), entry, conflict, side, scheduler.now()),
        scheduler.now());
    ledger
        .conflicts()
        .update(
            logged.id(),
            new Conflict(conflict.kind(), conflict.field(), side, conflict.versions()),
            false);
  }
}
