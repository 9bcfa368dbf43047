package io.twinbase.engine.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Resolution;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.AuditState;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.spi.Json;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Carries out a person's decisions in the ledger. */
final class Requests {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Rescanner rescanner;
  private final Roster roster;
  private final Resumptions resumptions;
  private final Parking parking;
  private final RecordSeparator separator;
  private final TrashRestorer restorer;

  Requests(
      Ledger ledger,
      Scheduler scheduler,
      Books books,
      Rescanner rescanner,
      Roster roster,
      Resumptions resumptions,
      Parking parking,
      RecordSeparator separator,
      TrashRestorer restorer) {
    this.separator = separator;
    this.parking = parking;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.rescanner = rescanner;
    this.roster = roster;
    this.resumptions = resumptions;
    this.restorer = restorer;
  }

  /** {@code sync} brings the sides into step, so that a decision is made on what they hold now. */
  void decide(Request request, Runnable sync) {
    if (request instanceof Request.Pause pause) {
      Standing.named(pause.mapping(), roster.standings()).forEach(Standing::pauseAsAsked);
    } else if (request instanceof Request.Resume resume) {
      resumptions.resume(resume);
    } else if (request instanceof Request.Restart restart) {
      resumptions.restart(restart);
    } else if (request instanceof Request.Repair repair) {
      roster.activeLanes().stream()
          .filter(lane -> repair.mappings().contains(lane.route().mapping().name()))
          .forEach(
              lane -> {
                rescanner.restart(lane.id());
                ledger.audits().update(lane.id(), AuditState::withoutTargetEdits);
              });
    } else if (request instanceof Request.Resolve resolve) {
      sync.run();
      resolve(
          resolve.conflict(),
          (route, logged) -> take(route, logged, Resumptions.sendingSide(route, resolve.store())));
    } else if (request instanceof Request.ResolveWith given) {
      sync.run();
      resolve(
          given.conflict(),
          (route, logged) -> give(route, logged, Json.parse(given.value().getBytes(UTF_8))));
    } else if (request instanceof Request.KeepBoth both) {
      sync.run();
      keepBoth(both, sync);
    } else if (request instanceof Request.Provided provided) {
      sync.run();
      if (ledger
          .conflicts()
          .get(provided.conflict())
          .filter(logged -> logged.revision() == provided.revision())
          .isEmpty()) {
        throw new Request.Declined(
            "Conflict " + provided.conflict() + " has changed since it was read.",
            "Look at it again.");
      }
      if (provided.choice() instanceof Request.KeepBoth both) {
        keepBoth(both, sync);
      } else {
        decide(provided.choice(), () -> {});
      }
    } else if (request instanceof Request.Prefer prefer) {
      List<Lane> winners = winners(prefer);
      sync.run();
      winners.forEach(lane -> prefer(lane, prefer.through()));
    } else if (request instanceof Request.Retry retry) {
      parking.retry(retry.parked());
    } else if (request instanceof Request.Discard discard) {
      sync.run();
      parking.discard(discard.parked());
    } else if (request instanceof Request.Restore restore) {
      sync.run();
      restorer.restore(restore.items());
    } else if (request instanceof Request.RestoreSince restore) {
      sync.run();
      restorer.restoreSince(restore.mapping(), restore.since());
    } else if (request instanceof Request.Purge purge) {
      // A delete that has yet to be replicated would fill the trash again.
      sync.run();
      new TrashPurger(ledger, roster).purge(purge);
    }
  }

  private List<Lane> winners(Request.Prefer prefer) {
    if (prefer.mapping() == null) {
      return roster
          .lanes()
          .filter(
              lane -> lane.sends() && lane.store().equals(prefer.store()) && !lane.route().isHeld())
          .toList();
    }
    Route route = resumptions.route(Standing.named(prefer.mapping(), roster.standings()).get(0));
    return List.of(route.lane(Resumptions.sendingSide(route, prefer.store())));
  }

  /** Ends the fresh starts whose copies are through, and says whether there were any. */
  boolean settlePreferred() {
    List<Lane> winners =
        roster.activeLanes().stream()
            .filter(
                lane ->
                    lane.route().state().task().preferred().equals(Optional.of(lane.side()))
                        && lane.route().lanes().stream()
                            .allMatch(each -> ledger.scans().get(each.id()).isEmpty()))
            .toList();
    for (Lane winner : winners) {
      prefer(winner, Request.Prefer.ALL);
      winner.route().become(winner.route().state().with(Mappings.Task.FOLLOW));
    }
    return !winners.isEmpty();
  }

  private void resolve(long conflict, BiConsumer<Route, ConflictLog.Logged> choice) {
    ConflictLog.Logged logged =
        ledger
            .conflicts()
            .get(conflict)
            .orElseThrow(
                () ->
                    new Request.Declined(
                        "There is no conflict " + conflict + ".",
                        "'twinbase conflicts' lists them."));
    Route route =
        roster.standings().stream()
            .filter(each -> each.state().id() == logged.mapping())
            .findFirst()
            .map(resumptions::route)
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
      choice.accept(route, logged);
    } catch (Misfit e) {
      throw new Request.Declined(
          "Conflict " + logged.id() + " cannot be resolved that way: " + e.reason() + ".",
          "'twinbase conflicts --json' shows both values, to enter by hand.");
    }
  }

  /** Merging the row's new key ends the conflict, and the log then notes how it ended. */
  private void keepBoth(Request.KeepBoth request, Runnable sync) {
    resolve(
        request.conflict(),
        (route, logged) -> {
          Conflict outcome = separator.separate(route, logged);
          sync.run();
          if (ledger.conflicts().get(logged.id()).filter(now -> !now.open()).isPresent()) {
            ledger.conflicts().update(logged.id(), outcome, false, scheduler.now());
          }
        });
  }

  private void prefer(Lane winner, long through) {
    Route route = winner.route();
    for (long id : ledger.conflicts().ids(new ConflictLog.Filter(route.id(), true))) {
      try {
        ledger
            .conflicts()
            .get(id)
            .filter(logged -> logged.open() && id <= through)
            .ifPresent(logged -> take(route, logged, winner.side()));
      } catch (Misfit noSuchChoice) {
        // It stays open, and says why when it is resolved alone.
      }
    }
  }

  private void take(Route route, ConflictLog.Logged logged, Side side) {
    enter(
        route,
        logged,
        side,
        entry -> Resolution.take(route.mapping(), entry, logged.conflict(), side, scheduler.now()));
  }

  private void give(Route route, ConflictLog.Logged logged, Value value) {
    enter(
        route,
        logged,
        null,
        entry ->
            Resolution.give(
                route.mapping(),
                entry,
                logged.conflict(),
                route.wired().identities().reader(),
                value,
                scheduler.now()));
  }

  private void enter(
      Route route,
      ConflictLog.Logged logged,
      @Nullable Side winner,
      Function<Entry, Outcome> resolution) {
    Entry entry = books.entry(route, logged.key());
    Conflict conflict = logged.conflict();
    books.enter(route, logged.key(), entry, resolution.apply(entry), scheduler.now());
    ledger.conflicts().update(logged.id(), conflict.wonBy(winner), false, scheduler.now());
  }
}
