package io.twinbase.engine.sync;

import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Outbox;
import io.twinbase.spi.Refusal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a refused record is tried again. One that a constraint blocks waits for the rest, is
 * tried whenever its store has changed, and is parked only when nothing is left that could help it.
 */
final class Retries {
  private static final Logger LOG = LoggerFactory.getLogger(Retries.class);
  private static final int BUSY_ATTEMPTS = 40;
  private static final long LONGEST_BUSY_WAIT_MILLIS = 1000;

  private static final Duration UNDER_LOAD = Duration.ofSeconds(2);

  /** For what waits on a row that no feed watches. */
  private static final Duration UNPROMPTED = Duration.ofSeconds(30);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Peers peers;
  private final ParentGate parents;
  private final RestoreGate restores;
  private final Set<String> changed = new HashSet<>();
  private boolean tangled;
  private boolean awaitsPeers;
  private Instant newlyBlocked = Instant.EPOCH;
  private Instant lastWake;
  private Duration rest = Duration.ZERO;

  Retries(Ledger ledger, Scheduler scheduler, Peers peers, Books books) {
    this.peers = peers;
    this.ledger = ledger;
    this.scheduler = scheduler;
    parents = new ParentGate(ledger, scheduler, peers);
    restores = new RestoreGate(ledger, scheduler, books, new DeletedParents(ledger, peers));
    lastWake = scheduler.now();
  }

  /** Sets aside the parcels that have to wait for a parent, and returns the others. */
  List<Courier.Parcel> withoutWaitingChildren(Lane lane, List<Courier.Parcel> all) {
    List<Courier.Parcel> parcels = new ArrayList<>();
    for (Courier.Parcel parcel : all) {
      if (restores.admits(lane, parcel, refusal -> refused(lane, parcel.item(), refusal))) {
        parcels.add(parcel);
      }
    }
    Map<Key, Refusal> holds = new HashMap<>(parents.holds(lane, parcels));
    holds.putAll(new ReplacementGate(ledger, peers).holds(lane, parcels));
    if (holds.isEmpty()) {
      return parcels;
    }
    List<Courier.Parcel> others = new ArrayList<>();
    for (Courier.Parcel parcel : parcels) {
      Optional.ofNullable(holds.get(parcel.item().key()))
          .ifPresentOrElse(
              refusal -> refused(lane, parcel.item(), refusal), () -> others.add(parcel));
    }
    return others;
  }

  void changed(String store) {
    changed.add(store);
  }

  void refused(Lane lane, Outbox.Item item, Refusal refusal) {
    if (refusal.kind() == Refusal.Kind.MISFIT) {
      ledger.outbox().park(lane.id(), item.key(), refusal.reason());
      logParked(lane, item.attempts() == 0 ? 1 : 0);
    } else if (refusal.kind() == Refusal.Kind.BUSY && item.attempts() < BUSY_ATTEMPTS) {
      if (item.attempts() == BUSY_ATTEMPTS / 2) {
        LOG.info(
            "Mapping {}: waiting for a record that another transaction holds in {}",
            lane.route().mapping().name(),
            lane.place());
      }
      long wait = Math.min(1L << (item.attempts() / 2), LONGEST_BUSY_WAIT_MILLIS);
      ledger.outbox().postpone(lane.id(), item.key(), scheduler.now().plusMillis(wait));
    } else {
      ledger.outbox().block(lane.id(), item.key(), refusal.reason());
      tangled = true;
      newlyBlocked = item.attempts() == 0 ? scheduler.now() : newlyBlocked;
    }
  }

  /**
   * Wakes or parks blocked records. {@code idle} says that nothing else is left to do, and {@code
   * untangle} sends those that only block each other.
   */
  void review(List<Lane> lanes, boolean idle, Consumer<List<Lane>> untangle) {
    if (tangled && (idle || scheduler.now().isAfter(lastWake.plus(rest).plus(UNDER_LOAD)))) {
      untangle.accept(lanes);
      tangled = false;
    }
    List<Lane> blocked =
        lanes.stream().filter(lane -> ledger.outbox().hasBlocked(lane.id())).toList();
    // What a record waits for may be another partition's to write.
    awaitsPeers = !blocked.isEmpty() && !peers.haveWorkedOff(newlyBlocked);
    blocked.stream().map(Lane::store).distinct().filter(peers::haveWritten).forEach(changed::add);
    changed.retainAll(blocked.stream().map(Lane::store).toList());
    Duration wait = changed.isEmpty() ? UNPROMPTED : idle ? Duration.ZERO : UNDER_LOAD;
    if (!scheduler.now().isBefore(lastWake.plus(rest).plus(wait))) {
      long woken =
          blocked.stream()
              .filter(lane -> changed.isEmpty() || changed.contains(lane.store()))
              .mapToLong(lane -> ledger.outbox().wakeBlocked(lane.id()))
              .sum();
      lanes.stream()
          .filter(lane -> !lane.sends())
          .forEach(lane -> ledger.marks().retryUnreadable(lane.id(), scheduler.now()));
      // Many records that stay blocked must not take all the time from those that flow.
      rest = Duration.ofMillis(10 * woken);
      lastWake = scheduler.now();
      changed.clear();
    } else if (idle && changed.isEmpty() && !awaitsPeers) {
      parkBlocked(blocked);
    }
  }

  void parkBlocked(List<Lane> lanes) {
    lanes.forEach(lane -> logParked(lane, ledger.outbox().parkBlocked(lane.id())));
  }

  /** Since when blocked records have been waiting for a try that is still to come. */
  Optional<Instant> hopefulSince() {
    return changed.isEmpty() && !tangled && !awaitsPeers ? Optional.empty() : Optional.of(lastWake);
  }

  /** Has every parked record tried once more. */
  void retryAll(List<Lane> lanes) {
    for (Lane lane : lanes) {
      ledger.outbox().wakeAll(lane.id());
      ledger.marks().retryUnreadable(lane.id(), scheduler.now());
    }
  }

  private static void logParked(Lane lane, int records) {
    if (records > 0) {
      LOG.warn(
          "Mapping {}: {} cannot take {} record(s); see 'twinbase parked'",
          lane.route().mapping().name(),
          lane.place(),
          records);
    }
  }
}
