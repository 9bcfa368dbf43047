package io.twinbase.kernel.apply;

import static io.twinbase.core.CountFormatter.count;

import io.twinbase.core.RefusedWriteBackoff;
import io.twinbase.core.RetryBudget;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.kernel.mapping.CrossPartitionCoordinator;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeListener;
import io.twinbase.kernel.merge.ParkedWriteWaker;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a refused record is tried again.
 *
 * <ul>
 *   <li>A record whose value does not fit is parked until it is edited.
 *   <li>A locked record is postponed by the {@link RefusedWriteBackoff}.
 *   <li>A record that a constraint blocks may only be ahead of another write. It is tried again
 *       after its store has changed, and is parked once nothing is left that could help it. From
 *       then on it waits for the {@link ParkedWriteWaker}, or for its back-off.
 * </ul>
 *
 * <p>Retries by the clock draw on a {@link RetryBudget} for each side.
 */
public final class RefusedWriteRetryScheduler implements MergeListener, WriteGate.RefusalListener {
  private static final Logger LOG = LoggerFactory.getLogger(RefusedWriteRetryScheduler.class);

  /** How many parked records of a side have their needs worked out in one turn. */
  private static final int REGISTERED_PER_TURN = 2000;

  /** Where a store never stops changing, records are parked after this many fruitless wakes. */
  private static final int MAX_IDLE_WAKES = 3;

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final CrossPartitionCoordinator partitions;
  private final ParkedWriteWaker waker;
  private final Map<MappingSide, RetryBudget> budgets = new HashMap<>();
  private final Map<MappingSide, Integer> newlyParked = new LinkedHashMap<>();
  private final Set<MappingSide> longLocked = new LinkedHashSet<>();

  /** By store, the count of its changes when its blocked records were last woken. */
  private final Map<String, Long> changesSeen = new HashMap<>();

  private long refusals;
  private boolean awaitsWake;
  private boolean awaitsPeers;
  private boolean mayHaveCycles;
  private Instant lastCycleSearch = Instant.EPOCH;
  private Instant newlyBlocked = Instant.EPOCH;
  private Instant lastWake;
  private long lastWoken;

  // The wakes in a row that have unblocked nothing, while there was other work and while there was
  // none.
  private int busyWakes;
  private int idleWakes;

  private Duration backoff = Duration.ZERO;

  public RefusedWriteRetryScheduler(
      Ledger ledger, Scheduler scheduler, CrossPartitionCoordinator partitions) {
    this.partitions = partitions;
    this.ledger = ledger;
    this.scheduler = scheduler;
    waker = new ParkedWriteWaker(ledger);
    lastWake = scheduler.now();
  }

  @Override
  public void afterMerge(MappingSide mappingSide) {
    changed(mappingSide.store());
    changed(mappingSide.opposite().store());
  }

  public void changed(String store) {
    ledger.pendingWrites().noteChange(store);
  }

  @Override
  public void refused(
      MappingSide mappingSide, PendingWriteQueue.Item item, StoreRefusedException refusal) {
    refusals++;
    if (refusal.kind() == StoreRefusedException.Kind.MISFIT) {
      ledger.pendingWrites().park(mappingSide.id(), item.key(), refusal.reason());
      newlyParked.merge(mappingSide, item.attempts() == 0 ? 1 : 0, Integer::sum);
      return;
    }
    Instant now = scheduler.now();
    boolean locked = refusal.kind() == StoreRefusedException.Kind.BUSY;
    if (locked
        && RefusedWriteBackoff.afterLock(item.attempts(), budget(mappingSide).isLow(now))
            instanceof RefusedWriteBackoff.Postpone postpone) {
      ledger
          .pendingWrites()
          .postpone(mappingSide.id(), item.key(), now.plus(postpone.delay()), postpone.attempts());
      int halfway = RefusedWriteBackoff.LOCKED_ATTEMPTS / 2;
      if (item.attempts() < halfway && postpone.attempts() >= halfway) {
        noteLongLock(mappingSide);
      }
      return;
    }
    Instant due = now.plus(RefusedWriteBackoff.whileParked(item.attempts(), locked));
    mayHaveCycles |=
        ledger.pendingWrites().block(mappingSide.id(), item.key(), refusal.reason(), due)
            || now.isAfter(lastCycleSearch.plus(RefusedWriteBackoff.LONGEST_WAIT));
    if (item.attempts() == 0) {
      newlyBlocked = now;
      resetBackOff();
    }
  }

  /** Parks a record whose transaction has waited for its lock for long enough. */
  void giveUpOnLock(
      MappingSide mappingSide, PendingWriteQueue.Item item, StoreRefusedException refusal) {
    int attempts = RefusedWriteBackoff.LOCKED_ATTEMPTS;
    ledger.pendingWrites().postpone(mappingSide.id(), item.key(), scheduler.now(), attempts);
    refused(mappingSide, new PendingWriteQueue.Item(item.key(), item.since(), attempts), refusal);
    // The next edit of a busy record may come before the next idle turn.
    parkBlocked(mappingSide);
  }

  /** Has the log say that a side is waiting for a lock. */
  void noteLongLock(MappingSide mappingSide) {
    longLocked.add(mappingSide);
  }

  private void resetBackOff() {
    busyWakes = 0;
    idleWakes = 0;
  }

  private RetryBudget budget(MappingSide mappingSide) {
    return budgets.getOrDefault(mappingSide, RetryBudget.FULL);
  }

  /**
   * Hands one batch of a side's retries to {@code apply}, if any are due. Woken records go first,
   * and do not draw on the budget, because something has changed for them.
   *
   * @return what {@code apply} returns, or false if no retry is due
   */
  boolean retryBatch(
      MappingSide mappingSide,
      RecordWritePlan.Phase phase,
      Instant horizon,
      int limit,
      Predicate<List<PendingWriteQueue.Item>> apply) {
    PendingWriteQueue queue = ledger.pendingWrites();
    if (queue.isEmpty(mappingSide.id())) {
      return false;
    }
    List<PendingWriteQueue.Item> woken = queue.woken(mappingSide.id(), phase, horizon, limit);
    if (!woken.isEmpty()) {
      return apply.test(woken);
    }
    Instant began = scheduler.now();
    List<PendingWriteQueue.Item> due =
        budget(mappingSide).allows(began)
            ? queue.timedRetries(mappingSide.id(), phase, began, horizon, limit)
            : List.of();
    if (due.isEmpty()) {
      return false;
    }
    long refusalsBefore = refusals;
    boolean applied = apply.test(due);
    Instant now = scheduler.now();
    Duration wasted =
        Duration.between(began, now).multipliedBy(refusals - refusalsBefore).dividedBy(due.size());
    budgets.put(mappingSide, budget(mappingSide).spend(wasted, now));
    return applied;
  }

  /**
   * Wakes or parks blocked records.
   *
   * @param idle whether nothing else is left to do
   * @param resolveCycles sends the records that only block each other
   */
  public void review(
      List<MappingSide> sides, boolean idle, Consumer<List<MappingSide>> resolveCycles) {
    // While other work never ends, nothing is parked, so the blocked records back off together.
    Duration underLoad = idle ? Duration.ZERO : RefusedWriteBackoff.whileParked(busyWakes, false);
    if (mayHaveCycles && (idle || hasRestedFor(underLoad))) {
      resolveCycles.accept(sides);
      mayHaveCycles = false;
      lastCycleSearch = scheduler.now();
    }
    List<MappingSide> blocked =
        sides.stream()
            .filter(
                mappingSide -> !ledger.pendingWrites().newlyBlocked(mappingSide.id(), 1).isEmpty())
            .toList();
    // Another partition may still have to write the row that a record waits for.
    awaitsPeers = !blocked.isEmpty() && !partitions.haveCaughtUpTo(newlyBlocked);
    List<MappingSide> helped = inChangedStores(sides, blocked);
    awaitsWake = !helped.isEmpty() && (awaitsPeers || !idle || idleWakes < MAX_IDLE_WAKES);
    if (hasRestedFor(awaitsWake ? underLoad : RefusedWriteBackoff.LONGEST_WAIT)) {
      wake(sides, awaitsWake ? helped : blocked, idle);
    } else if (idle && !awaitsWake && !awaitsPeers) {
      parkBlocked(blocked);
    }
    log();
  }

  private boolean hasRestedFor(Duration wait) {
    return !scheduler.now().isBefore(lastWake.plus(backoff).plus(wait));
  }

  /** Those of the blocked sides whose stores have changed since their records were last woken. */
  private List<MappingSide> inChangedStores(List<MappingSide> sides, List<MappingSide> blocked) {
    List<String> stores = blocked.stream().map(MappingSide::store).distinct().toList();
    stores.stream().filter(partitions::haveWritten).forEach(this::changed);
    sides.stream()
        .filter(mappingSide -> !stores.contains(mappingSide.store()))
        .forEach(this::noteChangesSeen);
    return blocked.stream()
        .filter(
            mappingSide ->
                ledger.pendingWrites().changesIn(mappingSide.store())
                    != changesSeen.getOrDefault(mappingSide.store(), 0L))
        .toList();
  }

  private void noteChangesSeen(MappingSide mappingSide) {
    changesSeen.put(mappingSide.store(), ledger.pendingWrites().changesIn(mappingSide.store()));
  }

  private void wake(List<MappingSide> sides, List<MappingSide> blocked, boolean idle) {
    long woken = 0;
    for (MappingSide mappingSide : blocked) {
      woken += ledger.pendingWrites().wakeBlocked(mappingSide.id());
      noteChangesSeen(mappingSide);
    }
    lastWake = scheduler.now();
    sides.stream()
        .filter(mappingSide -> !mappingSide.sends())
        .forEach(mappingSide -> ledger.dirtyKeys().retryUnreadable(mappingSide.id(), lastWake));
    // Many records that stay blocked must not take all the time from the records that can
    // replicate.
    backoff = Duration.ofMillis(2 * woken);
    if (woken == 0 || woken < lastWoken) {
      resetBackOff();
    } else if (idle) {
      idleWakes++;
    } else {
      busyWakes++;
    }
    lastWoken = woken;
    awaitsWake = false;
  }

  /** Shows the blocked records as parked, and has them wait for what they need. */
  public void parkBlocked(List<MappingSide> sides) {
    sides.forEach(this::parkBlocked);
    log();
  }

  private void parkBlocked(MappingSide mappingSide) {
    List<PendingWriteQueue.Item> blocked =
        ledger.pendingWrites().newlyBlocked(mappingSide.id(), REGISTERED_PER_TURN);
    if (!blocked.isEmpty()) {
      newlyParked.merge(
          mappingSide, ledger.pendingWrites().parkBlocked(mappingSide.id()), Integer::sum);
      waker.register(mappingSide, blocked.stream().map(PendingWriteQueue.Item::key).toList());
      resetBackOff();
    }
  }

  /** Returns since when blocked records have been waiting for a retry that is still to come. */
  public Optional<Instant> oldestAwaitingRetry() {
    return awaitsWake || mayHaveCycles || awaitsPeers ? Optional.of(lastWake) : Optional.empty();
  }

  /** Schedules every parked record for one more attempt. */
  public void retryAll(List<MappingSide> sides) {
    resetBackOff();
    sides.forEach(mappingSide -> ledger.retryParked(mappingSide.id(), scheduler.now()));
  }

  /** Writes one line for each side, however many of its records were refused. */
  private void log() {
    newlyParked.values().removeIf(records -> records == 0);
    newlyParked.forEach(
        (mappingSide, records) ->
            LOG.warn(
                "Mapping {}: parked {} that cannot be written to {}. Run 'twinbase"
                    + " parked' to see why",
                mappingSide.running().mapping().name(),
                count(records, "record"),
                mappingSide.place()));
    newlyParked.clear();
    longLocked.forEach(
        mappingSide ->
            LOG.info(
                "Mapping {}: waiting for a record that another transaction has locked in {}",
                mappingSide.running().mapping().name(),
                mappingSide.place()));
    longLocked.clear();
  }
}
