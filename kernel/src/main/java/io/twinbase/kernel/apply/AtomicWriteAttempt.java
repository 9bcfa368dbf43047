package io.twinbase.kernel.apply;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.transaction.DisjointSets;
import io.twinbase.kernel.transaction.PartialApplyReason;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.ledger.RecordStateStore;
import io.twinbase.ledger.TargetRecord;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tries once to write some groups of a round in one transaction, and decides what becomes of the
 * records that fail.
 */
final class AtomicWriteAttempt {
  private static final Logger LOG = LoggerFactory.getLogger(AtomicWriteAttempt.class);

  private final AtomicWriteRound round;
  private final AtomicWriteContext context;
  private final QueuedWriteGraph graph;
  private final ContendedRecords contended;
  private final List<QueuedWrite> writes;
  private final Instant began;
  private Instant ended;

  enum Outcome {
    /** Every record's outcome is in the ledger. */
    DONE,
    /** Nothing was written. The groups that an application is using now wait. */
    CONTENDED,
    /** Nothing was written, and the records that the store refused are set aside. */
    RECORDS_REFUSED,
    /** The store refused the transaction without naming a record. */
    TRANSACTION_REFUSED
  }

  AtomicWriteAttempt(AtomicWriteRound round, ContendedRecords contended, List<QueuedWrite> writes) {
    this.round = round;
    this.contended = contended;
    this.writes = writes;
    context = round.context;
    graph = round.graph;
    began = context.scheduler().now();
    ended = began;
  }

  Outcome run() {
    round.noteAttempt();
    List<WriteFailure> gated = new ArrayList<>();
    List<BatchWriter.Part> parts = plan(gated).orElse(null);
    if (parts == null) {
      round.flow.fallBack(PartialApplyReason.BACKLOG);
      return Outcome.DONE;
    } else if (!gated.isEmpty()) {
      return afterRollback(gated);
    } else if (parts.isEmpty()) {
      return Outcome.DONE;
    }
    countReusedKeys(parts);
    BatchWriter.Attempt attempt = context.writer().sendTogether(parts, this::mayLeaveOut);
    ended = context.scheduler().now();
    StoreRefusedException refusal = attempt.refusal();
    if (refusal != null) {
      return afterRefusal(refusal);
    }
    return attempt.ended() ? afterWrite(attempt.failures()) : afterRollback(attempt.failures());
  }

  /**
   * Returns the parts that the gates admit, or nothing if they are too large for one transaction.
   */
  private Optional<List<BatchWriter.Part>> plan(List<WriteFailure> gated) {
    RecordStateStore states = context.ledger().records();
    long bytesBefore = states.bytesHandled();
    List<BatchWriter.Part> parts = new ArrayList<>();
    for (List<QueuedWrite> part : graph.inWritingOrder(writes)) {
      MappingSide side = part.get(0).side();
      states.preload(side.running().id(), part.stream().map(QueuedWrite::key).toList());
      List<BatchWriter.PendingWrite> planned = new ArrayList<>(part.size());
      for (QueuedWrite write : part) {
        planned.add(context.writer().pendingWrite(side, write.item()));
        if (states.bytesHandled() - bytesBefore > TransactionFlow.MAX_BYTES && writes.size() > 1) {
          return Optional.empty();
        }
      }
      List<BatchWriter.PendingWrite> admitted = admit(side, planned, gated);
      if (!admitted.isEmpty()) {
        parts.add(new BatchWriter.Part(side, admitted, contended.of(part)));
      }
    }
    return Optional.of(parts);
  }

  /** A child need not wait for its parent's retry if both are in one group. */
  private List<BatchWriter.PendingWrite> admit(
      MappingSide side, List<BatchWriter.PendingWrite> planned, List<WriteFailure> gated) {
    Set<Key> withParent = new HashSet<>();
    WriteGate.RefusalListener listener =
        (unused, item, refusal) -> {
          WriteFailure failure = new WriteFailure(side, item.key(), refusal, null);
          if (failure.isContention() && hasRetriedParent(writeOf(failure))) {
            withParent.add(item.key());
          } else {
            gated.add(failure);
          }
        };
    List<BatchWriter.PendingWrite> admitted = context.gate().admit(side, planned, listener);
    return withParent.isEmpty()
        ? admitted
        : Stream.concat(
                admitted.stream(),
                planned.stream().filter(write -> withParent.contains(write.item().key())))
            .toList();
  }

  private boolean hasRetriedParent(QueuedWrite child) {
    return graph
        .newParentsOf(child)
        .filter(graph.groups().of(child.record())::contains)
        .flatMap(parent -> graph.writeOf(parent).stream())
        .anyMatch(parent -> parent.item().attempts() > 0 && round.remains(parent.record()));
  }

  private void countReusedKeys(List<BatchWriter.Part> parts) {
    Set<TargetRecord> replaced = new HashSet<>();
    for (BatchWriter.Part part : parts) {
      part.writes().stream()
          .filter(pending -> pending.write().deletesFirst())
          .forEach(pending -> replaced.add(part.side().target(pending.item().key())));
    }
    round.countSplits(SyncMetrics.SplitCause.REUSED_KEY, replaced);
  }

  private QueuedWrite writeOf(WriteFailure failure) {
    return graph.writeOf(failure.record()).orElseThrow();
  }

  private boolean isStrict() {
    return context.parkedTransactions().isStrict();
  }

  /** Another pipeline's drain can make the flow fall back, and forget its ties, during a write. */
  private boolean mayLeaveOut(WriteFailure failure) {
    return !round.flow.hasFallenBack()
        && (!graph.isTied(failure.record())
            || (!failure.isContention() && !isStrict() && !mayBeAhead(failure)));
  }

  /** Whether a blocked record may only be ahead of a transaction that is waiting. */
  private boolean mayBeAhead(WriteFailure failure) {
    return failure.is(StoreRefusedException.Kind.BLOCKED)
        && !round.waiting().isEmpty()
        && writeOf(failure).item().since().plus(ContendedRecords.EDIT_TIMEOUT).isAfter(began);
  }

  private Outcome afterWrite(List<WriteFailure> leftOut) {
    writes.stream()
        .map(write -> write.side().running())
        .distinct()
        .forEach(
            running -> running.adjustToDuration(writes.size(), Duration.between(began, ended)));
    if (!contended.isEmpty()) {
      writes.forEach(write -> contended.forget(write.record()));
    }
    round.afterParking(
        leftOut.stream()
            .filter(failure -> !failure.isContention())
            .map(WriteFailure::record)
            .collect(Collectors.toCollection(LinkedHashSet::new)));
    return Outcome.DONE;
  }

  /**
   * If any record was locked or stale, blocked records are retried and not parked, because that
   * record may be what blocks them.
   */
  private Outcome afterRollback(List<WriteFailure> failures) {
    Set<TargetRecord> parked = new LinkedHashSet<>();
    Set<TargetRecord> leftOut = new LinkedHashSet<>();
    boolean hadContention = failures.stream().anyMatch(WriteFailure::isContention);
    for (WriteFailure failure : failures) {
      if (failure.isContention()) {
        afterContention(failure, parked, leftOut);
      } else if (graph.isTied(failure.record()) && mayBeAhead(failure)) {
        round.makeWait(failure.record());
      } else if (!hadContention || !failure.is(StoreRefusedException.Kind.BLOCKED)) {
        setAside(failure);
        parked.add(failure.record());
      }
    }
    if (round.countSplits(SyncMetrics.SplitCause.CONFLICT, leftOut) > 0) {
      LOG.warn(
          "Transactions from {} to {} are applied without some records, because applications keep"
              + " writing those records in {}",
          round.flow.source(),
          round.flow.target(),
          round.flow.target());
    }
    round.afterParking(parked);
    if (isStrict()) {
      // Each edit of a parked record tries its whole transaction, which must not take all the time.
      Instant next = ended.plus(Duration.between(began, ended).multipliedBy(4));
      parked.forEach(
          record ->
              contended.postpone(
                  record, graph.lastReadOf(graph.writeOf(record).orElseThrow()), next));
    }
    return hadContention ? Outcome.CONTENDED : Outcome.RECORDS_REFUSED;
  }

  private void afterContention(
      WriteFailure failure, Set<TargetRecord> parked, Set<TargetRecord> leftOut) {
    QueuedWrite write = writeOf(failure);
    TargetRecord record = write.record();
    StoreRefusedException refusal = failure.refusal();
    if (!graph.isTied(record)) {
      setAside(failure);
      return;
    }
    ContendedRecords.Verdict verdict = contended.verdict(record, began);
    if (contended.noteFailure(record, graph.lastReadOf(write), refusal == null, ended)
        && refusal != null) {
      context.retries().noteLongLock(write.side());
    }
    if (verdict == ContendedRecords.Verdict.WAIT) {
      round.makeWait(record);
      if (refusal == null) {
        context.writer().markStale(failure);
      }
    } else if (verdict == ContendedRecords.Verdict.PARK && refusal != null) {
      context.retries().giveUpOnLock(write.side(), write.item(), refusal);
      round.setAside(record);
      parked.add(record);
    } else {
      setAside(failure);
      leftOut.add(record);
    }
  }

  private void setAside(WriteFailure failure) {
    context.writer().recordFailure(failure, writeOf(failure).item());
    round.setAside(failure.record());
  }

  /** Several groups are retried in halves, until the group at fault is alone. */
  private Outcome afterRefusal(StoreRefusedException refusal) {
    DisjointSets<TargetRecord> groups = graph.groups();
    if (writes.stream().map(write -> groups.leaderOf(write.record())).distinct().count() > 1) {
      for (QueuedWrite write : writes) {
        if (groups.isLinked(write.record())) {
          contended.noteFailure(write.record(), graph.lastReadOf(write), /* stale= */ false, ended);
          round.makeWait(write.record());
        }
      }
      round.writeSeparately(round.remaining(writes));
    } else if (writes.size() > 1 && !isStrict() && !isWorthWaitingFor(refusal)) {
      writes.forEach(write -> contended.forget(write.record()));
      round.split(writes);
    } else {
      afterRollback(
          writes.stream()
              .map(write -> new WriteFailure(write.side(), write.key(), refusal, null))
              .toList());
    }
    return Outcome.TRANSACTION_REFUSED;
  }

  /** A lock that has outlasted the timeout is searched for, so that only its record is parked. */
  private boolean isWorthWaitingFor(StoreRefusedException refusal) {
    return refusal.kind() == StoreRefusedException.Kind.BUSY
        && writes.stream()
            .noneMatch(
                write -> contended.verdict(write.record(), began) == ContendedRecords.Verdict.PARK);
  }
}
