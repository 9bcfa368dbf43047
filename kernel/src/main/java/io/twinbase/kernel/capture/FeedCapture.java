package io.twinbase.kernel.capture;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.SessionRestartException;
import io.twinbase.kernel.store.ClockSkew;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.kernel.store.StoreMeasurement;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.SyncedDatasets;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Captures changes from the stores' own change feeds. */
public class FeedCapture extends ChangeCapture {
  private static final Logger LOG = LoggerFactory.getLogger(FeedCapture.class);

  private final ChangeCaptureDependencies context;
  private final OpenStores stores;

  private final Consumer<String> fence;
  private final DirtyKeySink sink;
  private final Map<String, FeedReader> readers = new LinkedHashMap<>();
  private final Map<String, FeedSelfTestMonitor> monitors = new LinkedHashMap<>();
  private final Map<String, String> unsaved = new LinkedHashMap<>();
  private final Map<String, String> saved = new HashMap<>();
  private final Map<String, String> acknowledged = new HashMap<>();

  public FeedCapture(ChangeCaptureDependencies context, DirtyKeySink sink) {
    super(context.ledger(), context.scheduler());
    this.context = context;
    stores = context.stores();

    fence = context.fence();
    this.sink = sink;
  }

  @Override
  public void open(String name, SyncedDatasets usage, List<MappingSide> sides) {
    Store store = stores.get(name);
    // Creating a replication slot waits for every open transaction on its server, which may include
    // the ledger's.
    ledger.commit();
    Optional<String> position = ledger.checkpoints().position(name);
    ChangeFeed feed =
        scheduler.intercept(
            name, ChangeFeed.class, stores.watch(name, usage.watched(), position.orElse(null)));
    FeedReader reader = new FeedReader(name, feed, scheduler);
    readers.put(name, reader);
    boolean hasReceipt = !usage.written().isEmpty() && stores.keepsReceipts(name);
    monitors.put(name, new FeedSelfTestMonitor(name, reader.feed(), hasReceipt, context));
    position.ifPresent(known -> acknowledged.put(name, known));
    reader.setClockOffset(ClockSkew.ahead(store, scheduler::now));
    if (position.isEmpty()) {
      sides.forEach(sink::scheduleScan);
      tellParticipants(
          name,
          List.of(new FeedEvent.HistoryLost("the position in the source's change feed was lost")));
    }
    reader.start();
  }

  /**
   * Removes the slot or triggers of a store whose changes are no longer captured, because they
   * would otherwise fill its disk.
   */
  @Override
  public void stopCapturing(String name) {
    ledger.feedFaults().forget(name);
    if (ledger.checkpoints().position(name).isPresent()) {
      stores
          .get(name)
          .unwatch()
          .forEach(
              removed ->
                  LOG.info(
                      "Removed {} from store {}, because its changes are no longer captured",
                      removed,
                      name));
      ledger.checkpoints().position(name, null);
    }
  }

  public final Set<String> capturedStores() {
    return readers.keySet();
  }

  @Override
  public BooleanSupplier barrier(String store) {
    return requireNonNull(monitors.get(store)).barrier();
  }

  @Override
  public Optional<UndrainedChanges> awaitSnapshot(String store) {
    return Optional.ofNullable(readers.get(store))
        .flatMap(
            reader ->
                reader
                    .peekThroughSnapshot()
                    .map(
                        events ->
                            new UndrainedChanges(
                                events,
                                reader,
                                dataset -> watchersOf(new Place(store, dataset)),
                                context)));
  }

  @Override
  public void testFeeds(List<MappingSide> sides) {
    for (MappingSide mappingSide : sides) {
      String store = mappingSide.store();
      FeedSelfTestMonitor monitor = monitors.get(store);
      if (monitor != null && mappingSide.sends() && monitor.isTestDue()) {
        scheduler.runWithStoreLocked(
            store,
            () -> {
              // Another worker may have begun the test while this one waited for the lock.
              if (monitor.isTestDue()) {
                OpenStores.runOn(store, monitor::beginTest);
              }
            });
      }
    }
  }

  /** Tells the participants, because a journal of the same tables lacks the missed changes too. */
  @Override
  void reportMissedChanges(MappingSide mappingSide) {
    processEvents(
        mappingSide.store(),
        mappingSide.endpoint().watched().stream()
            .<FeedEvent>map(
                dataset ->
                    new FeedEvent.ImageLost(
                        dataset.name(), "the source's change feed missed a change"))
            .toList());
  }

  @Override
  public BooleanSupplier barrier(Collection<String> names) {
    List<BooleanSupplier> barriers =
        names.stream()
            .filter(readers::containsKey)
            .map(store -> OpenStores.callOn(store, () -> barrier(store)))
            .toList();
    return () -> barriers.stream().allMatch(BooleanSupplier::getAsBoolean);
  }

  @Override
  public Optional<ChangeFeed.ScanPolicy> scanPolicyOf(String store) {
    return Optional.ofNullable(readers.get(store)).flatMap(reader -> reader.feed().scanPolicy());
  }

  @Override
  public void correctClock(StoreMeasurement measurement) {
    Optional.ofNullable(readers.get(measurement.store()))
        .ifPresent(reader -> reader.setClockOffset(measurement.clockAhead()));
  }

  @Override
  public boolean drain(Collection<String> names) {
    boolean any = false;
    for (String store : names) {
      if (readers.containsKey(store)) {
        // The lock keeps a feed's events in order, and keeps them away from a batch in doubt.
        any |= scheduler.withStoreLocked(store, () -> OpenStores.callOn(store, () -> drain(store)));
      }
    }
    return any;
  }

  private boolean drain(String store) {
    FeedReader reader = requireNonNull(readers.get(store));
    FeedSelfTestMonitor monitor = requireNonNull(monitors.get(store));
    // Both are checked before the drain, so that the drain has every event that preceded their
    // results.
    Optional<Throwable> crash = reader.crash();
    boolean testComplete = monitor.hasTestBarrierPassed();
    List<FeedEvent> events = reader.drain();
    monitor.observe(events);
    boolean any = processEvents(store, events);
    if (crash.isPresent()) {
      throw afterCrash(store, crash.get());
    } else if (testComplete && monitor.concludeTest()) {
      repairAll(store);
      return true;
    }
    return any;
  }

  /**
   * Schedules a scan of every record in the store, because the feed may have dropped any change.
   */
  private void repairAll(String store) {
    processEvents(
        store,
        watchedIn(store)
            .<FeedEvent>map(place -> new FeedEvent.DatasetInvalidated(place.dataset()))
            .toList());
    watchedIn(store)
        .flatMap(place -> watchersOf(place).stream())
        .distinct()
        .forEach(sink::repairing);
  }

  /**
   * Returns the problem to report after a feed has crashed. One crash proves nothing about the
   * store's log, because other work may have filled the heap. A second crash at the same position
   * shows an event that the feed cannot pass. Discarding the position skips that event, at the cost
   * of a reconciliation scan and of a gap in each journal.
   */
  private Problem afterCrash(String store, Throwable crash) {
    savePositions(List.of(store));
    boolean outOfMemory = crash instanceof OutOfMemoryError;
    if (!outOfMemory) {
      LOG.error("The change feed of store {} failed because of an internal error", store, crash);
    }
    if (!context
        .feedFailures()
        .crashedAgain(store, saved.getOrDefault(store, acknowledged.getOrDefault(store, "")))) {
      return Problem.unreachable(
          "The change feed of store " + store + (outOfMemory ? " ran out of memory." : " failed."),
          "Twinbase restarts the change feed at its last saved position.",
          crash);
    }
    ledger.discardPosition(store);
    return Problem.unreachable(
        outOfMemory
            ? "An event in the change feed of store " + store + " is too large for Java's heap."
            : "The change feed of store " + store + " failed twice at the same position.",
        "Twinbase restarts the change feed at the current position, and reads the store's records"
            + " again.",
        crash);
  }

  private boolean processEvents(String store, List<FeedEvent> events) {
    ChangeTracer changes = new ChangeTracer(sink, requireNonNull(readers.get(store)), context);
    Set<Place> invalidatedPlaces = new LinkedHashSet<>();
    String position = null;
    Set<Place> recomputed = new LinkedHashSet<>();
    for (FeedEvent event : events) {
      if (event instanceof FeedEvent.Change change) {
        changes.add(
            change,
            OwnWriteRereadSkipper.Batch.OTHERS,
            watchersOf(new Place(store, change.dataset())));
      } else if (event instanceof FeedEvent.OwnWrite ownWrite) {
        changes.add(
            ownWrite.change(),
            ownWrite.batch(),
            watchersOf(new Place(store, ownWrite.change().dataset())));
      } else if (event instanceof FeedEvent.Expired expired) {
        watchersOf(new Place(store, expired.dataset()))
            .forEach(mappingSide -> sink.expired(mappingSide, expired.key()));
      } else if (event instanceof FeedEvent.DatasetInvalidated invalidated) {
        invalidatedPlaces.add(new Place(store, invalidated.dataset()));
      } else if (event instanceof FeedEvent.Recomputed each) {
        recomputed.add(new Place(store, each.dataset()));
      } else if (event instanceof FeedEvent.HistoryLost lost) {
        LOG.warn(
            "The change feed of store {} has lost history, because {}. Twinbase will read the"
                + " store's records again; no action is needed",
            store,
            lost.reason());
        watchedIn(store).forEach(invalidatedPlaces::add);
      } else if (event instanceof FeedEvent.DatasetWiped wiped) {
        invalidatedPlaces.add(new Place(store, wiped.dataset()));
        watchersOf(new Place(store, wiped.dataset()))
            .forEach(mappingSide -> sink.wiped(mappingSide, wiped.dataset()));
      } else if (event instanceof FeedEvent.Position reached) {
        position = reached.token();
      }
    }
    // If this throws, the position is not advanced, so the next session receives these events
    // again.
    SessionRestartException.throwIfOutdated(stores, invalidatedPlaces.stream());
    invalidatedPlaces.forEach(sink::invalidated);
    Stream.concat(invalidatedPlaces.stream(), recomputed.stream())
        .flatMap(place -> watchersOf(place).stream())
        .distinct()
        .forEach(sink::scheduleScan);
    boolean anyChanges = changes.markDirty();
    boolean needsPosition = tellParticipants(store, events);
    if (position != null) {
      unsaved.put(store, position);
    }
    // Without the position, a commit would hold row images that the feed repeats after a restart.
    if (needsPosition && unsaved.containsKey(store)) {
      ledger.checkpoints().position(store, unsaved.get(store));
    }
    if (!invalidatedPlaces.isEmpty()) {
      // An invalidation may mean that a backup is being loaded, which the receipt would show. Once
      // the fence has committed, the cause of the invalidation is also visible to reads.
      fence.accept(store);
      checkpointSoon();
    }
    return anyChanges || !invalidatedPlaces.isEmpty() || !recomputed.isEmpty();
  }

  /** Says whether any participant needs the feed's position saved in the next commit. */
  private boolean tellParticipants(String store, List<FeedEvent> events) {
    boolean needsPosition = false;
    for (CheckpointParticipant participant : context.participants()) {
      needsPosition |= participant.onFeedEvents(store, events);
    }
    return needsPosition;
  }

  @Override
  public boolean markReferencingRecordsDirty(
      MappingSide mappingSide,
      BackReferences.BackReference reference,
      DirtyKeys.DirtyKey dirtyKey) {
    return sink.markReferencingRecordsDirty(mappingSide, reference, dirtyKey, record -> {});
  }

  /**
   * Commits each position together with the dirty keys before it, and acknowledges it to the store
   * only once both are durable.
   */
  @Override
  public void savePositions(Collection<String> names) {
    unsaved.entrySet().removeAll(acknowledged.entrySet());
    Map<String, String> saving = new LinkedHashMap<>(unsaved);
    saving.keySet().retainAll(names);
    saving.forEach(ledger.checkpoints()::position);
    ledger.commit();
    saving.forEach(
        (store, position) -> {
          saved.put(store, position);
          unsaved.remove(store, position);
        });
    for (String store : names) {
      if (saved.containsKey(store) && !saved.get(store).equals(acknowledged.get(store))) {
        scheduler.runWithStoreLocked(
            store, () -> OpenStores.runOn(store, () -> acknowledge(store)));
      }
    }
  }

  /**
   * The position is looked up under the lock, because another worker may have saved a later one.
   */
  private void acknowledge(String store) {
    String position = requireNonNull(saved.get(store));
    try {
      requireNonNull(readers.get(store)).feed().acknowledge(position);
      acknowledged.put(store, position);
    } catch (StoreRefusedException refusal) {
      // A store that is locked keeps its change log until a later checkpoint.
      if (refusal.kind() != StoreRefusedException.Kind.BUSY) {
        throw refusal;
      }
    }
  }

  @Override
  public void close() {
    readers.values().forEach(FeedReader::close);
  }
}
