package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

import io.twinbase.kernel.transaction.CatchUpDetector;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.ledger.TargetRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Applies all pending changes of one flow in one transaction of the target. The flow must be at a
 * snapshot of its source.
 *
 * <p>If a record cannot be written, the transaction is rolled back, and is repeated without that
 * record's {@linkplain QueuedWriteGraph group}. So unrelated transactions go on. The group waits
 * for a lock, or for a concurrent edit to be merged. It goes on without the record, and so is
 * split, only if the record is parked or would starve the group.
 */
public final class AtomicChangeApplier {
  /** After this time, a turn begins no further retry, so that new changes wait little. */
  private static final Duration RETRY_SLICE = Duration.ofMillis(150);

  /**
   * How often some groups are tried in a turn. A store may name only one refused record at a time.
   */
  private static final int MAX_ATTEMPTS = 8;

  private final AtomicWriteContext context;
  private final TransactionFlow flow;
  private final CatchUpDetector catchUp;
  private final ContendedRecords contended = new ContendedRecords();

  /** How many groups one retry may hold. It is halved until a refused group is alone. */
  private int groupsPerRetry = Integer.MAX_VALUE;

  public AtomicChangeApplier(
      AtomicWriteContext context, TransactionFlow flow, CatchUpDetector catchUp) {
    this.catchUp = catchUp;
    this.context = context;
    this.flow = flow;
  }

  /** Applies what can be applied now, and returns whether any write was tried. */
  public boolean apply(Instant turnBegan) {
    AtomicWriteRound round = new AtomicWriteRound(context, flow, turnBegan);
    round.countConflicts(flow.transactions().takeConflicted());
    contended.forgetOld(turnBegan);
    new UnreadyWriteFilter(round, contended).run();
    writeAll(round);
    flow.transactions().closeAllBut(round.waiting());
    if (round.hasLeftAnyOut()) {
      catchUp.noteParts();
    }
    if (round.waiting().isEmpty()) {
      catchUp.afterRound(context.scheduler().now());
    }
    return round.hasTried();
  }

  /**
   * What has failed before is written apart, so that it cannot make the new changes fail. It goes
   * first, because it is older, and the new changes may depend on it.
   */
  private void writeAll(AtomicWriteRound round) {
    QueuedWriteGraph graph = round.graph;
    round.writeSeparately(
        graph.writes().stream()
            .filter(write -> write.item().attempts() > 0)
            .filter(write -> round.remains(write.record()) && !graph.isTied(write.record()))
            .toList());
    List<List<QueuedWrite>> retries = contendedGroups(round);
    retry(round, retries);
    retries.forEach(group -> group.forEach(write -> round.setAside(write.record())));
    write(round, graph.writes());
  }

  /** Returns the groups that have failed lately, starting with the one that has waited longest. */
  private List<List<QueuedWrite>> contendedGroups(AtomicWriteRound round) {
    if (contended.isEmpty()) {
      return List.of();
    }
    Map<TargetRecord, Instant> retryTimes = new HashMap<>();
    Map<TargetRecord, List<QueuedWrite>> groups = new LinkedHashMap<>();
    for (QueuedWrite write : round.remaining(round.graph.writes())) {
      TargetRecord leader = round.graph.groups().leaderOf(write.record());
      groups.computeIfAbsent(leader, unused -> new ArrayList<>()).add(write);
      contended.retryAt(write.record()).ifPresent(time -> retryTimes.putIfAbsent(leader, time));
    }
    return groups.keySet().stream()
        .filter(retryTimes::containsKey)
        .sorted(Comparator.comparing(leader -> requireNonNull(retryTimes.get(leader))))
        .map(leader -> requireNonNull(groups.get(leader)))
        .toList();
  }

  private void retry(AtomicWriteRound round, List<List<QueuedWrite>> groups) {
    for (int done = 0; done < groups.size(); ) {
      int size = Math.min(groupsPerRetry, groups.size() - done);
      List<QueuedWrite> writes =
          groups.subList(done, done + size).stream().flatMap(List::stream).toList();
      if (done > 0 && context.scheduler().now().isAfter(round.turnBegan.plus(RETRY_SLICE))) {
        writes.forEach(write -> round.makeWait(write.record()));
      } else {
        groupsPerRetry =
            write(round, writes) ? Math.max(groupsPerRetry, 2 * size) : Math.max(1, size / 2);
      }
      done += size;
    }
  }

  /** Writes whole groups. Returns false if the store refused them without naming a record. */
  private boolean write(AtomicWriteRound round, Collection<QueuedWrite> groups) {
    AtomicWriteAttempt.Outcome outcome = AtomicWriteAttempt.Outcome.CONTENDED;
    boolean wasRefused = false;
    for (int attempts = 0; outcome != AtomicWriteAttempt.Outcome.DONE; attempts++) {
      List<QueuedWrite> writes = round.remaining(groups);
      if (writes.isEmpty() || flow.hasFallenBack()) {
        break;
      } else if (attempts < MAX_ATTEMPTS) {
        outcome = new AtomicWriteAttempt(round, contended, writes).run();
        wasRefused |= outcome == AtomicWriteAttempt.Outcome.TRANSACTION_REFUSED;
      } else if (outcome == AtomicWriteAttempt.Outcome.RECORDS_REFUSED
          && !context.parkedTransactions().isStrict()) {
        // A flood of refused records is searched faster in parts.
        round.split(writes);
      } else {
        writes.forEach(write -> round.makeWait(write.record()));
      }
    }
    return !wasRefused;
  }
}
