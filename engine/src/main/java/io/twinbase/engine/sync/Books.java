package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Conflict;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Eviction;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.reconcile.Replacement;
import io.twinbase.core.reconcile.Restoration;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Field;
import io.twinbase.core.value.Key;
import io.twinbase.engine.ledger.ConflictLog;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Marks;
import io.twinbase.engine.ledger.Trash;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Enters a record's transitions in the ledger, and keeps the outbox and the conflict log in line
 * with them.
 */
final class Books {
  /** How long a removed row waits for another parent to claim it. */
  static final Duration CLAIM_GRACE = Duration.ofMillis(500);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final Traffic traffic;
  private final Peers peers;

  Books(Ledger ledger, Scheduler scheduler, Traffic traffic, Peers peers) {
    this.peers = peers;
    this.traffic = traffic;
    this.ledger = ledger;
    this.scheduler = scheduler;
  }

  Entry entry(Route route, Key key) {
    return ledger.records().get(route.id(), key);
  }

  /** Like {@link #entry}, for a record that may be another partition's. */
  Entry entryAnywhere(Route route, Key key) {
    Entry own = entry(route, key);
    return own.isSpent() ? peers.entries(route, List.of(key)).getOrDefault(key, own) : own;
  }

  /** {@code since} is when the change behind the transition came to our notice. */
  void enter(Route route, Key key, Entry before, Outcome outcome, Instant since) {
    Entry entry = Eviction.follow(route.mapping(), outcome.entry());
    ledger.records().put(route.id(), key, entry);
    ledger.tallies().follow(route.id(), before, entry);
    // A row that has only left the filter, or is only flagged, is still the one that references
    // lead to.
    if (outcome.entry().isSpent() && !before.isSpent() && before.evicted() == null) {
      AliasRelease.afterDelete(route, key, ledger.marks(), scheduler.now());
    }
    Side columns = route.mapping().columnSide();
    if (Replacement.isPending(before, columns) && !entry.seen(columns).exists()) {
      AliasRelease.afterReplacement(route, key, ledger.marks(), scheduler.now());
    }
    if (Restoration.isPending(before) && !Restoration.isPending(entry)) {
      ledger.trash().abandonRestore(route.id(), key);
    }
    outcome.conflicts().forEach(conflict -> log(route, key, conflict));
    if (!before.clashes().isEmpty() || !entry.clashes().isEmpty()) {
      logClashes(route, key, entry);
    }
    Side documents = route.mapping().columnSide().other();
    // Now that the rows are known, elements without keys may prove to be those.
    if (before.clashes().isEmpty()
        && !entry.clashes().isEmpty()
        && entry.seen(documents).hasPending()) {
      mark(route.lane(documents), key);
    }
    if (Eviction.needsReview(route.mapping(), before, outcome.entry())) {
      mark(route.lane(route.mapping().columnSide()), key);
    }
    for (Lane lane : route.lanes()) {
      // While a replacement is pending, the read-only fields in the tables are the old record's.
      if (entry.owes(lane.side())
          && !Replacement.isPending(entry, lane.side().other())
          && !Restoration.awaitsTables(route.mapping(), entry, lane.side())) {
        queue(lane, key, entry, since);
      } else if (before.owes(lane.side())) {
        ledger.outbox().remove(lane.id(), key);
      }
    }
  }

  /**
   * Removes the items of the trash that a record's last write has restored. An item stays if it has
   * rows that the mapping no longer writes.
   */
  void finishRestore(Route route, Key key, Entry restored) {
    for (Trash.Item item : ledger.trash().of(route.id(), key)) {
      if (item.restoring() && item.isWhole()) {
        ledger.deletedKeys().restored(item.id(), scheduler.now());
      }
      if (item.restoring()
          && ledger
              .trash()
              .content(item.id())
              .filter(
                  deleted ->
                      Stream.concat(deleted.paths().stream(), deleted.originals().keySet().stream())
                          .allMatch(restored.seen(deleted.side())::has))
              .isPresent()) {
        ledger.trash().remove(item.id());
      }
    }
  }

  private void queue(Lane lane, Key key, Entry entry, Instant since) {
    Write.Phase phase = new Write(lane.route().mapping(), entry, lane.side()).phase();
    boolean waits = phase != Write.Phase.UPSERT && lane.endpoint().movesRows();
    ledger
        .outbox()
        .add(
            lane.id(),
            key,
            phase,
            since,
            waits ? scheduler.now().plus(CLAIM_GRACE) : Instant.EPOCH);
  }

  /** Asks for a record to be read again. */
  void mark(Lane lane, Key key) {
    ledger.marks().add(lane.id(), new Marks.Mark(key, scheduler.now()));
  }

  private void log(Route route, Key key, Conflict conflict) {
    ledger.conflicts().add(route.id(), route.mapping(), key, conflict, scheduler.now());
    traffic.conflicted(route.mapping(), conflict);
  }

  /** An open conflict shows what the sides hold now; once over, what they held last. */
  private void logClashes(Route route, Key key, Entry entry) {
    Set<Field> unlogged = new TreeSet<>(entry.clashes().keySet());
    for (ConflictLog.Logged logged : ledger.conflicts().open(route.id(), key)) {
      Field field = logged.conflict().field();
      boolean open = unlogged.remove(field);
      ledger
          .conflicts()
          .update(
              logged.id(),
              open ? entry.clash(route.mapping(), field) : logged.conflict(),
              open,
              scheduler.now());
    }
    unlogged.forEach(field -> log(route, key, entry.clash(route.mapping(), field)));
  }
}
