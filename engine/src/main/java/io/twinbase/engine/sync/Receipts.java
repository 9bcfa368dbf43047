package io.twinbase.engine.sync;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.EarlierLanding;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Landing;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Restoration;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.value.Key;
import io.twinbase.engine.journal.Journals;
import io.twinbase.engine.ledger.Checkpoints;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Links;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.ReceiptBody;
import io.twinbase.spi.Authority;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Store;
import io.twinbase.spi.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Matches the stores' receipts with the ledger. A batch is announced in the ledger before it is
 * sent, and the ledger's entries do not change until it is settled, so the receipt alone can finish
 * it.
 */
final class Receipts {
  private static final Duration SEAL_EVERY = Duration.ofSeconds(1);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Books books;
  private final Moves moves;
  private final Traffic traffic;
  private final Journals journals;
  private final Predicate<String> keeps;
  private final Map<String, Lane> unsealed = new LinkedHashMap<>();
  private final Map<String, Long> overtaken = new LinkedHashMap<>();
  private final Set<String> authorities = new HashSet<>();
  private final Map<Lane, Map<Links.Link, Key>> deferredMoves = new LinkedHashMap<>();
  private long unreceipted;
  private Instant nextSeal = Instant.EPOCH;

  /** In a store that {@code keeps} none, a write in doubt is found by reading, like an edit. */
  Receipts(
      Ledger ledger,
      Scheduler scheduler,
      Books books,
      Moves moves,
      Traffic traffic,
      Journals journals,
      Predicate<String> keeps) {
    this.journals = journals;
    this.traffic = traffic;
    this.keeps = keeps;
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.books = books;
    this.moves = moves;
  }

  /**
   * Fences a store and settles the batch that was in doubt. Nothing may be absorbed before this.
   */
  void recover(String name, Store store, Roster roster) {
    Receipt receipt = store.fence();
    if (store instanceof Authority) {
      authorities.add(name);
    }
    if (!keeps.test(name)) {
      ledger.checkpoints().forgetBatches(name);
      ledger.trash().confirm(name);
      return;
    }
    Checkpoints.Batches known =
        ledger.checkpoints().batches(name).orElse(new Checkpoints.Batches(receipt.batch(), 0));
    boolean landed = known.intended() > 0 && receipt.batch() == known.intended();
    journals.recover(name, landed);
    if (landed) {
      List<ReceiptBody> bodies = ReceiptBody.decode(receipt.body().value());
      confirmTrash(name, bodies, receipt.missed());
      bodies.forEach(body -> recover(body, receipt.missed(), roster));
    } else if (receipt.batch() == known.landed()) {
      ledger.trash().withdraw(name);
    } else if (store instanceof Authority && receipt.batch() > known.landed()) {
      overtaken.put(name, receipt.batch());
      return;
    } else {
      ledger.trash().confirm(name);
      journals.rewound(name, receipt.batch() > known.landed());
      roster.standings().stream()
          .filter(standing -> standing.spec().stores().contains(name))
          .forEach(standing -> standing.pauseAsRewound(name));
    }
    ledger.checkpoints().batches(name, new Checkpoints.Batches(receipt.batch(), 0));
  }

  /** Keeps the trash's copies of what a committed batch has deleted, and no others. */
  void confirmTrash(String store, List<ReceiptBody> bodies, Set<Integer> missed) {
    for (ReceiptBody body : missed.isEmpty() ? List.<ReceiptBody>of() : bodies) {
      Set<Key> landed = body.landed(missed).keySet();
      body.landings().keySet().stream()
          .filter(key -> !landed.contains(key))
          .forEach(key -> ledger.trash().withdraw(body.mapping(), key));
    }
    ledger.trash().confirm(store);
  }

  /**
   * The entries are still in the layout under which the batch was planned, since {@link
   * Enrolment#update} comes later. The lane's mapping may have changed since, or may be reduced to
   * its key because it no longer fits its tables.
   */
  private void recover(ReceiptBody body, Set<Integer> missed, Roster roster) {
    Map<Key, Landing> landings = body.landed(missed);
    Lane lane = roster.lane(body.lane()).orElse(null);
    if (lane == null || !lane.route().wired().layout().continues(lane.route().state().layout())) {
      recoverWithoutEntries(body.lane(), landings, roster);
      return;
    }
    Route route = lane.route();
    if (route.wired().layout().equals(route.state().layout())) {
      moves.enter(lane, settle(lane, body, missed, key -> scheduler.now()));
      return;
    }
    Map<Key, Landing> restated = new LinkedHashMap<>(body.landings());
    restated.replaceAll(
        (key, landing) ->
            EarlierLanding.restate(route.mapping(), books.entry(route, key), lane.side(), landing));
    Map<Links.Link, Key> arrivals =
        settle(lane, new ReceiptBody(body.lane(), restated), missed, key -> scheduler.now());
    if (!route.isHeld()) {
      deferredMoves.put(lane, arrivals);
    }
    // Fields that this mapping lacks were taken for editable ones. Carrying over corrects that,
    // and so has to happen even if the earlier mapping returns.
    route.become(route.state().with(route.state().layout().outdated()));
  }

  /**
   * For a mapping that was removed or renamed, or whose records are about to be forgotten. The keys
   * that the batch generated must still be noted, or their documents would get a second row.
   */
  private void recoverWithoutEntries(int lane, Map<Key, Landing> landings, Roster roster) {
    Optional<Mappings.State> earlier =
        ledger.mappings().all().values().stream().filter(state -> state.hasLane(lane)).findFirst();
    for (Route route : roster.routes()) {
      boolean sameIds =
          earlier.filter(state -> state.layout().hasIdsOf(route.mapping())).isPresent();
      landings.forEach(
          (key, landing) -> {
            if (sameIds && landing.rowKey() != null) {
              route.wired().identities().give(key, landing.rowKey());
            }
            if (sameIds || route.state().hasLane(lane)) {
              EarlierLanding.salvaged(route.mapping(), landing)
                  .forEach(
                      kept ->
                          ledger
                              .conflicts()
                              .add(route.id(), route.mapping(), key, kept, scheduler.now()));
            }
          });
    }
    // A mapping that is not running keeps its entries, and those do not show the batch.
    roster.standings().stream()
        .filter(standing -> standing.state().hasLane(lane) && !landings.isEmpty())
        .filter(standing -> roster.routeOf(standing).filter(route -> !route.isHeld()).isEmpty())
        .forEach(Standing::pauseAsUnsettled);
  }

  /** Enters the rows that a recovered batch has moved, once all entries are in their new layout. */
  void enterDeferredMoves() {
    deferredMoves.forEach(moves::enter);
    deferredMoves.clear();
  }

  /** Makes the next batch's number, and all that it will write, durable. */
  long intend(String store) {
    long landed = lastLanded(store);
    // A backup may hold an intent that was later given up, and its number must not pass for another
    // batch's.
    long next =
        landed
            + 1
            + (authorities.contains(store) ? ThreadLocalRandom.current().nextInt(1 << 20) : 0);
    note(store, landed, next);
    ledger.commit();
    // Echoes are known by their batch, so even one that leaves no receipt has a number of its own.
    return keeps.test(store) ? next : ++unreceipted;
  }

  /** An edit made on a lane has been absorbed. */
  void absorbed(Lane lane) {
    if (!unsealed.containsKey(lane.store())
        && lane.route().mapping().receives(lane.side())
        && keeps.test(lane.store())
        && !lane.isAuthority()) {
      unsealed.put(lane.store(), lane);
    }
  }

  /**
   * A partition begins with records, and a receipt that has no batch would match a backup from
   * before it had any.
   */
  void stampBlank(List<Lane> lanes) {
    lanes.stream()
        .filter(
            lane ->
                ledger
                    .checkpoints()
                    .batches(lane.store())
                    .filter(batches -> batches.landed() == 0)
                    .isPresent())
        .forEach(this::absorbed);
    seal();
  }

  void sealNowAndThen() {
    if (scheduler.now().isAfter(nextSeal)) {
      seal();
    }
  }

  /**
   * Advances the receipt of each store whose edits were absorbed since its last. A backup that
   * lacks them then lacks the receipt too, and cannot be restored unnoticed.
   */
  void seal() {
    for (Lane lane : List.copyOf(unsealed.values())) {
      try {
        writeApart(lane.store(), lane.endpoint()::begin, transaction -> {});
      } catch (Refusal busy) {
        // It stays unsealed.
      }
      nextSeal = scheduler.now().plus(SEAL_EVERY);
    }
  }

  /** Commits work that delivers no record, or throws the store's {@link Refusal}. */
  <T extends Transaction> void writeApart(String store, Supplier<T> begin, Consumer<T> work) {
    long batch = intend(store);
    try (T transaction = begin.get()) {
      work.accept(transaction);
      note(store, transaction.commit(batch, ReceiptBody.encode(List.of())).batch(), 0);
      unsealed.remove(store);
    } catch (Refusal refused) {
      withdraw(store);
      throw refused;
    } catch (Problem e) {
      throw e.in(store);
    }
  }

  /**
   * Takes up the receipt of each authority that has overtaken the ledger, once {@code recall} has
   * dealt with that.
   */
  void catchUpWith(Consumer<String> recall) {
    for (String store : List.copyOf(overtaken.keySet())) {
      recall.accept(store);
      note(store, requireNonNull(overtaken.remove(store)), 0);
    }
  }

  /** Nothing was written under the intended number. */
  void withdraw(String store) {
    note(store, lastLanded(store), 0);
  }

  private long lastLanded(String store) {
    return keeps.test(store) ? ledger.checkpoints().batches(store).orElseThrow().landed() : 0;
  }

  private void note(String store, long landed, long intended) {
    if (keeps.test(store)) {
      ledger.checkpoints().batches(store, new Checkpoints.Batches(landed, intended));
    }
  }

  void landed(Lane lane, Receipt receipt, ReceiptBody body, Function<Key, Instant> since) {
    unsealed.remove(lane.store());
    moves.enter(lane, settle(lane, body, receipt.missed(), since));
    note(lane.store(), receipt.batch(), 0);
  }

  /** Returns the rows that the batch has added to records, each with its record. */
  private Map<Links.Link, Key> settle(
      Lane lane, ReceiptBody body, Set<Integer> missed, Function<Key, Instant> since) {
    Map<Links.Link, Key> arrivals = new LinkedHashMap<>();
    int index = 0;
    Instant now = scheduler.now();
    long applied = 0;
    Duration delay = Duration.ZERO;
    for (Map.Entry<Key, Landing> written : body.landings().entrySet()) {
      Key key = written.getKey();
      boolean landed = !missed.contains(index++);
      if (landed) {
        Optional.ofNullable(written.getValue().rowKey()).ifPresent(row -> give(lane, key, row));
        Entry before = books.entry(lane.route(), key);
        Instant heard = since.apply(key);
        Entry after = settle(lane, key, before, written.getValue(), heard);
        Moves.arrivals(lane, key, before, after).forEach(row -> arrivals.put(row, key));
        applied++;
        delay = heard.isBefore(now) ? delay.plus(Duration.between(heard, now)) : delay;
      }
      // Only a read renews a record's links, and without them a change to a new row leads nowhere.
      // An authority does not read back, and its feed leaves out what comes to nothing.
      if (!landed || (lane.sends() && (lane.endpoint().isLinked() || lane.isAuthority()))) {
        books.mark(lane, key);
      }
    }
    traffic.applied(lane, new Traffic.Applied(applied, delay));
    return arrivals;
  }

  /**
   * A store may give out a deleted row's key again, and the event of that delete would then lead to
   * the new record.
   */
  private void give(Lane lane, Key record, Key row) {
    Key former = lane.route().wired().identities().give(record, row);
    if (ledger.records().has(lane.route().id(), former)) {
      ledger
          .marks()
          .add(lane.id(), new Marks.Mark(former, scheduler.now(), Debt.UNKNOWN, Debt.UNKNOWN));
    }
  }

  /** The side turned out to hold what it was owed, so there is no receipt to wait for. */
  void settleUnwritten(Lane lane, Key key, Instant since) {
    settle(lane, key, books.entry(lane.route(), key), Landing.AS_PLANNED, since);
  }

  private Entry settle(Lane lane, Key key, Entry entry, Landing landing, Instant since) {
    ledger.outbox().remove(lane.id(), key);
    ledger.outbox().wakeAwaiting(lane.id(), key);
    Outcome outcome =
        new Write(lane.route().mapping(), entry, lane.side()).settle(landing, scheduler.now());
    if (Restoration.isPending(entry) && !Restoration.isPending(outcome.entry())) {
      books.finishRestore(lane.route(), key, outcome.entry());
    }
    books.enter(lane.route(), key, entry, outcome, since);
    return outcome.entry();
  }
}
