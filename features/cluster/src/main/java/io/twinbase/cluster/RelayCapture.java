package io.twinbase.cluster;

import io.twinbase.core.Problem;
import io.twinbase.kernel.capture.CaptureContext;
import io.twinbase.kernel.capture.FeedCapture;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.DeletedRowQueue;
import io.twinbase.ledger.DirtyKeyEvent;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.ledger.PartitionBarriers;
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

/** The relay's intake. It passes the feeds on to the partitions, and answers their barriers. */
public final class RelayCapture extends FeedCapture {
  private static final Duration LOOK_EVERY = Duration.ofMillis(10);

  private final OpenStores stores;
  private final DirtyKeyForwarder forwarder;
  private final PartitionBarriers barriers;
  private final MappingRegistry registry;
  private volatile long drawn;
  private volatile long answered;
  private volatile @Nullable Problem fault;
  private volatile boolean closed;
  private boolean looking;
  private @Nullable Asked asked;

  private record Asked(long barrier, BooleanSupplier passed) {}

  public RelayCapture(
      CaptureContext context,
      DirtyKeyForwarder forwarder,
      PartitionBarriers barriers,
      MappingRegistry registry) {
    super(context, forwarder);
    this.registry = registry;
    stores = context.stores();
    this.forwarder = forwarder;
    this.barriers = barriers;
  }

  /** The partitions sweep for themselves. */
  @Override
  public Optional<ChangeFeed.ScanPolicy> sweepOf(String store) {
    return Optional.empty();
  }

  private boolean lookForBarriers() {
    try {
      drawn = barriers.lastBarrier();
    } catch (Problem problem) {
      fault = problem;
    }
    if (drawn > answered || fault != null) {
      scheduler.wake();
    }
    LockSupport.parkNanos(LOOK_EVERY.toNanos());
    return !closed && fault == null;
  }

  @Override
  public boolean drain(Collection<String> names) {
    if (!looking) {
      looking = true;
      // The worker makes the topic for its first letter, and no partition can ask anything before.
      forwarder.tellAll(new DirtyKeyEvent.BarrierPassed(0, Map.of()));
      scheduler.repeat("barriers", this::lookForBarriers);
    }
    Optional.ofNullable(fault).ifPresent(OpenStores::fail);
    long wanted = drawn;
    if (asked == null && wanted > answered) {
      asked = new Asked(wanted, barrier(followed()));
    }
    Optional<Asked> passed =
        Optional.ofNullable(asked).filter(each -> each.passed().getAsBoolean());
    boolean any = super.drain(followed());
    any |= passOnLostRows();
    passed.ifPresent(this::answer);
    forwarder.send();
    return any;
  }

  private boolean passOnLostRows() {
    List<DeletedRowQueue.DeletedRow> deletedRow =
        followed().stream()
            .filter(
                name ->
                    stores.get(name) instanceof TableStore tables && !tables.announcesCascades())
            .flatMap(name -> ledger.deletedRows().take(name).stream())
            .toList();
    deletedRow.forEach(each -> rowLost(each.table(), each.row()));
    if (!deletedRow.isEmpty()) {
      // The next commit forgets them.
      forwarder.flush();
    }
    return !deletedRow.isEmpty();
  }

  private void answer(Asked passed) {
    forwarder.tellAll(
        new DirtyKeyEvent.BarrierPassed(
            passed.barrier(),
            followed().stream().collect(Collectors.toMap(name -> name, super::sweepOf))));
    answered = passed.barrier();
    asked = null;
  }

  @Override
  public void savePositions(Collection<String> names) {
    passOnDecisions();
    forwarder.flush();
    super.savePositions(names);
  }

  /**
   * What this session has entered in its own ledger concerns records that only the partitions have.
   */
  private void passOnDecisions() {
    for (MappingSide mappingSide : registry.sidesOf(running -> !running.isHeld())) {
      if (mappingSide.sends() && ledger.scans().get(mappingSide.id()).isPresent()) {
        forwarder.rescan(mappingSide);
        ledger.scans().remove(mappingSide.id());
      }
      MappingStateTable.Pause pause = mappingSide.running().state().pause();
      if (pause != null) {
        if (pause.cause() == MappingStateTable.Cause.REWOUND) {
          forwarder.tellAll(new DirtyKeyEvent.StoreRestored(mappingSide.id()));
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
