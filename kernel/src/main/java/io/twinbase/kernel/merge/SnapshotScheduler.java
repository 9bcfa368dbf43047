package io.twinbase.kernel.merge;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.transaction.PartialApplyReason;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.TargetRecord;
import io.twinbase.spi.StoreRefusedException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides in each turn whether a flow is merged from a snapshot, waits for its change feed, or
 * falls back to batches that do not keep transactions whole.
 */
public final class SnapshotScheduler {
  /** How long a flow's changes wait for a snapshot before they are applied without one. */
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** How long snapshots go on covering a side after its last change. */
  private static final Duration RECENT = Duration.ofSeconds(10);

  private final Ledger ledger;
  private final Scheduler scheduler;
  private final ChangeCapture capture;
  private final ChangeMerger merger;
  private final TransactionFlow flow;

  /**
   * A snapshot locks its tables against schema changes, so it covers only those that are in use.
   */
  private final Map<MappingSide, Instant> lastChanges = new HashMap<>();

  private @Nullable BooleanSupplier feedCaughtUp;
  private @Nullable Instant failingSince;
  private boolean hasReadAhead;

  public SnapshotScheduler(
      Ledger ledger,
      Scheduler scheduler,
      ChangeCapture capture,
      ChangeMerger merger,
      TransactionFlow flow) {
    this.ledger = ledger;
    this.scheduler = scheduler;
    this.capture = capture;
    this.merger = merger;
    this.flow = flow;
  }

  /** Links the changes that the last session left over. This must precede the first drain. */
  public void linkLeftovers() {
    int most = TransactionFlow.MAX_RECORDS;
    Set<TargetRecord> records = new LinkedHashSet<>();
    for (MappingSide side : flow.sides()) {
      MappingSide target = side.opposite();
      // A backlog is applied in parts anyway.
      if (flow.partialApplyReason().isEmpty()
          && side.running().isActive()
          && countWaiting(side) <= most) {
        ledger
            .dirtyKeys()
            .peekKeys(side.id(), 2 * most)
            .forEach(key -> records.add(target.target(key)));
        untried(side).forEach(records::add);
      }
    }
    if (!records.isEmpty()) {
      flow.transactions().addLeftovers(records);
    }
  }

  /** Merges the flow's dirty records, unless it has fallen back. Returns whether there was work. */
  public boolean merge() {
    List<MappingSide> sides = flow.covered();
    if (sides.isEmpty() || (isAtSnapshot() && sides.stream().noneMatch(this::hasDirtyKeys))) {
      return false;
    } else if (!fitsOneTransaction()) {
      feedCaughtUp = null;
      fallBack(PartialApplyReason.BACKLOG);
      return false;
    } else if (flow.partialApplyReason().isEmpty() && sides.stream().noneMatch(this::hasWork)) {
      failingSince = null;
      return false;
    } else if (flow.hasFallenBack() && feedCaughtUp == null) {
      awaitFeed();
    }
    if (feedCaughtUp != null && !feedCaughtUp.getAsBoolean()) {
      noteFailure();
      return false;
    }
    feedCaughtUp = null;
    return mergeFromSnapshot();
  }

  /** Whether the flow is still at its last snapshot, so that its pending changes may be applied. */
  public boolean isAtSnapshot() {
    for (MappingSide side : flow.covered()) {
      if (merger.hasLeftSnapshot(side)) {
        flow.leaveSnapshot();
        hasReadAhead = true;
      }
    }
    return flow.isAtSnapshot();
  }

  private boolean mergeFromSnapshot() {
    List<MappingSide> sides = flow.covered();
    Optional<PartialApplyReason> fallback =
        flow.partialApplyReason().filter(unused -> flow.hasFallenBack());
    flow.endFallback();
    boolean hadDirtyKeys = sides.stream().anyMatch(this::hasDirtyKeys);
    linkReadAhead();
    SnapshotMerger snapshot = new SnapshotMerger(ledger, scheduler, capture, merger, flow);
    SnapshotMerger.Outcome outcome = snapshot.merge(sidesToRead());
    snapshot.unreadSides().forEach(side -> lastChanges.put(side, scheduler.now()));
    switch (outcome) {
      case TOO_LARGE -> fallBack(PartialApplyReason.BACKLOG);
      case FEED_BEHIND -> awaitFeed();
      case REFUSED -> {
        // An ordinary read finds the table or the record at fault.
        lastChanges.clear();
        hasReadAhead = true;
        sides.stream().filter(side -> side.running().isActive()).forEach(merger::mergeBatch);
      }
      case NEEDS_DRAIN -> hasReadAhead = true;
      case MERGED -> {}
    }
    if (isAtSnapshot()) {
      failingSince = null;
    } else if (!flow.hasFallenBack()) {
      fallback.ifPresentOrElse(this::fallBack, this::noteFailure);
    }
    return hadDirtyKeys || outcome == SnapshotMerger.Outcome.MERGED;
  }

  private void linkReadAhead() {
    List<TargetRecord> nested =
        flow.covered().stream()
            .filter(side -> hasReadAhead && side.endpoint().usesBackReferences())
            .flatMap(this::untried)
            .toList();
    if (!nested.isEmpty() && flow.partialApplyReason().isEmpty()) {
      flow.transactions().addReadAhead(nested);
    }
    hasReadAhead = false;
  }

  private Stream<TargetRecord> untried(MappingSide source) {
    MappingSide target = source.opposite();
    return ledger.pendingWrites().untried(target.id()).stream()
        .map(entry -> target.target(entry.item().key()));
  }

  private List<MappingSide> sidesToRead() {
    List<MappingSide> sides = flow.covered();
    Instant now = scheduler.now();
    sides.stream().filter(this::hasWork).forEach(side -> lastChanges.put(side, now));
    lastChanges.values().removeIf(now.minus(RECENT)::isAfter);
    List<MappingSide> recent = sides.stream().filter(lastChanges::containsKey).toList();
    return recent.isEmpty() ? sides.subList(0, 1) : recent;
  }

  /**
   * A snapshot would only wait for a feed that is behind, and hold up the other flows meanwhile.
   */
  private void awaitFeed() {
    try {
      feedCaughtUp = capture.barrier(List.of(flow.source()));
    } catch (StoreRefusedException busy) {
      feedCaughtUp = null;
    }
  }

  private void noteFailure() {
    Instant now = scheduler.now();
    failingSince = requireNonNullElse(failingSince, now);
    if (!flow.hasFallenBack() && now.isAfter(failingSince.plus(TIMEOUT))) {
      fallBack(PartialApplyReason.NO_SNAPSHOT);
    }
  }

  private void fallBack(PartialApplyReason reason) {
    flow.fallBack(reason);
    failingSince = null;
  }

  private boolean hasDirtyKeys(MappingSide side) {
    return ledger.dirtyKeys().oldestWithoutFanOuts(side.id()).isPresent();
  }

  /** Counts a side's dirty and untried records, but may stop once they are too many. */
  private long countWaiting(MappingSide side) {
    int tooMany = TransactionFlow.MAX_RECORDS + 1;
    return ledger.dirtyKeys().countTakable(side.id(), tooMany)
        + ledger.pendingWrites().countUntried(side.opposite().id(), tooMany);
  }

  private boolean hasWork(MappingSide side) {
    return hasDirtyKeys(side) || ledger.pendingWrites().countUntried(side.opposite().id(), 1) > 0;
  }

  /**
   * Sizes are only estimated to decide the end of a fallback, because one large record would make
   * any estimate too high.
   */
  private boolean fitsOneTransaction() {
    long records = 0;
    long bytes = 0;
    for (MappingSide side : flow.covered()) {
      long waiting = countWaiting(side);
      records += waiting;
      bytes += waiting * side.running().bytesPerRecord();
    }
    return records <= TransactionFlow.MAX_RECORDS
        && (!flow.hasFallenBack() || bytes <= TransactionFlow.MAX_BYTES / 2);
  }
}
