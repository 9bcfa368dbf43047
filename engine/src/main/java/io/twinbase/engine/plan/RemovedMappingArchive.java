package io.twinbase.engine.plan;

import io.twinbase.config.Config;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.mapping.StoreBoundMapping;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.ConflictLog;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingLayout;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.KeyScan;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keeps the last-read versions of a mapping that is taken out of the configuration. When the
 * mapping returns, under any name, it is compared with them, and so replicates the edits and
 * deletes that were made meanwhile.
 *
 * <p>Those versions are a base for merging only while nothing else has replicated between the
 * mapping's sides. Otherwise one edit would appear on both sides, and a sum would count twice. So
 * they are forgotten whenever that is in doubt, and the mapping's return is then a first start.
 */
public final class RemovedMappingArchive {
  private static final int PAGE = 1000;

  private final Ledger ledger;

  public RemovedMappingArchive(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Retires a mapping that is no longer in the configuration. */
  void retire(MappingStateTable.State state, Instant now) {
    if (state.task() == MappingStateTable.Task.REMOVED && state.pause() == null) {
      return;
    }
    if (!canResume(state)) {
      ledger.mappings().remove(state, now);
      return;
    }
    // Close the open conflicts. They are opened again when the mapping returns.
    ConflictLog log = ledger.conflicts();
    log.ids(new ConflictLog.Filter(state.id(), true))
        .forEach(id -> log.get(id).ifPresent(open -> log.update(id, open.conflict(), false, now)));
    ledger
        .mappings()
        .save(
            state
                .pausedFor(null)
                .with(MappingStateTable.Task.FOLLOW)
                .with(MappingStateTable.Task.REMOVED));
  }

  /**
   * An initial copy or a restore cannot be continued later, and some pauses mean that the record
   * states are invalid.
   */
  private boolean canResume(MappingStateTable.State state) {
    MappingStateTable.Pause pause = state.pause();
    return !state.task().copies()
        && state.task() != MappingStateTable.Task.RESTORE
        && (pause == null || pause.cause().compareTo(MappingStateTable.Cause.WIPED) < 0)
        && ledger.recordCounts().of(state.id()) > 0;
  }

  /** Returns the mapping whose records a mapping that is not yet running would take over. */
  public Optional<MappingStateTable.State> predecessorOf(StoreBoundMapping plan) {
    List<MappingStateTable.State> all = List.copyOf(ledger.mappings().all().values());
    boolean running =
        all.stream()
            .anyMatch(state -> state.name().equals(plan.mapping().name()) && !isRemoved(state));
    return running || !plan.missing().isEmpty()
        ? Optional.empty()
        : all.stream()
            .filter(state -> plan.layout().isCompatibleWith(state.layout()))
            .filter(state -> plan.layout().retypedKey(state.layout()).isEmpty())
            .filter(this::canResume)
            .findFirst();
  }

  /**
   * Gives a starting mapping the records of its predecessor, and returns whether it had a
   * predecessor. The layout is left outdated, so that the records are converted and both sides are
   * read again.
   */
  boolean resume(RunningMapping running, Instant now) {
    MappingStateTable.State earlier =
        predecessorOf(running.plan()).filter(RemovedMappingArchive::isRemoved).orElse(null);
    if (earlier == null) {
      return false;
    }
    if (earlier.id() != running.id()) {
      ledger.mappings().forgetRecords(running.state(), now);
      moveRecords(earlier, running, now);
    }
    running.update(
        running.state().with(earlier.layout().outdated()).with(MappingStateTable.Task.FILL));
    return true;
  }

  private void moveRecords(MappingStateTable.State from, RunningMapping to, Instant now) {
    KeyScan keys =
        KeyScan.paged(null, (after, limit) -> ledger.records().keysAfter(from.id(), after, limit));
    for (List<Key> page = keys.next(PAGE); !page.isEmpty(); page = keys.next(PAGE)) {
      for (Key key : page) {
        RecordState state = ledger.records().get(from.id(), key);
        ledger.records().put(to.id(), key, state);
        ledger.recordCounts().update(to.id(), RecordState.NONE, state);
      }
    }
    ledger.trash().moveAll(from.id(), to.id());
    ledger.conflicts().moveAll(from.id(), to.id());
    ledger.mappings().remove(from, now);
  }

  /**
   * Forgets the records if this start has to create a table or collection, because the records that
   * it lacks were not lost by deletes.
   */
  void forgetIfRecreated(StoreBoundMapping plan, OpenStores stores, Instant now) {
    Place documents = plan.mapping().places().get(plan.mapping().columnSide().other());
    forget(
        now,
        state ->
            state.layout().hasIdsOf(plan.mapping())
                && (!plan.missing().isEmpty()
                    || (stores.all().get(documents.store()) instanceof DocumentStore store
                        && !OpenStores.callOn(documents.store(), store::names)
                            .contains(documents.dataset()))));
  }

  /**
   * Forgets the records if a batch is in doubt. A removed mapping cannot finalize the batch, so its
   * record states would not reflect the writes.
   */
  void forgetIfInDoubt(Config config, Instant now) {
    boolean inDoubt =
        config.stores().stream()
            .flatMap(store -> ledger.checkpoints().batches(store.name()).stream())
            .anyMatch(batches -> batches.intended() > 0);
    forget(
        now,
        state ->
            inDoubt
                && !Stream.of(Side.values())
                    .map(state::sideId)
                    .allMatch(ledger.pendingWrites()::isEmpty));
  }

  /**
   * Forgets the records of each removed mapping of which the running mappings read one side and
   * write the other.
   */
  void forgetIfBypassed(List<RunningMapping> runningMappings, Instant now) {
    forget(
        now,
        state -> {
          List<Place> read = placesIn(state.layout(), runningMappings, true);
          return placesIn(state.layout(), runningMappings, false).stream()
              .anyMatch(
                  written ->
                      read.stream().anyMatch(place -> areOpposite(state.layout(), place, written)));
        });
  }

  private static boolean areOpposite(MappingLayout layout, Place one, Place other) {
    return !one.store().equals(other.store())
        || (!one.equals(other) && isRoot(layout, one) && isRoot(layout, other));
  }

  private static List<Place> placesIn(
      MappingLayout layout, List<RunningMapping> runningMappings, boolean read) {
    return runningMappings.stream()
        .flatMap(running -> running.sides().stream())
        .filter(mappingSide -> read ? mappingSide.sends() : mappingSide.opposite().sends())
        .flatMap(
            mappingSide ->
                (read ? mappingSide.endpoint().watched() : mappingSide.endpoint().written())
                    .stream()
                        .map(dataset -> new Place(mappingSide.store(), dataset.name()))
                        .filter(
                            place ->
                                isRoot(layout, place)
                                    || (mappingSide.holdsRows() && isEmbedded(layout, place))))
        .toList();
  }

  /** A layout's identity begins with its two places. */
  private static boolean isRoot(MappingLayout layout, Place place) {
    return (" " + layout.identity()).contains(" " + place + " ");
  }

  private static boolean isEmbedded(MappingLayout layout, Place table) {
    return (" " + layout.identity()).contains(" " + table.store() + ".")
        && layout.hasTable(table.store(), table.dataset());
  }

  private void forget(Instant now, Predicate<MappingStateTable.State> isVoid) {
    ledger.mappings().all().values().stream()
        .filter(state -> isRemoved(state) && ledger.recordCounts().of(state.id()) > 0)
        .filter(isVoid)
        .forEach(state -> ledger.mappings().forgetRecords(state, now));
  }

  private static boolean isRemoved(MappingStateTable.State state) {
    return state.task() == MappingStateTable.Task.REMOVED;
  }
}
