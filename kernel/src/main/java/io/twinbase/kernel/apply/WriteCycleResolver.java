package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.DependencySorter;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.records.WriteDependencies;
import io.twinbase.spi.StoreRefusedException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Finds and writes the blocked records that wait only for each other. A chain of such records is
 * written in dependency order, and a cycle is written in one transaction. Records that wait for
 * something else are left out, so that they cannot make the others fail.
 */
public final class WriteCycleResolver {
  private static final int MAX_RECORDS = 20_000;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final BatchWriter writer;
  private final RefusedWriteRetryScheduler retries;
  private final WriteGate gate;

  private record Blocked(MappingSide mappingSide, PendingWriteQueue.Item item) {}

  public WriteCycleResolver(
      Ledger ledger,
      Scheduler scheduler,
      BatchWriter writer,
      RefusedWriteRetryScheduler retries,
      WriteGate gate) {
    this.gate = gate;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.writer = writer;
    this.retries = retries;
  }

  public void resolve(List<MappingSide> sides) {
    sides.stream()
        .filter(mappingSide -> ledger.pendingWrites().hasBlocked(mappingSide.id()))
        .collect(Collectors.groupingBy(MappingSide::store, LinkedHashMap::new, Collectors.toList()))
        .values()
        .forEach(ofOneStore -> send(needs(ofOneStore)));
  }

  private Map<Blocked, Set<Blocked>> needs(List<MappingSide> sides) {
    Map<Blocked, WriteDependencies> all = new LinkedHashMap<>();
    Instant now = scheduler.now();
    for (MappingSide mappingSide : sides) {
      BiFunction<Key, RecordWritePlan, WriteDependencies> dependencies =
          OpenStores.callOn(mappingSide.store(), mappingSide.endpoint()::writeDependencies);
      List<PendingWriteQueue.Item> blocked =
          ledger.pendingWrites().blocked(mappingSide.id(), MAX_RECORDS);
      Set<Key> behind =
          blocked.isEmpty()
              ? Set.of()
              : ledger
                  .dirtyKeys()
                  .laggingKeys(
                      mappingSide.id(),
                      blocked.stream().map(PendingWriteQueue.Item::key).toList(),
                      now);
      for (PendingWriteQueue.Item item : blocked) {
        if (!behind.contains(item.key())) {
          all.put(
              new Blocked(mappingSide, item),
              dependencies.apply(item.key(), writer.pendingWrite(mappingSide, item).write()));
        }
      }
    }
    return WriteDependencies.needs(all);
  }

  private void send(Map<Blocked, Set<Blocked>> needs) {
    Function<Blocked, Collection<Blocked>> needsOf = record -> needs.getOrDefault(record, Set.of());
    Set<Blocked> needed = needs.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
    Set<Blocked> stuck = new HashSet<>();
    for (List<Blocked> group : DependencySorter.cycles(needs.keySet(), needsOf)) {
      Blocked first = group.get(0);
      boolean needsStuckRecord =
          group.stream()
              .flatMap(record -> needsOf.apply(record).stream())
              .anyMatch(stuck::contains);
      boolean alone = needsOf.apply(first).isEmpty() && !needed.contains(first);
      if (needsStuckRecord
          || alone
          || !send(group, group.size() > 1 || needsOf.apply(first).contains(first))) {
        stuck.addAll(group);
      }
    }
  }

  private boolean send(List<Blocked> group, boolean cycle) {
    Map<MappingSide, List<BatchWriter.PendingWrite>> writesBySide = new LinkedHashMap<>();
    group.forEach(
        record ->
            writesBySide
                .computeIfAbsent(record.mappingSide(), unused -> new ArrayList<>())
                .add(writer.pendingWrite(record.mappingSide(), record.item())));
    for (Map.Entry<MappingSide, List<BatchWriter.PendingWrite>> its : writesBySide.entrySet()) {
      if (gate.admit(its.getKey(), its.getValue(), retries).size() < its.getValue().size()) {
        return false;
      }
    }
    MappingSide mappingSide = group.get(0).mappingSide();
    Optional<StoreRefusedException> refusal =
        cycle
            ? writer.sendCycle(writesBySide)
            : writer.send(mappingSide, requireNonNull(writesBySide.get(mappingSide)));
    if (refusal.filter(why -> why.kind() == StoreRefusedException.Kind.BUSY).isPresent()) {
      retries.changed(mappingSide.store());
    }
    return refusal.isEmpty();
  }
}
