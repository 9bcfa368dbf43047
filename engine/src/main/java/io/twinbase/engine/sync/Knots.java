package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Graphs;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Ties;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Outbox;
import io.twinbase.spi.Refusal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Finds the blocked records that wait only for each other. A chain of them is sent in its order,
 * and a cycle in one transaction. Records that wait for something else are left out, so they cannot
 * spoil it for the rest.
 */
final class Knots {
  private static final int MOST_RECORDS = 20_000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Courier courier;
  private final Retries retries;

  private record Blocked(Lane lane, Outbox.Item item) {}

  Knots(Ledger ledger, Scheduler scheduler, Courier courier, Retries retries) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.courier = courier;
    this.retries = retries;
  }

  void untangle(List<Lane> lanes) {
    lanes.stream()
        .filter(lane -> ledger.outbox().hasBlocked(lane.id()))
        .collect(Collectors.groupingBy(Lane::store, LinkedHashMap::new, Collectors.toList()))
        .values()
        .forEach(ofOneStore -> send(needs(ofOneStore)));
  }

  private Map<Blocked, Set<Blocked>> needs(List<Lane> lanes) {
    Map<Blocked, Ties> all = new LinkedHashMap<>();
    Instant now = scheduler.now();
    for (Lane lane : lanes) {
      BiFunction<Key, Write, Ties> ties = Stores.at(lane.store(), lane.endpoint()::ties);
      List<Outbox.Item> blocked = ledger.outbox().blocked(lane.id(), MOST_RECORDS);
      Set<Key> behind =
          blocked.isEmpty()
              ? Set.of()
              : ledger
                  .marks()
                  .behind(lane.id(), blocked.stream().map(Outbox.Item::key).toList(), now);
      for (Outbox.Item item : blocked) {
        if (!behind.contains(item.key())) {
          all.put(
              new Blocked(lane, item), ties.apply(item.key(), courier.parcel(lane, item).write()));
        }
      }
    }
    Map<Ties.Tie, List<Blocked>> givers = new HashMap<>();
    all.forEach(
        (record, ties) ->
            ties.gives()
                .forEach(
                    tie -> givers.computeIfAbsent(tie, unused -> new ArrayList<>()).add(record)));
    Map<Blocked, Set<Blocked>> needs = new LinkedHashMap<>();
    all.forEach(
        (record, ties) ->
            needs.put(
                record,
                ties.needs().stream()
                    .flatMap(tie -> givers.getOrDefault(tie, List.of()).stream())
                    .collect(Collectors.toCollection(LinkedHashSet::new))));
    return needs;
  }

  private void send(Map<Blocked, Set<Blocked>> needs) {
    Function<Blocked, Collection<Blocked>> needsOf = record -> needs.getOrDefault(record, Set.of());
    Set<Blocked> needed = needs.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
    Set<Blocked> stuck = new HashSet<>();
    for (List<Blocked> group : Graphs.cycles(needs.keySet(), needsOf)) {
      Blocked first = group.get(0);
      boolean hopeless =
          group.stream()
              .flatMap(record -> needsOf.apply(record).stream())
              .anyMatch(stuck::contains);
      boolean alone = needsOf.apply(first).isEmpty() && !needed.contains(first);
      if (hopeless
          || alone
          || !send(group, group.size() > 1 || needsOf.apply(first).contains(first))) {
        stuck.addAll(group);
      }
    }
  }

  private boolean send(List<Blocked> group, boolean cycle) {
    Map<Lane, List<Courier.Parcel>> parcels = new LinkedHashMap<>();
    group.forEach(
        record ->
            parcels
                .computeIfAbsent(record.lane(), unused -> new ArrayList<>())
                .add(courier.parcel(record.lane(), record.item())));
    for (Map.Entry<Lane, List<Courier.Parcel>> its : parcels.entrySet()) {
      if (retries.withoutWaitingChildren(its.getKey(), its.getValue()).size()
          < its.getValue().size()) {
        return false;
      }
    }
    Lane lane = group.get(0).lane();
    Optional<Refusal> refusal =
        cycle ? courier.sendKnot(parcels) : courier.send(lane, requireNonNull(parcels.get(lane)));
    if (refusal.filter(why -> why.kind() == Refusal.Kind.BUSY).isPresent()) {
      retries.changed(lane.store());
    }
    return refusal.isEmpty();
  }
}
