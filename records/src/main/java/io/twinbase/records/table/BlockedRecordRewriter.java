package io.twinbase.records.table;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.DependencySorter;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.records.BatchPart;
import io.twinbase.records.WriteDependencies;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Writes the blocked records of a batch again, in the same transaction. A source transaction may
 * have changed its rows in an order that the batch does not know: it may have freed a unique value
 * before using it, or swapped two values.
 */
final class BlockedRecordRewriter {
  /** Each pass may let one more level of records with generated keys find their parents. */
  private static final int MAX_PASSES = 10;

  private final Consumer<BatchPart> writePart;
  private final Consumer<List<BatchPart>> writeCycle;

  private record Blocked(int part, Key key) {}

  /** Neither function may end the transaction if the store refuses a record. */
  BlockedRecordRewriter(Consumer<BatchPart> writePart, Consumer<List<BatchPart>> writeCycle) {
    this.writePart = writePart;
    this.writeCycle = writeCycle;
  }

  /** Makes passes over the blocked records, for as long as each pass writes some of them. */
  void rewrite(List<BatchPart> parts) {
    int before = parts.stream().mapToInt(part -> part.writes().size()).sum();
    for (int pass = 0; pass < MAX_PASSES; pass++) {
      Map<Blocked, WriteDependencies> blocked = blockedIn(parts);
      // If every record is blocked, the first pass may still find a cycle.
      if (blocked.isEmpty() || (pass > 0 && blocked.size() == before)) {
        return;
      }
      before = blocked.size();
      writeInOrder(parts, WriteDependencies.needs(blocked));
    }
  }

  private static Map<Blocked, WriteDependencies> blockedIn(List<BatchPart> parts) {
    Map<Blocked, WriteDependencies> blocked = new LinkedHashMap<>();
    for (int i = 0; i < parts.size(); i++) {
      BatchPart part = parts.get(i);
      for (Key key : part.attempt().blocked()) {
        RecordWritePlan write = part.writes().get(key);
        if (write != null) {
          blocked.put(new Blocked(i, key), part.endpoint().writeDependencies().apply(key, write));
        }
      }
    }
    return blocked;
  }

  /** First writes the records that depend on no other blocked record, one part at a time. */
  private void writeInOrder(List<BatchPart> parts, Map<Blocked, Set<Blocked>> needs) {
    Function<Blocked, Collection<Blocked>> needsOf = record -> needs.getOrDefault(record, Set.of());
    partsOf(
            parts,
            needs.keySet().stream().filter(record -> needsOf.apply(record).isEmpty()).toList())
        .forEach(writePart);
    for (List<Blocked> group : DependencySorter.cycles(needs.keySet(), needsOf)) {
      Collection<Blocked> needed = needsOf.apply(group.get(0));
      if (group.size() > 1 || needed.contains(group.get(0))) {
        writeCycle.accept(partsOf(parts, group));
      } else if (!needed.isEmpty()) {
        partsOf(parts, group).forEach(writePart);
      }
    }
  }

  private static List<BatchPart> partsOf(List<BatchPart> parts, List<Blocked> records) {
    Map<Integer, BatchPart> chosen = new TreeMap<>();
    for (Blocked record : records) {
      BatchPart whole = parts.get(record.part());
      chosen
          .computeIfAbsent(
              record.part(),
              unused -> new BatchPart(whole.endpoint(), new LinkedHashMap<>(), whole.attempt()))
          .writes()
          .put(record.key(), requireNonNull(whole.writes().get(record.key())));
    }
    return List.copyOf(chosen.values());
  }
}
