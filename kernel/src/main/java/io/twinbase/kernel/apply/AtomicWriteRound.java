package io.twinbase.kernel.apply;

import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.transaction.PartialApplyReason;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.ledger.TargetRecord;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tracks what becomes of a flow's queued writes in one turn. A write remains to be tried until it
 * waits for a later turn, or is set aside with its outcome in the ledger.
 */
final class AtomicWriteRound {
  final AtomicWriteContext context;
  final TransactionFlow flow;
  final QueuedWriteGraph graph;
  final Instant turnBegan;
  private final Set<TargetRecord> waiting = new HashSet<>();
  private final Set<TargetRecord> setAside = new HashSet<>();
  private boolean hasTried;

  AtomicWriteRound(AtomicWriteContext context, TransactionFlow flow, Instant turnBegan) {
    this.context = context;
    this.flow = flow;
    this.turnBegan = turnBegan;
    List<MappingSide> targets = flow.covered().stream().map(MappingSide::opposite).toList();
    graph = new QueuedWriteGraph(context.recorder(), flow.transactions(), targets);
    targets.forEach(side -> graph.add(side, context.ledger().pendingWrites().untried(side.id())));
  }

  List<QueuedWrite> remaining(Collection<QueuedWrite> writes) {
    return waiting.isEmpty() && setAside.isEmpty()
        ? List.copyOf(writes)
        : writes.stream().filter(write -> remains(write.record())).toList();
  }

  boolean remains(TargetRecord record) {
    return !waiting.contains(record) && !setAside.contains(record);
  }

  /** Leaves a record to a later turn, together with all that have to wait for it. */
  void makeWait(TargetRecord record) {
    graph.addWithAllThatWait(record, waiting);
  }

  Set<TargetRecord> waiting() {
    return waiting;
  }

  /** Whether any record has waited, or has been dealt with outside the round's transaction. */
  boolean hasLeftAnyOut() {
    return !waiting.isEmpty() || !setAside.isEmpty();
  }

  void setAside(TargetRecord record) {
    setAside.add(record);
  }

  /** Holds a record's group back, until its blockers are no longer parked. */
  void holdBack(TargetRecord member, Set<TargetRecord> blockers) {
    setAside.addAll(context.parkedTransactions().hold(graph, member, blockers));
  }

  /** Holds back or splits the transactions of records that have just been parked. */
  void afterParking(Set<TargetRecord> parked) {
    ParkedTransactionKeeper keeper = context.parkedTransactions();
    if (parked.isEmpty()) {
      return;
    } else if (!keeper.isStrict()) {
      keeper.noteSplits(flow.transactions().sharing(parked), parked);
      countSplits(SyncMetrics.SplitCause.PARKED, parked);
      return;
    }
    parked.stream()
        .filter(graph::isTied)
        .map(record -> graph.groups().leaderOf(record))
        .distinct()
        .toList()
        .forEach(leader -> holdBack(leader, parked));
  }

  /** Counts the transactions that some records do not arrive with, and returns that number. */
  int countSplits(SyncMetrics.SplitCause cause, Set<TargetRecord> records) {
    int transactions = flow.transactions().split(records);
    noteSplits(cause, transactions);
    return transactions;
  }

  /** A conflict splits a transaction that is held back too, although only the ledger knows it. */
  void countConflicts(Set<TargetRecord> conflicted) {
    if (countSplits(SyncMetrics.SplitCause.CONFLICT, conflicted) == 0) {
      noteSplits(
          SyncMetrics.SplitCause.CONFLICT, context.parkedTransactions().countHeldWith(conflicted));
    }
  }

  private void noteSplits(SyncMetrics.SplitCause cause, int transactions) {
    if (transactions > 0) {
      context.metrics().split(flow.source(), flow.target(), cause, transactions);
    }
  }

  /** Applies some writes in batches of their own, regardless of their source transactions. */
  void writeSeparately(List<QueuedWrite> writes) {
    for (List<QueuedWrite> part : graph.inWritingOrder(writes)) {
      noteAttempt();
      context
          .separately()
          .applySeparately(
              part.get(0).side(), part.stream().map(QueuedWrite::item).toList(), turnBegan);
    }
    writes.forEach(write -> setAside(write.record()));
  }

  /** Finds the refused records among some groups by writing those groups in parts. */
  void split(List<QueuedWrite> writes) {
    flow.markInconsistent(PartialApplyReason.REFUSAL);
    context.reporter().report(flow);
    writeSeparately(writes);
    afterParking(
        writes.stream()
            .map(QueuedWrite::record)
            .filter(
                record -> context.ledger().pendingWrites().isRefused(record.sideId(), record.key()))
            .collect(Collectors.toCollection(LinkedHashSet::new)));
  }

  void noteAttempt() {
    hasTried = true;
  }

  boolean hasTried() {
    return hasTried;
  }
}
