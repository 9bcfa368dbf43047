package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Write;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Outbox;
import io.twinbase.engine.ledger.Waits;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Scale;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gives each side what it is owed, in an order that foreign keys accept. */
final class Deliverer {

  private static final Duration LOCK_WAIT = Duration.ofMillis(150);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Courier courier;
  private final Retries retries;
  private final Lookahead lookahead;
  private final Replicas replicas;
  private final Prunings prunings;

  /** Related mappings, in one store. */
  private record Family(String store, String name) {}

  Deliverer(
      Ledger ledger,
      Scheduler scheduler,
      Books books,
      Courier courier,
      Retries retries,
      Lookahead lookahead,
      Replicas replicas,
      Prunings prunings) {
    this.prunings = prunings;
    this.replicas = replicas;
    this.lookahead = lookahead;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.courier = courier;
    this.retries = retries;
  }

  /**
   * Delivers a batch for each lane and phase: parents first, deletes in reverse. No lane overtakes
   * the backlog of a related one before it, or its rows would arrive before their parents.
   *
   * @param turnBegan marks older than this are backlog, and are absorbed before their record is
   *     written
   */
  boolean deliver(List<Lane> lanes, Instant turnBegan) {
    List<Lane> parentsFirst =
        lanes.stream()
            .filter(
                lane ->
                    !ledger.outbox().isEmpty(lane.id())
                        || ledger.marks().oldest(lane.opposite().id()).isPresent())
            .toList();
    List<Lane> childrenFirst = new ArrayList<>(parentsFirst);
    Collections.reverse(childrenFirst);
    Map<Family, Instant> horizons = new HashMap<>();
    boolean any = false;
    for (Write.Phase phase : Write.Phase.values()) {
      for (Lane lane : phase == Write.Phase.UPSERT ? parentsFirst : childrenFirst) {
        Family family = new Family(lane.store(), lane.route().wired().family());
        List<Outbox.Item> due =
            ledger
                .outbox()
                .due(
                    lane.id(),
                    phase,
                    scheduler.now(),
                    horizons.getOrDefault(family, Waits.NEVER),
                    lane.route().batchSize());
        if (phase != Write.Phase.UPSERT && lane.endpoint().movesRows()) {
          due = prunings.unclaimed(lane, due);
        }
        if (!due.isEmpty()) {
          deliverBatch(
              lane, phase == Write.Phase.UPSERT ? due : withClaimants(lane, due), turnBegan);
          any = true;
        }
        Waits.earlier(
                ledger.outbox().oldestUntried(lane.id(), phase),
                ledger.marks().oldest(lane.opposite().id()))
            .ifPresent(oldest -> horizons.merge(family, oldest, (a, b) -> a.isBefore(b) ? a : b));
      }
    }
    return any;
  }

  private Collection<Outbox.Item> withClaimants(Lane lane, List<Outbox.Item> due) {
    return new Claimants(books, lane)
        .join(
            due,
            ledger
                .outbox()
                .due(
                    lane.id(),
                    Write.Phase.PRUNE,
                    Waits.NEVER,
                    Waits.NEVER,
                    due.size() + lane.route().batchSize()));
  }

  private void deliverBatch(Lane lane, Collection<Outbox.Item> due, Instant turnBegan) {
    long bytesBefore = ledger.records().bytesHandled();
    List<Courier.Parcel> ready = new ArrayList<>();
    Set<Key> behind =
        ledger.marks().behind(lane.id(), due.stream().map(Outbox.Item::key).toList(), turnBegan);
    for (Outbox.Item item : due) {
      if (ledger.records().bytesHandled() - bytesBefore > Scale.BATCH_BYTES) {
        break;
      } else if (behind.contains(item.key())) {
        if (!lane.sends()) {
          // No feed will say when a document that could not be read has been mended.
          books.mark(lane, item.key());
        }
        ledger.outbox().remove(lane.id(), item.key());
      } else {
        Courier.Parcel parcel = courier.parcel(lane, item);
        replicas
            .awaitedParent(lane, item.key(), parcel.write())
            .ifPresentOrElse(
                refusal -> retries.refused(lane, item, refusal), () -> ready.add(parcel));
      }
    }
    long bytes = ledger.records().bytesHandled() - bytesBefore;
    List<Courier.Parcel> parcels = retries.withoutWaitingChildren(lane, ready);
    if (!parcels.isEmpty()) {
      lane.route().weigh(ready.size(), bytes);
      Instant began = scheduler.now();
      courier
          .send(lane, parcels, lookahead)
          .ifPresentOrElse(
              refusal -> halve(lane, parcels, refusal, began),
              () -> lane.route().time(parcels.size(), Duration.between(began, scheduler.now())));
    }
  }

  private void send(Lane lane, List<Courier.Parcel> parcels) {
    Instant began = scheduler.now();
    courier.send(lane, parcels).ifPresent(refusal -> halve(lane, parcels, refusal, began));
  }

  /**
   * A store refuses a transaction as a whole, so the batch is halved until the record at fault is
   * alone.
   */
  private void halve(Lane lane, List<Courier.Parcel> parcels, Refusal refusal, Instant began) {
    boolean waited =
        refusal.kind() == Refusal.Kind.BUSY && scheduler.now().isAfter(began.plus(LOCK_WAIT));
    int half = parcels.size() / 2;
    if (half > 0) {
      send(lane, parcels.subList(0, half));
    }
    List<Courier.Parcel> rest = parcels.subList(half, parcels.size());
    // If the whole table is locked, a wait for each record would hold up every other mapping for
    // minutes.
    if (half == 0 || waited) {
      rest.forEach(parcel -> retries.refused(lane, parcel.item(), refusal));
    } else {
      send(lane, rest);
    }
  }
}
