package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A session's mappings.
 *
 * @param routes parents first; a mapping whose root table is unfit has none
 */
record Roster(List<Standing> standings, List<Route> routes) {
  Roster {
    ParentMapping.link(routes);
    MappingRings rings = new MappingRings(routes.stream().map(Route::mapping).toList());
    routes.forEach(route -> route.shareRings(rings));
  }

  Stream<Lane> lanes() {
    return routes.stream().flatMap(route -> route.lanes().stream());
  }

  List<Lane> activeLanes() {
    return lanesOf(Route::isActive);
  }

  List<Lane> lanesOf(Predicate<Route> wanted) {
    List<Lane> lanes = new ArrayList<>(2 * routes.size());
    for (Route route : routes) {
      if (wanted.test(route)) {
        lanes.add(route.lane(FIRST));
        lanes.add(route.lane(SECOND));
      }
    }
    return lanes;
  }

  /**
   * Whether no two mappings use the same collection of a store, so that none has to hear of
   * another's writes.
   */
  boolean sharesNothingIn(String store) {
    List<String> used =
        lanes()
            .filter(lane -> lane.store().equals(store))
            .map(lane -> lane.endpoint().dataset().name())
            .toList();
    return Set.copyOf(used).size() == used.size();
  }

  Optional<Lane> lane(int id) {
    return lanes().filter(lane -> lane.id() == id).findFirst();
  }

  Optional<Route> routeOf(Standing standing) {
    return routes.stream().filter(route -> route.standing().equals(standing)).findFirst();
  }
}
