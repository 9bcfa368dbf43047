package io.twinbase.cluster;

import io.twinbase.core.Problem;
import io.twinbase.kernel.capture.ChangeCaptureDependencies;
import io.twinbase.kernel.capture.FeedCapture;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.CrossPartitionDeleteQueue;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.PartitionBarriers;
import io.twinbase.ledger.TracedFeedEvent;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.TableStore;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Captures changes for the relay. It forwards the change feeds' events to the partitions, and
 * replies to the partitions' barriers.
 */
public final class FeedToPartitionsCapture extends FeedCapture {
  private static final Duration LOOK_EVERY = Duration.ofMillis(10);

  private final OpenStores stores;
  private final DirtyKeyForwarder forwarder;
  private final PartitionBarriers barriers;
  private final MappingRegistry registry;
  private volatile long lastBarrier;
  private volatile long lastPassedBarrier;
  private volatile @Nullable Problem fault;
  private volatile boolean closed;
  private boolean looking;
  private @Nullable Asked asked;

  private record Asked(long barrier, BooleanSupplier passed) {}

  public FeedToPartitionsCapture(
      ChangeCaptureDependencies context,
      DirtyKeyForwarder forwarder,
      PartitionBarriers barriers,
      MappingRegistry registry) {
    super(context, forwarder);
    this.registry = registry;
    stores = context.stores();
    this.forwarder = forwarder;
    this.barriers = barriers;
  }

  /** Returns no policy, because each partition runs its own key-only scans. */
  @Override
  public Optional<ChangeFeed.ScanPolicy> scanPolicyOf(String store) {
    return Optional.empty();
  }

  private boolean lookForBarriers() {
    try {
      lastBarrier = barriers.lastBarrier();
    } catch (Problem problem) {
      fault = problem;
    }
    if (lastBarrier > lastPassedBarrier || fault != null) {
      scheduler.wake();
    }
    LockSupport.parkNanos(LOOK_EVERY.toNanos());
    return !closed && fault == null;
  }

  @Override
  public boolean drain(Collection<String> names) {
    if (!looking) {
      looking = true;
      // The Kafka Connect worker creates the topic for the first message, and until then no
      // partition can ask for a barrier.
      forwarder.broadcast(new TracedFeedEvent.BarrierPassed(0, Map.of()));
      scheduler.repeat("barriers", this::lookForBarriers);
    }
    Optional.ofNullable(fault).ifPresent(OpenStores::fail);
    long wanted = lastBarrier;
    if (asked == null && wanted > lastPassedBarrier) {
      asked = new Asked(wanted, barrier(capturedStores()));
    }
    Optional<Asked> passed =
        Optional.ofNullable(asked).filter(each -> each.passed().getAsBoolean());
    boolean any = super.drain(capturedStores());
    any |= forwardLostRows();
    passed.ifPresent(this::announcePassed);
    forwarder.send();
    return any;
  }

  private boolean forwardLostRows() {
    List<CrossPartitionDeleteQueue.DeletedRow> deletedRows =
        capturedStores().stream()
            .filter(
                name ->
                    stores.get(name) instanceof TableStore tables && !tables.announcesCascades())
            .flatMap(name -> ledger.deletedRows().take(name).stream())
            .toList();
    deletedRows.forEach(each -> onRowFoundDeleted(each.table(), each.row()));
    if (!deletedRows.isEmpty()) {
      // The next ledger commit removes these rows from the queue, so their events must be durable
      // first.
      forwarder.flush();
    }
    return !deletedRows.isEmpty();
  }

  private void announcePassed(Asked passed) {
    forwarder.broadcast(
        new TracedFeedEvent.BarrierPassed(
            passed.barrier(),
            capturedStores().stream()
                .collect(Collectors.toMap(name -> name, super::scanPolicyOf))));
    lastPassedBarrier = passed.barrier();
    asked = null;
  }

  @Override
  public void savePositions(Collection<String> names) {
    forwardScansAndPauses();
    forwarder.flush();
    super.savePositions(names);
  }

  /**
   * Forwards the scans and pauses that this session has recorded in its own ledger, because they
   * concern records that only the partitions have.
   */
  private void forwardScansAndPauses() {
    for (MappingSide mappingSide : registry.sidesOf(running -> !running.isHeld())) {
      if (mappingSide.sends() && ledger.scans().get(mappingSide.id()).isPresent()) {
        forwarder.scheduleScan(mappingSide);
        ledger.scans().remove(mappingSide.id());
      }
      MappingStateTable.Pause pause = mappingSide.running().state().pause();
      if (pause != null) {
        if (pause.cause() == MappingStateTable.Cause.REWOUND) {
          forwarder.broadcast(new TracedFeedEvent.StoreRestored(mappingSide.id()));
        }
        mappingSide.running().update(mappingSide.running().state().pausedFor(null));
      }
    }
  }

  @Override
  public void close() {
    closed = true;
    super.close();
  }
}
