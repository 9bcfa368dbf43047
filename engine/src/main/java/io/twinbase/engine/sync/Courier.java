package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Strand;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Outbox;
import io.twinbase.engine.ledger.ReceiptBody;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes one batch to a store, under a receipt, and enters in the ledger how each of its records
 * fared.
 */
final class Courier {
  private final Ledger ledger;
  private final Books books;
  private final Receipts receipts;
  private final Retries retries;
  private final Echoes echoes;
  private final MissedChangeDetector detector;
  private final TrashKeeper trash;
  private final Scheduler scheduler;

  /** Makes use of the time that a write takes. */
  interface Escort {
    /** Whether there is anything to do while a lane is written. */
    boolean hasWork(Lane written);

    /** Returns once {@code writing}, which takes some records to a lane, has ended. */
    void during(Runnable writing, Lane lane, Set<Key> inDoubt);
  }

  record Parcel(Outbox.Item item, Write write) {}

  Courier(
      Ledger ledger,
      Books books,
      Receipts receipts,
      Retries retries,
      Echoes echoes,
      MissedChangeDetector detector,
      TrashKeeper trash,
      Scheduler scheduler) {
    this.scheduler = scheduler;
    this.trash = trash;
    this.detector = detector;
    this.echoes = echoes;
    this.ledger = ledger;
    this.books = books;
    this.receipts = receipts;
    this.retries = retries;
  }

  Parcel parcel(Lane lane, Outbox.Item item) {
    return new Parcel(
        item,
        new Write(lane.route().mapping(), books.entry(lane.route(), item.key()), lane.side()));
  }

  /** Returns the store's refusal, if it took none of them. */
  Optional<Refusal> send(Lane lane, List<Parcel> parcels) {
    Batch batch = new Batch(Map.of(lane, parcels), true);
    return withoutSpoilers(lane, parcels, batch, batch.send(strands -> write(strands.get(0))));
  }

  /**
   * Writes on another thread while the escort works. A batch that deletes anything has to commit
   * the ledger first, which only this thread may do, so such a batch is written here.
   */
  Optional<Refusal> send(Lane lane, List<Parcel> parcels, Escort escort) {
    if (!escort.hasWork(lane) || parcels.get(0).write().phase() != Write.Phase.UPSERT) {
      return send(lane, parcels);
    }
    Batch batch = new Batch(Map.of(lane, parcels), false);
    Optional<Refusal> refusal =
        batch.send(
            strands ->
                escort.during(() -> write(strands.get(0)), lane, strands.get(0).writes().keySet()));
    return batch.needsLedger ? send(lane, parcels) : withoutSpoilers(lane, parcels, batch, refusal);
  }

  private static void write(Strand strand) {
    strand.endpoint().write(strand.writes(), strand.attempt());
  }

  private Optional<Refusal> withoutSpoilers(
      Lane lane, List<Parcel> parcels, Batch batch, Optional<Refusal> refusal) {
    Map<Key, Refusal> spoilers = requireNonNull(batch.deliveries.get(lane)).spoilers;
    parcels.forEach(
        parcel ->
            Optional.ofNullable(spoilers.get(parcel.item().key()))
                .ifPresent(its -> retries.refused(lane, parcel.item(), its)));
    // Where those at fault are known, the rest are still due, and there is nothing to search for.
    return refusal.filter(unused -> spoilers.isEmpty());
  }

  /** Like {@link #send}, for records of one store that block each other. */
  Optional<Refusal> sendKnot(Map<Lane, List<Parcel>> parcels) {
    return new Batch(parcels, true).send(strands -> strands.get(0).endpoint().writeKnot(strands));
  }

  private final class Batch {
    private final Map<Lane, List<Parcel>> parcels;
    private final Map<Lane, Delivery> deliveries = new LinkedHashMap<>();
    private final String store;
    private final long number;
    private final boolean mayCommitLedger;
    private @Nullable Receipt receipt;
    private boolean needsLedger;
    private boolean addedToTrash;

    Batch(Map<Lane, List<Parcel>> parcels, boolean mayCommitLedger) {
      this.mayCommitLedger = mayCommitLedger;
      this.parcels = parcels;
      store = parcels.keySet().iterator().next().store();
      number = receipts.intend(store);
    }

    Optional<Refusal> send(Consumer<List<Strand>> writing) {
      List<Strand> strands = new ArrayList<>();
      parcels.forEach(
          (lane, its) -> {
            Map<Key, Write> writes = new LinkedHashMap<>();
            its.forEach(parcel -> writes.put(parcel.item().key(), parcel.write()));
            Delivery delivery =
                new Delivery(books, lane, trash.begin(lane), scheduler::now, this::commit);
            deliveries.put(lane, delivery);
            strands.add(new Strand(lane.endpoint(), writes, delivery));
          });
      try {
        writing.accept(strands);
      } catch (Refusal refusal) {
        receipts.withdraw(store);
        return Optional.of(refusal);
      } catch (Problem e) {
        throw e.in(store);
      }
      if (addedToTrash) {
        receipts.confirmTrash(store, bodies(), requireNonNull(receipt).missed());
      }
      deliveries.forEach(this::conclude);
      return Optional.empty();
    }

    private List<ReceiptBody> bodies() {
      return deliveries.values().stream()
          .map(Delivery::body)
          .filter(body -> !body.landings().isEmpty())
          .toList();
    }

    private void commit(Transaction transaction) {
      List<ReceiptBody> bodies = bodies();
      if (bodies.isEmpty()) {
        return;
      }
      addedToTrash =
          deliveries.values().stream().anyMatch(delivery -> delivery.trash.hasAdditions());
      if (addedToTrash) {
        addToTrash();
      }
      try {
        receipt = transaction.commit(number, ReceiptBody.encode(bodies));
      } catch (Refusal refusal) {
        if (addedToTrash) {
          ledger.trash().withdraw(store);
        }
        throw refusal;
      }
    }

    /** The copies are durable before the deletes are, so no crash can come between the two. */
    private void addToTrash() {
      if (!mayCommitLedger) {
        needsLedger = true;
        throw new Refusal(Refusal.Kind.BUSY, "its deleted rows have yet to be copied to the trash");
      }
      deliveries.values().forEach(delivery -> delivery.trash.addInDoubt());
      ledger.commit();
    }

    private void conclude(Lane lane, Delivery delivery) {
      Map<Key, Instant> since = new HashMap<>();
      for (Parcel parcel : requireNonNull(parcels.get(lane))) {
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
          detector.writeWasStale(lane, key);
        } else if (delivery.unchanged.contains(key)) {
          receipts.settleUnwritten(lane, key, parcel.item().since());
        }
      }
      if (receipt == null) {
        receipts.withdraw(store);
      } else {
        receipts.landed(lane, receipt, delivery.body(), key -> requireNonNull(since.get(key)));
        delivery.trash.removeReclaimed();
        retries.changed(store);
        if (lane.sends()) {
          echoes.expect(new Echoes.Batch(lane, number), delivery.body().landings().keySet());
        }
      }
    }
  }
}
