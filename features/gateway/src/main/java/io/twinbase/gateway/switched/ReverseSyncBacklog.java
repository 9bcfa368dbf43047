package io.twinbase.gateway.switched;

import static java.util.Objects.requireNonNull;

import io.twinbase.migration.MigrationStepQueue;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Tracks the gateway's document writes that have not yet been replicated back to SQL. */
public final class ReverseSyncBacklog {
  private final TableRoutingRegistry routing;
  private final Map<String, ReverseSyncPendingRowTracker> unsynced = new ConcurrentHashMap<>();

  ReverseSyncBacklog(TableRoutingRegistry routing) {
    this.routing = routing;
  }

  ReverseSyncPendingRowTracker of(String table) {
    return unsynced.computeIfAbsent(table, unused -> new ReverseSyncPendingRowTracker());
  }

  public int count(String table) {
    return of(table).size();
  }

  /**
   * Waits until everything that the gateway has committed to the tables has reached their copies in
   * SQL, or cannot reach them. Returns the tables that have a parked record or an open conflict.
   */
  public Set<String> awaitSynced(
      Collection<String> tables, boolean evenIfNothingIsNew, Duration timeout) {
    routing.committer.undoFailedCommits();
    Map<String, String> mappings = routing.switched();
    Map<String, ReverseSyncPendingRowTracker.UnsyncedSnapshot> snapshots =
        tables.stream()
            .filter(mappings::containsKey)
            .collect(Collectors.toMap(table -> table, table -> of(table).snapshot()));
    snapshots
        .values()
        .removeIf(
            snapshot ->
                !evenIfNothingIsNew && snapshot.rows().isEmpty() && snapshot.inDoubtCount() == 0);
    Map<String, List<FeedEvent.Change>> written = new HashMap<>();
    snapshots.forEach(
        (table, snapshot) ->
            written.put(
                mappings.get(table),
                snapshot.rows().stream()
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
    Map<String, MigrationStepQueue.DrainResult> left =
        written.isEmpty()
            ? Map.of()
            : routing.migrationSteps.drain(
                snapshots.values().stream().anyMatch(snapshot -> snapshot.inDoubtCount() > 0)
                    ? MigrationStepQueue.DrainScope.BOTH
                    : MigrationStepQueue.DrainScope.NOBODY,
                written,
                timeout);
    snapshots.forEach(
        (table, snapshot) ->
            of(table).markSynced(snapshot, requireNonNull(left.get(mappings.get(table))).stuck()));
    return snapshots.keySet().stream()
        .filter(table -> !requireNonNull(left.get(mappings.get(table))).clean())
        .collect(Collectors.toSet());
  }
}
