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
import io.twinbase.spi.SyncedDatasets;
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
 * Turns the stores' changes into dirty keys, and saves each feed's position once the dirty keys
 * before it are in the ledger.
 */
public abstract class ChangeCapture implements AutoCloseable {
  private static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(1);

  public final Ledger ledger;
  public final Scheduler scheduler;
  private final Map<Place, List<MappingSide>> watchers = new LinkedHashMap<>();
  private final Map<String, Instant> nextCheckpoints = new HashMap<>();

  public ChangeCapture(Ledger ledger, Scheduler scheduler) {
    this.ledger = ledger;
    this.scheduler = scheduler;
  }

  /** Starts capturing a store's changes, for the mapping sides that replicate from it. */
  public final void startCapturing(String store, SyncedDatasets usage, List<MappingSide> sides) {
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

  public abstract void open(String store, SyncedDatasets usage, List<MappingSide> sides);

  /** Stops capturing the changes of a store from which no mapping side replicates. */
  public void stopCapturing(String store) {}

  public void correctClock(StoreMeasurement measurement) {}

  /**
   * Begins the self-tests that are due for the feeds of these sides. A later drain ends each test.
   */
  public void testFeeds(List<MappingSide> sides) {}

  /**
   * Learns that a side's feed has missed changes, and that a reconciliation scan of the side has
   * been scheduled.
   */
  void reportMissedChanges(MappingSide mappingSide) {}

  /**
   * Returns a condition that becomes true once every change that the store has committed by now can
   * be drained.
   */
  public abstract BooleanSupplier barrier(String store);

  /** Like {@link #barrier(String)}, for all of the given stores whose changes are captured. */
  public abstract BooleanSupplier barrier(Collection<String> stores);

  /**
   * Waits until a store's feed has reported all that the store's held snapshot sees, and returns
   * the changes that have not been drained. The result is empty if the feed is too far behind.
   */
  public Optional<UndrainedChanges> awaitSnapshot(String store) {
    return Optional.empty();
  }

  public abstract Optional<ChangeFeed.ScanPolicy> scanPolicyOf(String store);

  /** Marks records dirty for all events that have arrived, and returns whether there were any. */
  public abstract boolean drain(Collection<String> stores);

  /** Commits the ledger, together with the positions of these stores' feeds. */
  public abstract void savePositions(Collection<String> stores);

  /** Marks the records that have a back-reference dirty, and returns whether there were any. */
  public abstract boolean markReferencingRecordsDirty(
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
   * Marks the records dirty that depend on a row which a read has found deleted. If a cascade
   * deleted the row, no feed reports that, and the cascade may have reached further rows.
   */
  public void onRowFoundDeleted(Place table, Key row) {
    DirtyKeys.DirtyKey dirtyKey =
        new DirtyKeys.DirtyKey(
            row, scheduler.now(), PendingChange.UNKNOWN_TIME, PendingChange.UNKNOWN_TIME);
    for (MappingSide mappingSide : watchersOf(table)) {
      if (mappingSide.endpoint().usesBackReferences()) {
        markReferencingRecordsDirty(
            mappingSide, new BackReferences.BackReference(table.dataset(), row, true), dirtyKey);
      }
    }
  }

  /**
   * Marks dirty every change that the two stores of a mapping committed before this call. It does
   * not commit the ledger.
   *
   * @return false if that took longer than {@code timeout}
   */
  public final boolean catchUp(RunningMapping running, Duration timeout) {
    return catchUp(running.stores(), timeout, () -> {});
  }

  /** Waits for some stores' feeds in the same way, and calls {@code meanwhile} while it waits. */
  public final boolean catchUp(Collection<String> stores, Duration timeout, Runnable meanwhile) {
    Instant deadline = scheduler.now().plus(timeout);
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
    if (isCheckpointDue(stores)) {
      checkpoint(stores);
    } else {
      ledger.commit();
    }
  }

  public final boolean isCheckpointDue(Collection<String> stores) {
    Instant now = scheduler.now();
    return stores.stream()
        .anyMatch(store -> !now.isBefore(nextCheckpoints.getOrDefault(store, Instant.EPOCH)));
  }

  public final void checkpoint(Collection<String> stores) {
    savePositions(stores);
    Instant next = scheduler.now().plus(CHECKPOINT_INTERVAL);
    stores.forEach(store -> nextCheckpoints.put(store, next));
  }

  public final void checkpointSoon() {
    nextCheckpoints.clear();
  }

  @Override
  public abstract void close();
}
