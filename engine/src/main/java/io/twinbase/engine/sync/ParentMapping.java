package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.TableReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A mapping between the same two stores whose records another mapping refers to.
 *
 * @param precedes whether its writes go before the other mapping's, which is false in a cycle
 */
record ParentMapping(Route route, TableReference reference, boolean precedes) {
  /** Tells each of the routes, which are ordered parents first, what its parents are. */
  static void link(List<Route> routes) {
    Map<Place, List<Lane>> tables = new HashMap<>();
    for (Route route : routes) {
      for (Lane lane : route.lanes()) {
        Place table = new Place(lane.store(), lane.endpoint().dataset().name());
        tables.computeIfAbsent(table, unused -> new ArrayList<>()).add(lane);
      }
    }
    Set<Route> earlier = new HashSet<>();
    for (Route route : routes) {
      Lane columns = route.lane(route.mapping().columnSide());
      Set<ParentMapping> parents = new LinkedHashSet<>();
      for (TableReference reference : TableReference.of(route.mapping())) {
        Place table = new Place(columns.store(), reference.parent());
        for (Lane lane : tables.getOrDefault(table, List.of())) {
          boolean precedes = earlier.contains(lane.route());
          reference
              .toKey(lane.endpoint().dataset().keyNames())
              .filter(unused -> lane.opposite().store().equals(columns.opposite().store()))
              .ifPresent(byKey -> parents.add(new ParentMapping(lane.route(), byKey, precedes)));
        }
      }
      route.referTo(List.copyOf(parents));
      earlier.add(route);
    }
  }

  /** The parent's side in the store of one of the child's sides. */
  Lane beside(Lane child) {
    return route.lane(route.mapping().sideOf(child.store()).orElseThrow());
  }

  /** The entries of the parent records that a child record refers to. */
  Stream<Entry> entriesNamedBy(Lane child, Key record, Content content) {
    return reference.entriesNamedBy(
        content, record, child.route().wired().identities(), route.wired().identities());
  }

  /** Like {@link #addedBy}, as the child spells them. That needs no alias, which a delete ends. */
  Set<Key> referencesAddedBy(Lane child, Key record, Write write) {
    return reference.valuesAddedBy(write, record, child.route().wired().identities());
  }

  /** The parent records that a write makes a child record refer to. */
  Set<Key> addedBy(Lane child, Key record, Write write) {
    return reference.addedBy(
        write, record, child.route().wired().identities(), route.wired().identities());
  }
}
