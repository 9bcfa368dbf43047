package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;

import io.twinbase.config.Word;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sets paused mappings going again, in the way that a person has chosen. */
final class Resumptions {
  private final Ledger ledger;
  private final Rescanner rescanner;
  private final Roster roster;
  private final Wiring wiring;

  Resumptions(Ledger ledger, Rescanner rescanner, Roster roster, Wiring wiring) {
    this.ledger = ledger;
    this.rescanner = rescanner;
    this.roster = roster;
    this.wiring = wiring;
  }

  /** With no name, it takes the mappings that the choice is an answer for. */
  void resume(Request.Resume request) {
    Set<Mappings.Cause> answered =
        request.choice() == Request.Choice.NONE
            ? Set.of(Mappings.Cause.ASKED)
            : Set.of(Mappings.Cause.MISSING, Mappings.Cause.WIPED);
    // All are checked before any is changed.
    chosen(request.mapping(), answered).stream()
        .map(standing -> resumption(standing, request.choice()))
        .toList()
        .forEach(Runnable::run);
  }

  void restart(Request.Restart request) {
    Map<Route, Side> preferred = new LinkedHashMap<>();
    chosen(request.mapping(), Set.of(Mappings.Cause.REWOUND)).stream()
        .map(this::route)
        .forEach(route -> preferred.put(route, sendingSide(route, request.prefer())));
    preferred.forEach(this::restart);
  }

  private List<Standing> chosen(@Nullable String name, Set<Mappings.Cause> causes) {
    return Standing.named(name, roster.standings()).stream()
        .filter(
            standing ->
                name != null
                    || Optional.ofNullable(standing.state().pause())
                        .map(Mappings.Pause::cause)
                        .filter(causes::contains)
                        .isPresent())
        .toList();
  }

  Route route(Standing standing) {
    Optional<Problem> obstacle = wiring.obstacle(standing.spec());
    if (obstacle.isPresent()) {
      throw new Request.Declined(obstacle.get());
    }
    return roster.routeOf(standing).orElseThrow();
  }

  private Runnable resumption(Standing standing, Request.Choice choice) {
    Mappings.State state = standing.state();
    Mappings.Pause pause = state.pause();
    if (pause != null && pause.cause() == Mappings.Cause.ASKED) {
      return () -> standing.become(state.pausedFor(null));
    }
    Route route = route(standing);
    boolean restore = choice == Request.Choice.RESTORE;
    if (pause == null) {
      throw new Request.Declined(
          "Mapping " + state.name() + " is not paused.", "'twinbase status' shows which are.");
    } else if (state.awaitsMigration()) {
      throw new Request.Declined(
          "Mapping " + state.name() + " has yet to be copied.", pause.reason());
    } else if (pause.cause() == Mappings.Cause.EXPIRING) {
      throw new Request.Declined("Mapping " + state.name() + " needs 'expired'.", pause.reason());
    } else if (pause.cause() == Mappings.Cause.REWOUND) {
      throw new Request.Declined("Mapping " + state.name() + " needs --prefer.", pause.reason());
    } else if (choice == Request.Choice.NONE) {
      throw new Request.Declined("Mapping " + state.name() + " needs a choice.", pause.reason());
    } else if (restore && route.mapping().oneWay()) {
      throw new Request.Declined(
          "Mapping " + state.name() + " is one-way, so nothing can be copied back.",
          "Mend its source, then use --accept-deletes or --prefer.");
    } else if (restore
        && pause.cause() == Mappings.Cause.WIPED
        && state.lost().size() == 1
        && state.lostParts().isEmpty()) {
      // An older release did not store which table was emptied, so no value on that side is an
      // edit.
      return () -> restart(route, state.lost().iterator().next().other());
    }
    return () -> unpause(route, restore ? Mappings.Task.RESTORE : Mappings.Task.ACCEPT_DELETES);
  }

  private void restart(Route route, Side preferred) {
    ledger.mappings().forgetRecords(route.state());
    Reunion.hold(route.wired());
    unpause(route, preferred == FIRST ? Mappings.Task.PREFER_FIRST : Mappings.Task.PREFER_SECOND);
  }

  private void unpause(Route route, Mappings.Task task) {
    route.become(route.state().pausedFor(null).with(task));
    for (Lane lane : route.lanes()) {
      ledger.marks().retryMissing(lane.id());
      ledger.scans().remove(lane.id());
      rescanner.schedule(lane);
    }
  }

  static Side sendingSide(Route route, String store) {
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
}
