package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Write;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Board;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Waits;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A partition's peers, as the {@link Board} and their parts of the ledger show them. */
final class Partners implements Peers, AutoCloseable {
  private static final Duration LOOK_EVERY = Duration.ofMillis(20);
  private static final Duration WRITES_EVERY = Duration.ofMillis(200);

  private final Ledger ledger;
  private final Scheduler scheduler;
  final Role.Partition role;
  private final Deque<Barrier> unreported = new ArrayDeque<>();
  private final Map<String, Long> landed = new HashMap<>();
  private final Map<String, Instant> nextCount = new HashMap<>();
  private @Nullable Ledger all;
  private @Nullable Barrier awaited;
  private Instant reportedAt = Instant.EPOCH;
  private @Nullable Set<Integer> heldUp;
  private Instant horizon = Instant.EPOCH;
  private Instant nextLook = Instant.EPOCH;

  private record Barrier(long number, Instant at) {}

  Partners(Ledger ledger, Scheduler scheduler, Role.Partition role) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.role = role;
  }

  private synchronized Ledger all() {
    all = all == null ? role.board().view() : all;
    return all;
  }

  @Override
  public boolean haveWorkedOff(Instant moment) {
    Instant now = scheduler.now();
    if (moment.isAfter(horizon) && !moment.isAfter(now) && now.isAfter(nextLook)) {
      nextLook = now.plus(LOOK_EVERY);
      if (awaited == null) {
        awaited = new Barrier(role.board().drawBarrier(), now);
      } else if (role.board().haveOthersWorkedOff(role.share().index(), awaited.number())) {
        horizon = awaited.at();
        awaited = null;
        nextCount.clear();
      }
    }
    return !moment.isAfter(horizon);
  }

  @Override
  public boolean haveWritten(String store) {
    if (scheduler.now().isBefore(nextCount.getOrDefault(store, Instant.EPOCH))) {
      return false;
    }
    nextCount.put(store, scheduler.now().plus(WRITES_EVERY));
    Long sum = all().checkpoints().landedInAll(store);
    return !sum.equals(landed.put(store, sum));
  }

  /** A write on another thread calls it. */
  @Override
  public Map<Key, Set<Links.Link>> holders(Lane lane, Collection<Links.Link> rows) {
    Map<Key, Set<Links.Link>> holders = all().links().holders(lane.id(), rows);
    holders.keySet().removeIf(role.share()::owns);
    return holders;
  }

  @Override
  public Optional<Ledger> wholeLedger() {
    return Optional.of(all());
  }

  /** The relay's answer to a barrier has been read. */
  void passed(long barrier) {
    // Behind a long backlog, the last stands for those before it.
    if (unreported.size() > 100) {
      unreported.removeLast();
    }
    unreported.add(new Barrier(barrier, scheduler.now()));
  }

  @Override
  public boolean areHeldUp(Route route) {
    return role.board().isHeldUpElsewhere(role.share().index(), route.id());
  }

  @Override
  public void report(List<Lane> working, Roster roster) {
    if (unreported.isEmpty() && Set.of().equals(heldUp)) {
      return;
    }
    Instant oldest = oldestWork(working);
    long through = 0;
    while (!unreported.isEmpty() && unreported.element().at().isBefore(oldest)) {
      reportedAt = unreported.element().at();
      through = Math.max(through, unreported.remove().number());
    }
    Set<Integer> behind =
        roster.routes().stream()
            .filter(route -> !oldestWork(route.lanes()).isAfter(reportedAt))
            .map(Route::id)
            .collect(Collectors.toSet());
    if (through > 0 || (heldUp != null && !behind.equals(heldUp))) {
      role.board().workedOff(role.share().index(), through, behind);
      heldUp = behind;
    }
  }

  private Instant oldestWork(List<Lane> lanes) {
    return lanes.stream()
        .flatMap(
            lane ->
                Stream.of(
                    ledger.marks().oldest(lane.id()),
                    ledger.outbox().oldestUntried(lane.id(), Write.Phase.UPSERT)))
        .reduce(Optional.empty(), Waits::earlier)
        .orElse(Waits.NEVER);
  }

  @Override
  public synchronized void close() {
    Optional.ofNullable(all).ifPresent(Ledger::close);
  }
}
