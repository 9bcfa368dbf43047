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

  /**
   * {@code settle} brings the sides into step, so that a decision is made on what they hold now.
   */
  void perform(Request request, Runnable settle) {
    if (request instanceof Request.Resume resume) {
      resume(
          paused(resume.mapping()),
          resume.restore() ? Mappings.Task.RESTORE : Mappings.Task.ACCEPT_DELETES);
    } else if (request instanceof Request.Restart restart) {
      Route route = paused(restart.mapping());
      Side side = sendingSide(route, restart.prefer());
      ledger.mappings().forgetRecords(route.state());
      resume(route, Mappings.Task.COPY);
      settle.run();
      prefer(route, side);
    } else if (request instanceof Request.Resolve resolve) {
      settle.run();
      resolve(resolve);
    } else if (request instanceof Request.Sync sync && sync.prefer() != null) {
      settle.run();
      String store = sync.prefer();
      routes.forEach(
          route ->
              route
                  .mapping()
                  .sideOf(store)
                  .filter(route.mapping()::sends)
                  .ifPresent(side -> prefer(route, side)));
    }
    settle.run();
  }

  private Route paused(String name) {
    Route route =
        routes.stream()
            .filter(each -> each.mapping().name().equals(name))
            .findFirst()
            .orElseThrow(
                () ->
                    new Request.Declined(
                        "There is no mapping '" + name + "'.",
                        Word.suggestion(
                            name, routes.stream().map(each -> each.mapping().name()).toList())));
    if (route.isActive()) {
      throw new Request.Declined(
          "Mapping " + name + " is not paused.", "'twinbase status' shows which are.");
    }
    return route;
  }

  private void resume(Route route, Mappings.Task task) {
    route.become(route.state().with(task).pausedFor(null));
    route.lanes().forEach(rescanner::schedule);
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
