package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.transaction.DisjointSets;
import io.twinbase.kernel.transaction.OpenTransactions;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.ledger.TargetRecord;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A flow's queued writes, and what ties them together. The ties are worked out only when they are
 * first needed, because an ordinary round writes every record.
 *
 * <ul>
 *   <li>The records of a source transaction, and those between which a row moves, are in one group.
 *       Each of them waits for all the others. A record's pending changes cannot be told apart by
 *       transaction, so transactions that share a record are in one group too.
 *   <li>A record that refers to a new parent waits for that parent's insert, and a parent's delete
 *       waits for the records that still refer to it.
 * </ul>
 */
final class QueuedWriteGraph {
  private final MergeRecorder recorder;
  private final OpenTransactions transactions;
  private final List<MappingSide> sides;
  private final Map<TargetRecord, QueuedWrite> writes = new LinkedHashMap<>();
  private final List<List<TargetRecord>> moves = new ArrayList<>();
  private final Set<TargetRecord> moving = new HashSet<>();
  private final Set<TargetRecord> whollyClaimed = new HashSet<>();
  private @Nullable DisjointSets<TargetRecord> groups;
  private @Nullable Map<TargetRecord, List<TargetRecord>> dependents;

  /** The {@code sides} are those in the target, with parent mappings first. */
  QueuedWriteGraph(MergeRecorder recorder, OpenTransactions transactions, List<MappingSide> sides) {
    this.recorder = recorder;
    this.transactions = transactions;
    this.sides = sides;
  }

  List<MappingSide> sides() {
    return sides;
  }

  void add(MappingSide side, List<PendingWriteQueue.Entry> entries) {
    entries.forEach(
        entry -> writes.put(side.target(entry.item().key()), new QueuedWrite(side, entry)));
    dependents = null;
  }

  Collection<QueuedWrite> writes() {
    return writes.values();
  }

  /**
   * Returns the write of a record, unless the record has no changes that are due for an attempt.
   */
  Optional<QueuedWrite> writeOf(TargetRecord record) {
    return Optional.ofNullable(writes.get(record));
  }

  /** Returns the records that are queued, or that share a transaction with others. */
  Set<TargetRecord> records() {
    Set<TargetRecord> records = new LinkedHashSet<>(writes.keySet());
    transactions.links().forEach(records::addAll);
    return records;
  }

  DisjointSets<TargetRecord> groups() {
    if (groups == null) {
      groups = new DisjointSets<>();
      transactions.links().forEach(groups::link);
      moves.forEach(groups::link);
    }
    return groups;
  }

  /** Finds the rows that leave one queued record for another. This must follow the last add. */
  void findMoves() {
    for (MappingSide side : sides) {
      List<QueuedWrite> its =
          side.endpoint().movesRows()
              ? writes().stream().filter(write -> write.side().equals(side)).toList()
              : List.of();
      if (its.stream().anyMatch(QueuedWrite::removes)) {
        findMoves(new MovedRowNewParentFinder(recorder, side), its);
      }
    }
  }

  private void findMoves(MovedRowNewParentFinder finder, List<QueuedWrite> ofOneSide) {
    Map<BackReferences.BackReference, TargetRecord> claims = new HashMap<>();
    ofOneSide.forEach(
        write -> finder.claimedBy(write.key()).forEach(row -> claims.put(row, write.record())));
    for (QueuedWrite write : claims.isEmpty() ? List.<QueuedWrite>of() : ofOneSide) {
      Set<BackReferences.BackReference> released = finder.releasedBy(write.key());
      List<TargetRecord> move =
          Stream.concat(
                  Stream.of(write.record()),
                  released.stream().flatMap(row -> Stream.ofNullable(claims.get(row))))
              .toList();
      if (move.size() > 1) {
        moves.add(move);
        moving.addAll(move);
        Optional.ofNullable(groups).ifPresent(known -> known.link(move));
      }
      if (move.size() > 1 && claims.keySet().containsAll(released)) {
        whollyClaimed.add(write.record());
      }
    }
  }

  /** Whether a write removes rows that another record may yet claim, and has to wait for that. */
  boolean awaitsClaim(QueuedWrite write, Instant now) {
    return write.entry().due().isAfter(now) && !whollyClaimed.contains(write.record());
  }

  /** Returns the queued records that must not be written before this one. */
  List<TargetRecord> dependentsOf(TargetRecord record) {
    if (dependents == null) {
      Map<TargetRecord, List<TargetRecord>> found = new HashMap<>();
      for (QueuedWrite write : writes()) {
        newParentsOf(write)
            .filter(writes::containsKey)
            .forEach(
                parent ->
                    found.computeIfAbsent(parent, unused -> new ArrayList<>()).add(write.record()));
        deletedParentsOf(write)
            .forEach(
                parent ->
                    found.computeIfAbsent(write.record(), unused -> new ArrayList<>()).add(parent));
      }
      dependents = found;
    }
    return dependents.getOrDefault(record, List.of());
  }

  /** Returns the parents that a write refers to, and that the target does not have yet. */
  Stream<TargetRecord> newParentsOf(QueuedWrite write) {
    MappingSide side = write.side();
    return side.running().parents().stream()
        .flatMap(
            parent -> {
              MappingSide parents = parent.sideInStoreOf(side);
              RecordWritePlan plan =
                  new RecordWritePlan(
                      side.running().mapping(), stateOf(side, write.key()), side.side());
              return parent.addedBy(side, write.key(), plan).stream()
                  .filter(key -> !stateOf(parents, key).lastRead(parents.side()).exists())
                  .map(parents::target);
            });
  }

  private Stream<TargetRecord> deletedParentsOf(QueuedWrite write) {
    MappingSide side = write.side();
    return side.running().parents().stream()
        .flatMap(
            parent ->
                parent.referencedBy(side, write.key(), lastReadOf(write)).stream()
                    .map(parent.sideInStoreOf(side)::target))
        .filter(
            parent ->
                writeOf(parent)
                    .filter(its -> its.entry().phase() == RecordWritePlan.Phase.DELETE)
                    .isPresent());
  }

  /** Returns what the target held of a record when it was last read. */
  RecordContent lastReadOf(QueuedWrite write) {
    return stateOf(write.side(), write.key()).lastRead(write.side().side());
  }

  private RecordState stateOf(MappingSide side, Key key) {
    return recorder.state(side.running(), key);
  }

  /** Adds a record to a set, together with every record that has to wait if that record has to. */
  void addWithAllThatWait(TargetRecord record, Set<TargetRecord> waiting) {
    Queue<TargetRecord> next = new ArrayDeque<>(List.of(record));
    while (!next.isEmpty()) {
      TargetRecord each = next.remove();
      for (TargetRecord member :
          waiting.contains(each) ? Set.<TargetRecord>of() : groups().of(each)) {
        waiting.add(member);
        next.addAll(dependentsOf(member));
      }
    }
  }

  /** Whether any other record has to wait if this record has to. */
  boolean isTied(TargetRecord record) {
    return groups().isLinked(record) || !dependentsOf(record).isEmpty();
  }

  /**
   * Divides writes into lists of one side each, in an order that constraints are likely to accept.
   * In tables, upserts go parents first, and then deletes go children first. Collections have no
   * foreign keys, so their deletes go first, and free their unique values.
   */
  List<List<QueuedWrite>> inWritingOrder(Collection<QueuedWrite> some) {
    Map<RecordWritePlan.Phase, Map<MappingSide, List<QueuedWrite>>> byPhase =
        new EnumMap<>(RecordWritePlan.Phase.class);
    for (QueuedWrite write : some) {
      // A row keeps its unmapped columns only if both of its records are written in one part.
      boolean movesRow = !moving.isEmpty() && moving.contains(write.record());
      byPhase
          .computeIfAbsent(
              movesRow ? RecordWritePlan.Phase.PRUNE : write.entry().phase(),
              unused -> new HashMap<>())
          .computeIfAbsent(write.side(), unused -> new ArrayList<>())
          .add(write);
    }
    List<List<QueuedWrite>> parts = new ArrayList<>();
    byPhase.forEach(
        (phase, bySide) -> {
          List<List<QueuedWrite>> ofPhase =
              sides.stream()
                  .flatMap(side -> Stream.ofNullable(bySide.get(side)))
                  .collect(Collectors.toCollection(ArrayList::new));
          if (phase != RecordWritePlan.Phase.UPSERT) {
            Collections.reverse(ofPhase);
          }
          parts.addAll(sides.get(0).holdsRows() ? parts.size() : 0, ofPhase);
        });
    return parts;
  }
}
