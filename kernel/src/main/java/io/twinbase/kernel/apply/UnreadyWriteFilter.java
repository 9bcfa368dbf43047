package io.twinbase.kernel.apply;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.TargetRecord;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Takes out of a round the writes that must not be tried yet, together with their groups. */
final class UnreadyWriteFilter {
  private final AtomicWriteRound round;
  private final QueuedWriteGraph graph;
  private final ContendedRecords contended;

  UnreadyWriteFilter(AtomicWriteRound round, ContendedRecords contended) {
    this.round = round;
    this.contended = contended;
    graph = round.graph;
  }

  void run() {
    List<TargetRecord> staysHeld = round.context.parkedTransactions().join(graph);
    graph.findMoves();
    staysHeld.forEach(this::keepHeld);
    graph.sides().forEach(this::takeOutUnmerged);
    waitForLockedTables();
    Instant now = round.context.scheduler().now();
    waitForClaims(now);
    waitForRetries(now);
  }

  private void keepHeld(TargetRecord member) {
    List<QueuedWrite> blockers = round.context.parkedTransactions().blockersDueIn(graph, member);
    round.holdBack(member, blockers.stream().map(QueuedWrite::record).collect(Collectors.toSet()));
    round.writeSeparately(blockers);
  }

  /** Deals with the records that have yet to be merged on either side, or that cannot be read. */
  private void takeOutUnmerged(MappingSide side) {
    DirtyKeys dirtyKeys = round.context.ledger().dirtyKeys();
    int source = side.opposite().id();
    Supplier<List<Key>> all =
        () -> TargetRecord.keysBySide(graph.records()).getOrDefault(side.id(), List.of());
    List<Key> queued =
        graph.writes().stream()
            .filter(write -> write.side().equals(side))
            .map(QueuedWrite::key)
            .toList();
    Set<TargetRecord> unreadable = new LinkedHashSet<>();
    dirtyKeys.unreadableAmong(source, all).forEach(key -> unreadable.add(side.target(key)));
    for (Key key : dirtyKeys.unreadableAmong(side.id(), () -> queued)) {
      unreadable.add(side.target(key));
      round.setAside(side.target(key));
      round.context.separately().awaitMerge(side, key);
    }
    round.afterParking(unreadable);
    dirtyKeys.missingAmong(source, all).stream()
        .map(side::target)
        .filter(record -> graph.groups().isLinked(record))
        .forEach(round::makeWait);
    if (!queued.isEmpty()) {
      dirtyKeys.laggingKeys(side.id(), queued, round.turnBegan).stream()
          .map(side::target)
          .filter(round::remains)
          .forEach(round::makeWait);
    }
  }

  /** A mapping whose table is locked backs off for a moment, and its dirty keys stay unread. */
  private void waitForLockedTables() {
    for (MappingSide source : round.flow.backingOff()) {
      graph.records().stream()
          .filter(record -> record.sourceSideId() == source.id())
          .forEach(round::makeWait);
    }
  }

  /** A group waits only for its first removal, because new removals might never stop coming. */
  private void waitForClaims(Instant now) {
    List<QueuedWrite> early =
        graph.writes().stream().filter(write -> graph.awaitsClaim(write, now)).toList();
    if (early.isEmpty()) {
      return;
    }
    Set<TargetRecord> haveWaited =
        graph.writes().stream()
            .filter(
                write ->
                    write.entry().due().isAfter(Instant.EPOCH) && !write.entry().due().isAfter(now))
            .map(write -> graph.groups().leaderOf(write.record()))
            .collect(Collectors.toSet());
    early.stream()
        .map(QueuedWrite::record)
        .filter(record -> !haveWaited.contains(graph.groups().leaderOf(record)))
        .forEach(round::makeWait);
  }

  private void waitForRetries(Instant now) {
    if (contended.isEmpty()) {
      return;
    }
    for (QueuedWrite write : graph.writes()) {
      if (contended.retryAt(write.record()).filter(now::isBefore).isPresent()
          && contended.verdict(write.record(), now) == ContendedRecords.Verdict.WAIT) {
        round.makeWait(write.record());
      }
    }
  }
}
