package io.twinbase.kernel;

import io.twinbase.kernel.apply.AtomicChangeApplier;
import io.twinbase.kernel.apply.AtomicWriteContext;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.merge.ChangeMerger;
import io.twinbase.kernel.merge.SnapshotScheduler;
import io.twinbase.kernel.transaction.CatchUpDetector;
import io.twinbase.kernel.transaction.ConsistencyReporter;
import io.twinbase.kernel.transaction.PartialApplyReason;
import io.twinbase.kernel.transaction.TransactionFlow;
import io.twinbase.kernel.transaction.TransactionSupport;
import io.twinbase.ledger.Ledger;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Runs the merge and apply steps of a pipeline's {@link TransactionFlow}s. The pipeline itself
 * merges and applies, a batch at a time, each side that this class does not keep whole.
 */
final class WholeTransactionReplicator {
  /**
   * How long a sync goes on after its last change, for a flow to be reported as consistent again.
   */
  private static final Duration RECOVERY_TIME = Duration.ofSeconds(2);

  private final PipelineContext shared;
  private final ConsistencyReporter reporter;
  private final List<RunningFlow> flows;
  private final Set<TransactionFlow> flowsWithActiveCause = new HashSet<>();
  private Instant lastWork;

  private record RunningFlow(
      TransactionFlow flow,
      SnapshotScheduler snapshots,
      AtomicChangeApplier applier,
      CatchUpDetector catchUp) {}

  WholeTransactionReplicator(
      PipelineContext shared,
      List<RunningMapping> mappings,
      ChangeMerger merger,
      AtomicWriteContext writeContext) {
    this.shared = shared;
    Ledger ledger = shared.ledger();
    reporter = writeContext.reporter();
    lastWork = shared.scheduler().now();
    Set<TransactionFlow> found = new LinkedHashSet<>();
    for (MappingSide side : RunningMapping.sidesOf(mappings, running -> true)) {
      Optional<TransactionFlow> flow = shared.flows().from(side);
      flow.ifPresent(found::add);
      // A store that is down cannot say what it supports.
      if (flow.isEmpty() && side.sends() && !side.running().isHeld() && !ledger.isSplit()) {
        reporter.report(side, TransactionSupport.obstacle(side));
      }
    }
    found.forEach(reporter::restore);
    flows = found.stream().map(flow -> start(flow, merger, writeContext)).toList();
    flows.forEach(each -> each.snapshots().linkLeftovers());
  }

  private RunningFlow start(
      TransactionFlow flow, ChangeMerger merger, AtomicWriteContext writeContext) {
    CatchUpDetector catchUp = new CatchUpDetector(shared.ledger(), flow);
    return new RunningFlow(
        flow,
        new SnapshotScheduler(shared.ledger(), shared.scheduler(), shared.capture(), merger, flow),
        new AtomicChangeApplier(writeContext, flow, catchUp),
        catchUp);
  }

  /** Merges each flow from a snapshot if it can, and returns whether there was any work. */
  boolean merge(Predicate<RunningMapping> onDuty) {
    boolean worked = false;
    for (RunningFlow each : flows) {
      selectSnapshotSides(each.flow(), onDuty);
      worked |= each.snapshots().merge();
      reporter.report(each.flow());
    }
    return worked;
  }

  /** Applies the changes of each flow that is at a snapshot, and returns whether there were any. */
  boolean apply(Predicate<RunningMapping> onDuty, Instant turnBegan) {
    boolean worked = false;
    for (RunningFlow each : flows) {
      TransactionFlow flow = each.flow();
      // A merge may have paused a mapping, or may have had a scan scheduled.
      Optional<PartialApplyReason> cause = selectSnapshotSides(flow, onDuty);
      reporter.report(flow);
      if (each.snapshots().isAtSnapshot() && !flow.covered().isEmpty()) {
        worked |= each.applier().apply(turnBegan);
        cause.ifPresent(flow::markInconsistent);
        reporter.report(flow);
      }
      if (cause.isPresent() || flow.hasFallenBack()) {
        each.catchUp().noteParts();
      }
    }
    return worked;
  }

  /**
   * Chooses the sides that a flow keeps whole, and returns why some changes are applied in parts.
   * Mappings that share foreign keys with a scanned mapping are excluded too, because parents must
   * be written before children.
   */
  private Optional<PartialApplyReason> selectSnapshotSides(
      TransactionFlow flow, Predicate<RunningMapping> onDuty) {
    Instant now = shared.scheduler().now();
    Set<String> scanned =
        flow.sides().stream()
            .filter(side -> side.running().isActive() && isScanned(side.running()))
            .map(side -> side.running().plan().dependencyGroup())
            .collect(Collectors.toSet());
    List<MappingSide> wanted =
        flow.sides().stream()
            .filter(side -> side.running().isActive() && onDuty.test(side.running()))
            .filter(side -> !scanned.contains(side.running().plan().dependencyGroup()))
            .toList();
    Predicate<MappingSide> isBackingOff = side -> side.running().isBackingOff(now);
    flow.cover(
        wanted.stream().filter(isBackingOff.negate()).toList(),
        wanted.stream().filter(isBackingOff).toList());
    Optional<PartialApplyReason> cause =
        scanned.isEmpty() ? causeBesideScans(flow, onDuty) : Optional.of(PartialApplyReason.SCAN);
    cause.ifPresent(flow::markInconsistent);
    if (cause.isPresent() || flow.covered().isEmpty()) {
      flowsWithActiveCause.add(flow);
    } else {
      flowsWithActiveCause.remove(flow);
    }
    if (flow.covered().isEmpty() && !scanned.isEmpty()) {
      flow.transactions().clear();
    }
    return cause;
  }

  private Optional<PartialApplyReason> causeBesideScans(
      TransactionFlow flow, Predicate<RunningMapping> onDuty) {
    if (!flow.covered().isEmpty()
        && flow.sides().stream().anyMatch(side -> !side.running().isActive())) {
      return Optional.of(PartialApplyReason.PAUSE);
    }
    if (!flow.covered().isEmpty()
        && flow.sides().stream().anyMatch(side -> !onDuty.test(side.running()))) {
      return Optional.of(PartialApplyReason.SCHEDULE);
    }
    return flow.covered().stream()
            .anyMatch(side -> shared.ledger().dirtyKeys().oldestFanOut(side.id()).isPresent())
        ? Optional.of(PartialApplyReason.REFRESH)
        : Optional.empty();
  }

  /**
   * A key-only scan finds only what no feed reports, such as a truncation, so it does not count.
   */
  private boolean isScanned(RunningMapping running) {
    return running.isLoadingLedger()
        || running.sides().stream()
            .flatMap(side -> shared.ledger().scans().get(side.id()).stream())
            .anyMatch(scan -> !scan.keysOnly());
  }

  /** Returns the sides, in the sources, that are kept whole. */
  Set<MappingSide> sourcesKeptWhole() {
    return flows.stream()
        .map(RunningFlow::flow)
        .flatMap(flow -> flow.sides().stream().filter(flow::keepsWhole))
        .collect(Collectors.toSet());
  }

  void noteWork(Instant now) {
    lastWork = now;
  }

  /** Whether a flow is reported as applying transactions in parts, although the cause has ended. */
  boolean isRecovering() {
    return flows.stream()
            .map(RunningFlow::flow)
            .anyMatch(
                flow ->
                    flow.partialApplyReason().isPresent() && !flowsWithActiveCause.contains(flow))
        && shared.scheduler().now().isBefore(lastWork.plus(RECOVERY_TIME));
  }
}
