package io.twinbase.kernel.capture;

import io.twinbase.core.mapping.Place;
import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.store.StoreMeasurement;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.StoreUsage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Turns what is heard of the stores' changes into marks, and saves how far it has heard behind
 * them.
 */
public abstract class ChangeCapture implements AutoCloseable {
  private static final Duration CHECKPOINT_EVERY = Duration.ofSeconds(1);

  public final Ledger ledger;
  public final Scheduler scheduler;
  private final Map<Place, List<MappingSide>> watchers = new LinkedHashMap<>();
  private final Map<String, Instant> nextCheckpoints = new HashMap<>();

  public ChangeCapture(Ledger ledger, Scheduler scheduler) {
    this.ledger = ledger;
    this.scheduler = scheduler;
  }

  /** Begins to hear of a store, for the lanes that send from it. */
  public final void follow(String store, StoreUsage usage, List<MappingSide> sides) {
    sides.forEach(
        mappingSide ->
            mappingSide
                .endpoint()
                .watched()
                .forEach(
                    dataset ->
                        watchers
                            .computeIfAbsent(
                                new Place(store, dataset.name()), unused -> new ArrayList<>())
                            .add(mappingSide)));
    open(store, usage, sides);
  }

  public abstract void open(String store, StoreUsage usage, List<MappingSide> sides);

  /** For a store that no lane sends from. */
  public void leave(String store) {}

  public void correctClock(StoreMeasurement measurement) {}

  /** Begins the self-tests that are due, of the feeds of these lanes. A later drain ends each. */
  public void testFeeds(List<MappingSide> sides) {}

  /** The audit has found that a lane's feed missed changes, and is rescanning the lane. */
  void reportMissedChanges(MappingSide mappingSide) {}

  /** A test that comes true once all that the store has committed by now can be drained. */
  public abstract BooleanSupplier barrier(String store);

  /** The same for those of some stores that are followed. */
  public abstract BooleanSupplier barrier(Collection<String> stores);

  public abstract Optional<ChangeFeed.ScanPolicy> sweepOf(String store);

  /** Marks all that has arrived, and says whether anything had. */
  public abstract boolean drain(Collection<String> stores);

  /** Commits the ledger, with how far it has heard. */
  public abstract void savePositions(Collection<String> stores);

  /** Marks the records that have a link, and says whether there were any. */
  public abstract boolean markLinked(
      MappingSide mappingSide, BackReferences.BackReference reference, DirtyKeys.DirtyKey dirtyKey);

  public final List<MappingSide> watchersOf(Place place) {
    return watchers.getOrDefault(place, List.of());
  }

  final Stream<Place> watchedIn(String store) {
    return watchers.keySet().stream()
        .filter(place -> place.store().equals(store))
        .toList()
        .stream();
  }

  /**
   * A row was found gone. If a cascade took it, no feed says so, and it may have taken others with
   * it.
   */
  public void rowLost(Place table, Key row) {
    DirtyKeys.DirtyKey dirtyKey =
        new DirtyKeys.DirtyKey(
            row, scheduler.now(), PendingChange.UNKNOWN_TIME, PendingChange.UNKNOWN_TIME);
    for (MappingSide mappingSide : watchersOf(table)) {
      if (mappingSide.endpoint().usesBackReferences()) {
        markLinked(
            mappingSide, new BackReferences.BackReference(table.dataset(), row, true), dirtyKey);
      }
    }
  }

  /**
   * Marks dirty all that the two stores of a mapping committed before this call. It does not commit
   * the ledger.
   *
   * @return false if that took longer than {@code patience}
   */
  public final boolean catchUp(RunningMapping running, Duration patience) {
    return catchUp(running.stores(), patience, () -> {});
  }

  /** Waits for some stores' feeds in the same way, and calls {@code meanwhile} while it waits. */
  public final boolean catchUp(Collection<String> stores, Duration patience, Runnable meanwhile) {
    Instant deadline = scheduler.now().plus(patience);
    BooleanSupplier barrier = barrier(stores);
    while (true) {
      boolean passed = barrier.getAsBoolean();
      drain(stores);
      if (passed || scheduler.now().isAfter(deadline)) {
        return passed;
      }
      meanwhile.run();
      scheduler.pause(Duration.ofMillis(2));
    }
  }

  /** Commits the ledger, and about once a second saves the positions of some stores' feeds too. */
  public final void commit(Collection<String> stores) {
    Instant now = scheduler.now();
    if (stores.stream()
        .allMatch(store -> now.isBefore(nextCheckpoints.getOrDefault(store, Instant.EPOCH)))) {
      ledger.commit();
    } else {
      checkpoint(stores);
    }
  }

  public final void checkpoint(Collection<String> stores) {
    savePositions(stores);
    Instant next = scheduler.now().plus(CHECKPOINT_EVERY);
    stores.forEach(store -> nextCheckpoints.put(store, next));
  }

  public final void checkpointSoon() {
    nextCheckpoints.clear();
  }

  @Override
  public abstract void close();
}
