package io.twinbase.kernel;

import io.twinbase.kernel.apply.AtomicChangeApplier;
import io.twinbase.kernel.apply.AtomicWriteContext;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.merge.ChangeMerger;
import io.twinbase.kernel.merge.SnapshotScheduler;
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
  private final Set<TransactionFlow> hindered = new HashSet<>();
  private Instant lastWork;

  private record RunningFlow(
      TransactionFlow flow, SnapshotScheduler snapshots, AtomicChangeApplier applier) {}

  WholeTransactionReplicator(
      PipelineContext shared,
      List<RunningMapping> mappings,
      ChangeMerger merger,
      AtomicWriteContext writeContext) {
    this.shared = shared;
    Ledger ledger = shared.ledger();
    reporter = new ConsistencyReporter(ledger);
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
    flows =
        found.stream()
            .map(
                flow ->
                    new RunningFlow(
                        flow,
                        new SnapshotScheduler(
                            ledger, shared.scheduler(), shared.capture(), merger, flow),
                        new AtomicChangeApplier(writeContext, flow)))
            .toList();
    flows.forEach(each -> each.snapshots().linkLeftovers());
  }

  /** Merges each flow from a snapshot if it can, and returns whether there was any work. */
  boolean merge(List<MappingSide> working) {
    boolean worked = false;
    Set<MappingSide> sides = Set.copyOf(working);
    for (RunningFlow each : flows) {
      cover(each.flow(), sides);
      worked |= each.snapshots().merge();
      reporter.report(each.flow());
    }
    return worked;
  }

  /** Applies the changes of each flow that is at a snapshot, and returns whether there were any. */
  boolean apply(List<MappingSide> working, Instant turnBegan) {
    boolean worked = false;
    Set<MappingSide> sides = Set.copyOf(working);
    for (RunningFlow each : flows) {
      TransactionFlow flow = each.flow();
      // A merge may have paused a mapping, or may have had a scan scheduled.
      Optional<PartialApplyReason> hindrance = cover(flow, sides);
      reporter.report(flow);
      if (each.snapshots().isAtSnapshot() && !flow.covered().isEmpty()) {
        worked |= each.applier().apply(turnBegan);
        hindrance.ifPresent(flow::noteParts);
        reporter.report(flow);
      }
    }
    return worked;
  }

  /**
   * Chooses the sides that a flow keeps whole, and returns why some changes are applied in parts. A
   * scan takes the mappings that foreign keys relate to it along, because their order matters.
   */
  private Optional<PartialApplyReason> cover(TransactionFlow flow, Set<MappingSide> working) {
    Set<String> scanned =
        flow.sides().stream()
            .filter(side -> side.running().isActive() && isScanned(side.running()))
            .map(side -> side.running().plan().dependencyGroup())
            .collect(Collectors.toSet());
    flow.cover(
        flow.sides().stream()
            .filter(
                side ->
                    working.contains(side)
                        && !scanned.contains(side.running().plan().dependencyGroup()))
            .toList());
    Optional<PartialApplyReason> hindrance =
        scanned.isEmpty() ? hindranceBesideScans(flow) : Optional.of(PartialApplyReason.SCAN);
    hindrance.ifPresent(flow::noteParts);
    if (hindrance.isPresent() || flow.covered().isEmpty()) {
      hindered.add(flow);
    } else {
      hindered.remove(flow);
    }
    if (flow.covered().isEmpty() && !scanned.isEmpty()) {
      flow.transactions().clear();
    }
    return hindrance;
  }

  private Optional<PartialApplyReason> hindranceBesideScans(TransactionFlow flow) {
    if (!flow.covered().isEmpty()
        && flow.sides().stream().anyMatch(side -> !side.running().isActive())) {
      return Optional.of(PartialApplyReason.PAUSE);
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
    Set<MappingSide> sides = new HashSet<>();
    flows.stream()
        .map(RunningFlow::flow)
        .filter(flow -> !flow.hasFallenBack())
        .forEach(flow -> sides.addAll(flow.covered()));
    return sides;
  }

  void noteWork(Instant now) {
    lastWork = now;
  }

  /** Whether a flow is reported as applying transactions in parts, although the cause has ended. */
  boolean isRecovering() {
    return flows.stream()
            .map(RunningFlow::flow)
            .anyMatch(flow -> flow.partialApplyReason().isPresent() && !hindered.contains(flow))
        && shared.scheduler().now().isBefore(lastWork.plus(RECOVERY_TIME));
  }
}
