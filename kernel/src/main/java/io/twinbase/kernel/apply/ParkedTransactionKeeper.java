package io.twinbase.kernel.apply;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.kernel.transaction.TransactionFlows;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.ParkedTransactionTable;
import io.twinbase.ledger.TargetRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Keeps the source transactions that have a parked record in the {@link ParkedTransactionTable}. By
 * default that only lets a parked record name the other records. Under {@code transactions: strict}
 * those records are also held back, together with every later transaction that builds on them.
 *
 * <p>As a gate, it keeps any other writer from applying a part of such a transaction.
 */
public final class ParkedTransactionKeeper implements WriteGate {
  /** How often unreadable records are looked at, whose repair leaves no trace in the queue. */
  private static final Duration REVIEW_INTERVAL = Duration.ofSeconds(10);

  private final Ledger ledger;
  private final ParkedTransactionTable table;
  private final Scheduler scheduler;
  private final TransactionFlows flows;
  private final boolean strict;
  private final Set<MappingSide> reviewed = new HashSet<>();
  private long removalsSeen;
  private Instant nextReview = Instant.EPOCH;

  public ParkedTransactionKeeper(
      Ledger ledger, Scheduler scheduler, TransactionFlows flows, boolean strict) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.flows = flows;
    this.strict = strict;
    table = ledger.parkedTransactions();
  }

  boolean isStrict() {
    return strict;
  }

  /** Stores some transactions that have been applied without their parked records. */
  void noteSplits(List<Set<TargetRecord>> transactions, Set<TargetRecord> parked) {
    Map<Set<TargetRecord>, Set<TargetRecord>> byBlockers = new LinkedHashMap<>();
    for (Set<TargetRecord> transaction : transactions) {
      Set<TargetRecord> blockers = new LinkedHashSet<>(transaction);
      blockers.retainAll(parked);
      byBlockers.computeIfAbsent(blockers, unused -> new LinkedHashSet<>()).addAll(transaction);
    }
    byBlockers.forEach(this::noteSplit);
  }

  private void noteSplit(Set<TargetRecord> blockers, Set<TargetRecord> transaction) {
    SortedSet<Long> earlier =
        transactionsOf(table.find(blockers).stream().filter(ParkedTransactionTable.Member::blocks));
    // A parked record that keeps changing must not make its list grow without end.
    if (earlier.stream().mapToLong(table::count).sum() < TransactionFlow.MAX_RECORDS) {
      table.add(transaction, blockers, earlier);
    }
  }

  private static SortedSet<Long> transactionsOf(Stream<ParkedTransactionTable.Member> members) {
    return members
        .map(ParkedTransactionTable.Member::transaction)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Counts the transactions that are held back, and that have one of these records. */
  int countHeldWith(Set<TargetRecord> records) {
    return strict && !records.isEmpty() ? transactionsOf(table.find(records).stream()).size() : 0;
  }

  /** Holds back the records of a group, and all that depend on them. Returns those records. */
  Set<TargetRecord> hold(QueuedWriteGraph graph, TargetRecord member, Set<TargetRecord> blockers) {
    Set<TargetRecord> held = new LinkedHashSet<>();
    graph.addWithAllThatWait(member, held);
    table.add(held, blockers, transactionsOf(table.find(held).stream()));
    for (TargetRecord record : held) {
      if (!blockers.contains(record) && graph.writeOf(record).isPresent()) {
        ledger.pendingWrites().holdBack(record.sideId(), record.key());
      }
    }
    return held;
  }

  /**
   * Ties a flow's queued writes to the transactions that are held back. If a blocker is due for
   * another attempt, its whole transaction is added to the graph.
   *
   * @return the records that build on a transaction which stays held back
   */
  List<TargetRecord> join(QueuedWriteGraph graph) {
    if (!strict || graph.sides().stream().noneMatch(side -> table.mayHave(side.id()))) {
      return List.of();
    }
    for (QueuedWrite write : graph.writes()) {
      for (ParkedTransactionTable.Member parent : table.find(graph.newParentsOf(write).toList())) {
        graph.groups().link(List.of(write.record(), parent.record()));
      }
    }
    Set<TargetRecord> records = graph.records();
    records.addAll(graph.groups().linked());
    Map<Long, List<ParkedTransactionTable.Member>> touched =
        table.find(records).stream()
            .collect(
                Collectors.groupingBy(
                    ParkedTransactionTable.Member::transaction, TreeMap::new, Collectors.toList()));
    touched.values().forEach(members -> graph.groups().link(recordsOf(members)));
    Map<TargetRecord, List<ParkedTransactionTable.Member>> byGroup = new LinkedHashMap<>();
    for (List<ParkedTransactionTable.Member> members : touched.values()) {
      byGroup
          .computeIfAbsent(
              graph.groups().leaderOf(members.get(0).record()), unused -> new ArrayList<>())
          .addAll(members);
    }
    List<TargetRecord> staysHeld = new ArrayList<>();
    byGroup.forEach(
        (leader, members) -> {
          if (!addForAnotherAttempt(graph, members)) {
            staysHeld.add(leader);
          }
        });
    return staysHeld;
  }

  private static List<TargetRecord> recordsOf(List<ParkedTransactionTable.Member> members) {
    return members.stream().map(ParkedTransactionTable.Member::record).toList();
  }

  private boolean addForAnotherAttempt(
      QueuedWriteGraph graph, List<ParkedTransactionTable.Member> touched) {
    SortedSet<Long> transactions = transactionsOf(touched.stream());
    if (touched.stream()
            .noneMatch(member -> member.blocks() && graph.writeOf(member.record()).isPresent())
        || transactions.stream().mapToLong(table::count).sum() > TransactionFlow.MAX_RECORDS) {
      return false;
    }
    List<TargetRecord> records =
        transactions.stream()
            .flatMap(id -> recordsOf(table.members(id, TransactionFlow.MAX_RECORDS)).stream())
            .toList();
    graph.groups().link(records);
    Map<Integer, List<Key>> keys = TargetRecord.keysBySide(records);
    for (MappingSide side : graph.sides()) {
      graph.add(
          side,
          ledger.pendingWrites().setAsideAmong(side.id(), keys.getOrDefault(side.id(), List.of())));
    }
    return true;
  }

  /** Returns the queued blockers of a group that is too large to be tried as a whole. */
  List<QueuedWrite> blockersDueIn(QueuedWriteGraph graph, TargetRecord member) {
    return table.find(graph.groups().of(member)).stream()
        .filter(ParkedTransactionTable.Member::blocks)
        .flatMap(blocker -> graph.writeOf(blocker.record()).stream())
        .toList();
  }

  /**
   * Hands a blocker's retry to the {@link AtomicChangeApplier}. If its transaction cannot be
   * applied at once anyway, the blocker goes first, and the other records follow when it has
   * succeeded.
   */
  @Override
  public List<BatchWriter.PendingWrite> admit(
      MappingSide side, List<BatchWriter.PendingWrite> writes, RefusalListener listener) {
    Set<Key> kept = new HashSet<>();
    Map<Long, Long> sizes = new HashMap<>();
    for (ParkedTransactionTable.Member member : heldAmong(side, writes)) {
      Key key = member.record().key();
      if (!member.blocks()) {
        ledger.pendingWrites().holdBack(side.id(), key);
        kept.add(key);
      } else if (flows
              .from(side.opposite())
              .filter(flow -> flow.keepsWhole(side.opposite()))
              .isPresent()
          && sizes.computeIfAbsent(member.transaction(), table::count)
              <= TransactionFlow.MAX_RECORDS) {
        ledger.pendingWrites().makeUntried(side.id(), key);
        kept.add(key);
      }
    }
    return without(writes, kept);
  }

  /** Returns a gate that only skips the records of held transactions, and changes nothing. */
  public WriteGate skippingGate() {
    return new WriteGate() {
      @Override
      public List<BatchWriter.PendingWrite> admit(
          MappingSide side, List<BatchWriter.PendingWrite> writes, RefusalListener listener) {
        return without(
            writes,
            heldAmong(side, writes).stream()
                .map(member -> member.record().key())
                .collect(Collectors.toSet()));
      }
    };
  }

  private List<ParkedTransactionTable.Member> heldAmong(
      MappingSide side, List<BatchWriter.PendingWrite> writes) {
    return strict && table.mayHave(side.id())
        ? table.find(writes.stream().map(write -> side.target(write.item().key())).toList())
        : List.of();
  }

  private static List<BatchWriter.PendingWrite> without(
      List<BatchWriter.PendingWrite> writes, Set<Key> keys) {
    return keys.isEmpty()
        ? writes
        : writes.stream().filter(write -> !keys.contains(write.item().key())).toList();
  }

  /** Whether a record may have stopped being parked since the last {@link #review}. */
  public boolean needsReview(List<MappingSide> sides) {
    return sides.stream()
        .anyMatch(
            side ->
                table.mayHave(side.id())
                    && (removalsSeen != ledger.pendingWrites().removals()
                        || !reviewed.contains(side)));
  }

  /** Forgets the transactions that have no parked record any more, and releases their records. */
  public void review(List<MappingSide> sides) {
    boolean isDue = needsReview(sides) || scheduler.now().isAfter(nextReview);
    for (MappingSide side : sides) {
      // The setting may have been removed, or the ledger may have been split or joined.
      if (reviewed.add(side) && (!strict || !table.mayHave(side.id()))) {
        ledger.pendingWrites().releaseHeldBack(side.id());
      }
    }
    if (isDue) {
      removalsSeen = ledger.pendingWrites().removals();
      nextReview = scheduler.now().plus(REVIEW_INTERVAL);
      for (MappingSide side : sides) {
        transactionsOf(
                table.blockers(side.id()).stream().filter(member -> !isParked(member.record())))
            .forEach(transaction -> releaseUnlessBlocked(side, transaction));
      }
    }
  }

  private boolean isParked(TargetRecord record) {
    return ledger.pendingWrites().isRefused(record.sideId(), record.key())
        || IntStream.of(record.sideId(), record.sourceSideId())
            .anyMatch(
                sideId ->
                    !ledger
                        .dirtyKeys()
                        .unreadableAmong(sideId, () -> List.of(record.key()))
                        .isEmpty());
  }

  private void releaseUnlessBlocked(MappingSide side, long transaction) {
    if (table.keepBlockers(transaction, this::isParked)) {
      return;
    }
    if (strict) {
      List<TargetRecord> records = recordsOf(table.members(transaction, Integer.MAX_VALUE));
      records.forEach(record -> ledger.pendingWrites().makeUntried(record.sideId(), record.key()));
      flows.from(side.opposite()).ifPresent(flow -> flow.transactions().addMerged(records));
    }
    table.remove(transaction);
  }
}
