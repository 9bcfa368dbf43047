package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Field;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Outbox;
import io.twinbase.spi.Refusal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Holds back a write that would attach a record to the wrong parent. If both sides have inserted a
 * customer 1, an order for one of them must not reach the other side, where that key names somebody
 * else. The order waits until the conflict is resolved.
 *
 * <p>The ledger may not know of the conflict yet, because a change feed can lag. So the stores are
 * asked about each parent that the ledger has not seen on both sides. Nor may an order overtake its
 * new customer, because the other side could then still give that key to somebody else.
 */
final class ParentGate {
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Peers peers;

  ParentGate(Ledger ledger, Scheduler scheduler, Peers peers) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.peers = peers;
  }

  /** By record, why each of the parcels that must wait cannot be written now. */
  Map<Key, Refusal> holds(Lane lane, List<Courier.Parcel> parcels) {
    if (lane.route().parents().isEmpty()) {
      return Map.of();
    }
    Map<Key, Write> writes = new LinkedHashMap<>();
    parcels.forEach(parcel -> writes.put(parcel.item().key(), parcel.write()));
    Map<Key, Refusal> holds = holds(lane, writes);
    // The transaction that ended a conflict may also have given a waiting child another parent.
    List<Key> retried =
        parcels.stream()
            .map(Courier.Parcel::item)
            .filter(item -> item.attempts() > 0)
            .map(Outbox.Item::key)
            .toList();
    int source = lane.opposite().id();
    if (!retried.isEmpty() && ledger.marks().oldest(source).isPresent()) {
      for (Key key : ledger.marks().behind(source, retried, scheduler.now())) {
        Write write = requireNonNull(writes.get(key));
        if (lane.route().parents().stream()
            .anyMatch(parent -> !parent.addedBy(lane, key, write).isEmpty())) {
          holds.putIfAbsent(key, hasChanged());
        }
      }
    }
    return holds;
  }

  private Map<Key, Refusal> holds(Lane lane, Map<Key, Write> writes) {
    Map<Key, Refusal> holds = new HashMap<>();
    for (ParentMapping parent : lane.route().parents()) {
      if (isBeyondDoubt(parent.route(), writes.values())) {
        continue;
      }
      Map<Key, List<Key>> children = new LinkedHashMap<>();
      writes.forEach(
          (key, write) ->
              parent
                  .addedBy(lane, key, write)
                  .forEach(
                      named ->
                          children.computeIfAbsent(named, unused -> new ArrayList<>()).add(key)));
      contested(parent, parent.beside(lane), children.keySet())
          .forEach(
              (named, refusal) ->
                  requireNonNull(children.get(named))
                      .forEach(child -> holds.putIfAbsent(child, refusal)));
    }
    return holds;
  }

  /** Spares one-way mappings and initial copies a look at each parent. */
  private boolean isBeyondDoubt(Route parent, Collection<Write> writes) {
    return (parent.mapping().oneWay()
            || (writes.stream().allMatch(Write::copies)
                && parent.lanes().stream().allMatch(this::isIdle)))
        && !ledger.isSplit()
        && ledger.conflicts().count(new ConflictLog.Filter(parent.id(), true)) == 0;
  }

  private boolean isIdle(Lane lane) {
    return ledger.outbox().isEmpty(lane.id())
        && ledger.marks().oldest(lane.id()).isEmpty()
        && ledger.scans().get(lane.id()).isEmpty();
  }

  /** Those of some parents that nothing in the target may refer to yet, each with the reason. */
  private Map<Key, Refusal> contested(ParentMapping parent, Lane target, Set<Key> keys) {
    Map<Key, Refusal> contested = new HashMap<>();
    Map<Key, Entry> unmerged = new LinkedHashMap<>();
    Map<Key, Write> inserts = new LinkedHashMap<>();
    entries(parent.route(), keys)
        .forEach(
            (key, entry) -> {
              if (!entry.seen(FIRST).exists() || !entry.seen(SECOND).exists()) {
                unmerged.put(key, entry);
              } else if (entry.clashes().containsKey(Field.RECORD)) {
                contested.put(key, inConflict(parent.route(), key));
              }
              if (parent.precedes()
                  && !entry.seen(target.side()).exists()
                  && entry.owes(target.side())) {
                inserts.put(key, new Write(parent.route().mapping(), entry, target.side()));
              }
            });
    if (canBeAsked(parent.route())) {
      contested.putAll(heldByBothStores(target, unmerged));
      if (parent.precedes() && parent.route().isActive()) {
        unmerged.keySet().removeAll(contested.keySet());
        contested.putAll(unreported(target.opposite(), unmerged));
      }
    }
    // While a parent's own insert waits, the target can still give its key to another record.
    if (!inserts.isEmpty()) {
      holds(target, inserts).forEach(contested::putIfAbsent);
      inserts.keySet().stream()
          .filter(key -> parent.route().isActive() && ledger.outbox().isRetrying(target.id(), key))
          .forEach(key -> contested.putIfAbsent(key, parentIsBusy()));
    }
    return contested;
  }

  private Map<Key, Entry> entries(Route route, Set<Key> keys) {
    Map<Key, Entry> entries = new LinkedHashMap<>(ledger.records().getAll(route.id(), keys));
    entries.putAll(
        peers.entries(
            route,
            keys.stream().filter(key -> requireNonNull(entries.get(key)).isSpent()).toList()));
    return entries;
  }

  /** An offline client leaves this to {@link Replicas}, which needs no round trip. */
  private static boolean canBeAsked(Route route) {
    return !route.isHeld()
        && !route.mapping().oneWay()
        && route.lanes().stream().noneMatch(Lane::isAuthority);
  }

  /** Finds the parents that are in both stores, although the ledger has yet to compare them. */
  private Map<Key, Refusal> heldByBothStores(Lane target, Map<Key, Entry> unmerged) {
    Map<Key, Refusal> found = new HashMap<>();
    Set<Key> suspects = new LinkedHashSet<>(unmerged.keySet());
    for (Lane lane : List.of(target, target.opposite())) {
      List<Key> unseen =
          suspects.stream()
              .filter(key -> !requireNonNull(unmerged.get(key)).seen(lane.side()).exists())
              .toList();
      Optional<List<Key>> absent =
          lane.ask(() -> matching(lane, unseen, each -> !each.content().exists()), scheduler);
      if (absent.isEmpty()) {
        suspects.forEach(key -> found.put(key, parentIsBusy()));
        return found;
      }
      absent.get().forEach(suspects::remove);
    }
    for (Key key : suspects) {
      found.put(
          key,
          blocked(
              target.route(),
              key,
              "which both sides have inserted; it waits until the two have been compared"));
      target.route().lanes().forEach(lane -> mark(lane, key));
    }
    return found;
  }

  /** Finds the parents that the source has inserted, and that its change feed has yet to report. */
  private Map<Key, Refusal> unreported(Lane source, Map<Key, Entry> unmerged) {
    List<Key> unknown =
        unmerged.keySet().stream()
            .filter(key -> requireNonNull(unmerged.get(key)).isSpent())
            .toList();
    Map<Key, Refusal> found = new HashMap<>();
    for (Key key :
        source
            .ask(
                () -> matching(source, unknown, each -> each.content().exists() && !each.outside()),
                scheduler)
            .orElse(unknown)) {
      found.put(key, parentIsBusy());
      mark(source, key);
    }
    return found;
  }

  /** In a split ledger the parent may be another partition's, and its change feed marks it. */
  private void mark(Lane lane, Key parent) {
    if (!ledger.isSplit()) {
      ledger.marks().add(lane.id(), new Marks.Mark(parent, scheduler.now()));
    }
  }

  /** Reads some records, and returns the keys of those that pass a test. */
  private static List<Key> matching(Lane lane, List<Key> keys, Predicate<Reading.Found> test) {
    List<Key> matching = new ArrayList<>();
    for (int done = 0; done < keys.size(); ) {
      Map<Key, Reading> readings = lane.endpoint().readSome(keys.subList(done, keys.size()));
      readings.forEach(
          (key, reading) -> {
            if (reading instanceof Reading.Found found && test.test(found)) {
              matching.add(key);
            }
          });
      done += readings.size();
    }
    return matching;
  }

  private static Refusal parentIsBusy() {
    return new Refusal(Refusal.Kind.BUSY, "the record that it refers to has yet to be written");
  }

  private static Refusal hasChanged() {
    return new Refusal(
        Refusal.Kind.BUSY, "it has changed while it waited, and has yet to be read again");
  }

  private static Refusal inConflict(Route parent, Key key) {
    return blocked(
        parent,
        key,
        "which is a different record on each side; it waits until that conflict is resolved (see"
            + " 'twinbase conflicts')");
  }

  private static Refusal blocked(Route parent, Key key, String why) {
    return new Refusal(
        Refusal.Kind.BLOCKED, "it depends on " + parent.mapping().name() + " " + key + ", " + why);
  }
}
