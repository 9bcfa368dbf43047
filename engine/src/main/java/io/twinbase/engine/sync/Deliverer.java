package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.reconcile.Write;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Outbox;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.Refusal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Gives each side what it is owed, in an order that foreign keys accept. */
final class Deliverer {
  private static final Instant NO_HORIZON = Instant.parse("9999-01-01T00:00:00Z");

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Receipts receipts;
  private final Retries retries;

  Deliverer(Ledger ledger, Scheduler scheduler, Books books, Receipts receipts, Retries retries) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.receipts = receipts;
    this.retries = retries;
  }

  /**
   * Delivers a batch for each lane and phase: parents first, deletes in reverse. No lane overtakes
   * the backlog of one before it in the same store, or its rows would arrive before their parents.
   *
   * @param turnBegan marks older than this are backlog, and are absorbed before their record is
   *     written
   */
  boolean deliver(List<Lane> parentsFirst, Instant turnBegan) {
    List<Lane> childrenFirst = new ArrayList<>(parentsFirst);
    Collections.reverse(childrenFirst);
    Map<String, Instant> horizons = new HashMap<>();
    boolean any = false;
    for (Write.Phase phase : Write.Phase.values()) {
      for (Lane lane : phase == Write.Phase.UPSERT ? parentsFirst : childrenFirst) {
        Instant horizon = horizons.getOrDefault(lane.store(), NO_HORIZON);
        List<Outbox.Item> due =
            ledger
                .outbox()
                .due(lane.id(), phase, scheduler.now(), horizon, lane.route().batchSize());
        if (!due.isEmpty()) {
          deliverBatch(
              lane, phase == Write.Phase.UPSERT ? due : withClaimants(lane, due), turnBegan);
          any = true;
        }
        Stream.of(
                ledger.outbox().oldestUntried(lane.id(), phase),
                ledger.marks().oldest(lane.opposite().id()))
            .flatMap(Optional::stream)
            .forEach(
                oldest -> horizons.merge(lane.store(), oldest, (a, b) -> a.isBefore(b) ? a : b));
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
                    NO_HORIZON,
                    NO_HORIZON,
                    due.size() + lane.route().batchSize()));
  }

  private void deliverBatch(Lane lane, Collection<Outbox.Item> due, Instant turnBegan) {
    long bytesBefore = ledger.records().bytesHandled();
    List<Parcel> parcels = new ArrayList<>();
    for (Outbox.Item item : due) {
      if (ledger.marks().isBehind(lane.id(), item.key(), turnBegan)) {
        if (!lane.sends()) {
          // No feed will say when a document that could not be read has been mended.
          books.mark(lane, item.key());
        }
        ledger.outbox().remove(lane.id(), item.key());
      } else {
        parcels.add(
            new Parcel(
                item,
                new Write(
                    lane.route().mapping(), books.entry(lane.route(), item.key()), lane.side())));
      }
    }
    lane.route().weigh(due.size(), ledger.records().bytesHandled() - bytesBefore);
    if (!parcels.isEmpty()) {
      send(lane, parcels);
    }
  }

  /**
   * A store refuses a transaction as a whole, so the batch is halved until the record at fault is
   * alone.
   */
  private void send(Lane lane, List<Parcel> parcels) {
    Map<Key, Write> writes = new LinkedHashMap<>();
    parcels.forEach(parcel -> writes.put(parcel.item().key(), parcel.write()));
    Delivery delivery = new Delivery(ledger, lane, receipts.intend(lane.store()));
    try {
      lane.endpoint().write(writes, delivery);
    } catch (Refusal refusal) {
      receipts.withdraw(lane.store());
      if (parcels.size() == 1) {
        retries.refused(lane, parcels.get(0).item(), refusal);
      } else {
        send(lane, parcels.subList(0, parcels.size() / 2));
        send(lane, parcels.subList(parcels.size() / 2, parcels.size()));
      }
      return;
    }
    conclude(lane, parcels, delivery);
  }

  private void conclude(Lane lane, List<Parcel> parcels, Delivery delivery) {
    Map<Key, Instant> since = new HashMap<>();
    for (Parcel parcel : parcels) {
      Key key = parcel.item().key();
      since.put(key, parcel.item().since());
      Refusal refusal = delivery.refused.get(key);
      if (refusal != null) {
        retries.refused(lane, parcel.item(), refusal);
        Optional.ofNullable(delivery.awaited.get(key))
            .ifPresent(other -> ledger.outbox().await(lane.id(), key, other));
      } else if (delivery.stale.contains(key)) {
        ledger.outbox().remove(lane.id(), key);
        books.mark(lane, key);
      } else if (delivery.unchanged.contains(key)) {
        receipts.settleUnwritten(lane, key, parcel.item().since());
      }
    }
    Receipt receipt = delivery.receipt;
    if (receipt == null) {
      receipts.withdraw(lane.store());
    } else {
      receipts.landed(lane, receipt, delivery.body(), key -> requireNonNull(since.get(key)));
      retries.changed(lane.store());
    }
  }

  private record Parcel(Outbox.Item item, Write write) {}
}
