package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;

import io.twinbase.engine.sync.Levers;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** What the gateway has written to documents, on its way to the copies in SQL. */
public final class Backlog {
  private final Routes routes;
  private final Map<String, Unsynced> unsynced = new ConcurrentHashMap<>();

  Backlog(Routes routes) {
    this.routes = routes;
  }

  Unsynced of(String table) {
    return unsynced.computeIfAbsent(table, unused -> new Unsynced());
  }

  public int count(String table) {
    return of(table).size();
  }

  /**
   * Returns once the tables' copies in SQL have all that the gateway has committed, or cannot.
   * Gives those with a parked record or an open conflict.
   */
  public Set<String> settle(
      Collection<String> tables, boolean evenIfNothingIsNew, Duration patience) {
    routes.commits.finish();
    Map<String, String> mappings = routes.switched();
    Map<String, Unsynced.Moment> moments =
        tables.stream()
            .filter(mappings::containsKey)
            .collect(Collectors.toMap(table -> table, table -> of(table).moment()));
    moments
        .values()
        .removeIf(
            moment -> !evenIfNothingIsNew && moment.entries().isEmpty() && moment.doubts() == 0);
    Map<String, List<FeedEvent.Change>> written = new HashMap<>();
    moments.forEach(
        (table, moment) ->
            written.put(
                mappings.get(table),
                moment.entries().stream()
                    .map(
                        entry ->
                            new FeedEvent.Change(
                                table,
                                entry.key(),
                                entry.row() == null
                                    ? FeedEvent.Kind.DELETED
                                    : FeedEvent.Kind.TOUCHED,
                                entry.at()))
                    .toList()));
    Map<String, Levers.Leftovers> left =
        written.isEmpty()
            ? Map.of()
            : routes.levers.drain(
                moments.values().stream().anyMatch(moment -> moment.doubts() > 0)
                    ? Levers.Reach.BOTH
                    : Levers.Reach.NOBODY,
                written,
                patience);
    moments.forEach(
        (table, moment) ->
            of(table).settle(moment, requireNonNull(left.get(mappings.get(table))).stuck()));
    return moments.keySet().stream()
        .filter(table -> !requireNonNull(left.get(mappings.get(table))).clean())
        .collect(Collectors.toSet());
  }
}
