package io.twinbase.kernel;

import io.twinbase.kernel.apply.AtomicWriteContext;
import io.twinbase.kernel.apply.BatchWriter;
import io.twinbase.kernel.apply.ChangeApplier;
import io.twinbase.kernel.apply.NextBatchPrefetcher;
import io.twinbase.kernel.apply.ParkedTransactionKeeper;
import io.twinbase.kernel.apply.RefusedWriteRetryScheduler;
import io.twinbase.kernel.apply.WriteCycleResolver;
import io.twinbase.kernel.apply.WriteGate;
import io.twinbase.kernel.apply.WriteGateChain;
import io.twinbase.kernel.capture.MissedChangeDetector;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.merge.ChangeMerger;
import io.twinbase.kernel.merge.MassDeleteGuard;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.scan.ReconciliationScanner;
import io.twinbase.kernel.scan.SharedRowFanOutScheduler;
import io.twinbase.kernel.transaction.ConsistencyReporter;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.QueueTimeComparisons;
import io.twinbase.ledger.ScanProgressTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Runs the replication loop for some mappings. Start reading the kernel at {@link #turn}.
 *
 * <p>One thread at a time runs a pipeline, and a mapping belongs to exactly one pipeline. A
 * pipeline uses only the stores of its own mappings, so it never waits for any other store.
 */
public final class ReplicationPipeline {
  private final PipelineContext shared;
  private final List<String> stores;
  private final List<RunningMapping> mappings;
  private final List<PipelineStage> stages = new ArrayList<>();
  private final ReconciliationScanner scanner;
  private final SharedRowFanOutScheduler fanOuts;
  private final MissedChangeDetector detector;
  private final MassDeleteGuard lossGuard;
  private final ChangeMerger merger;
  private final NextBatchPrefetcher prefetcher;
  private final ChangeApplier applier;
  private final RefusedWriteRetryScheduler retries;
  private final WriteCycleResolver writeCycles;
  private final ParkedTransactionKeeper parkedTransactions;
  private final WholeTransactionReplicator transactions;

  /**
   * Creates a pipeline. The list {@code stores} names those of the mappings' stores that are up.
   */
  public ReplicationPipeline(
      PipelineContext shared, List<String> stores, List<RunningMapping> mappings) {
    this.shared = shared;
    this.stores = stores;
    this.mappings = mappings;
    Ledger ledger = shared.ledger();
    Scheduler scheduler = shared.scheduler();
    MergeRecorder recorder = shared.recorder();
    scanner = shared.scanner().withOwnPace();
    fanOuts = new SharedRowFanOutScheduler(ledger);
    retries = new RefusedWriteRetryScheduler(ledger, scheduler, shared.partitions());
    detector =
        new MissedChangeDetector(
            ledger, scheduler, shared.stores(), shared.capture(), scanner, shared.partitions());
    lossGuard = new MassDeleteGuard(ledger, scheduler, shared.capture(), shared.keyFilter());
    merger =
        new ChangeMerger(
            ledger,
            scheduler,
            recorder,
            shared.capture(),
            lossGuard,
            detector,
            List.of(shared.mergeListener(), retries, shared.receipts()));
    prefetcher = new NextBatchPrefetcher(ledger, scheduler, scanner, merger);
    BatchWriter writer =
        new BatchWriter(
            ledger,
            recorder,
            shared.receipts(),
            shared.finalizer(),
            shared.movedRows(),
            retries,
            shared.ownWrites(),
            detector,
            shared.trash(),
            scheduler);
    parkedTransactions =
        new ParkedTransactionKeeper(ledger, scheduler, shared.flows(), shared.strictTransactions());
    WriteGate gate = new WriteGateChain(List.of(parkedTransactions, shared.gate()));
    applier = new ChangeApplier(ledger, scheduler, recorder, writer, retries, prefetcher, gate);
    WriteGate cycleGate =
        new WriteGateChain(List.of(parkedTransactions.skippingGate(), shared.gate()));
    writeCycles = new WriteCycleResolver(ledger, scheduler, writer, retries, cycleGate);
    transactions =
        new WholeTransactionReplicator(
            shared,
            mappings,
            merger,
            new AtomicWriteContext(
                ledger,
                scheduler,
                recorder,
                shared.metrics(),
                new ConsistencyReporter(ledger),
                shared.gate(),
                writer,
                applier,
                retries,
                parkedTransactions));
  }

  /**
   * Runs each step of replication once, for one batch, and returns whether there was any work. The
   * main steps are to capture changes as dirty keys, to merge the dirty records, to apply the
   * pending changes, and to commit the ledger.
   */
  public boolean turn(Predicate<RunningMapping> onDuty) {
    boolean worked = shared.capture().drain(stores);
    Instant began = shared.scheduler().now();
    Set<MappingSide> prefetched = prefetcher.take();
    worked |= scanner.advance(workingSides(onDuty), prefetched);
    worked |= fanOuts.advance(workingSides(onDuty));
    worked |= runStages(stage -> stage.beforeMerge(workingSides(onDuty)));
    worked |= merge(onDuty, prefetched);
    worked |= detector.review(activeSides(onDuty));
    worked |= apply(onDuty, began);
    worked |= runStages(stage -> stage.afterApply(onDuty));
    worked |= lossGuard.review(workingSides(onDuty));
    retries.review(workingSides(onDuty), !worked, writeCycles::resolve);
    commit(workingSides(onDuty));
    if (worked) {
      transactions.noteWork(began);
    }
    return worked;
  }

  private boolean merge(Predicate<RunningMapping> onDuty, Set<MappingSide> prefetched) {
    List<MappingSide> sides = workingSides(onDuty);
    sides.forEach(shared.movedRows()::recordForeignMoves);
    boolean worked = transactions.merge(onDuty);
    Set<MappingSide> whole = transactions.sourcesKeptWhole();
    for (MappingSide side : sides) {
      worked |=
          prefetched.contains(side)
              || (side.running().isActive() && !whole.contains(side) && merger.mergeBatch(side));
    }
    return worked;
  }

  private boolean apply(Predicate<RunningMapping> onDuty, Instant began) {
    parkedTransactions.review(workingSides(onDuty));
    boolean worked = transactions.apply(onDuty, began);
    Set<MappingSide> whole =
        transactions.sourcesKeptWhole().stream()
            .map(MappingSide::opposite)
            .collect(Collectors.toSet());
    List<MappingSide> sides = workingSides(onDuty.and(running -> !running.isLoadingLedger()));
    return applier.apply(sides, began, whole) || worked;
  }

  private void commit(List<MappingSide> sides) {
    shared.receipts().advanceStaleReceiptsWhenDue(stores);
    shared.ledger().records().flushIfNearlyFull();
    // A prefetched batch has a commit of its own, but partitions report committed progress.
    if (!prefetcher.hasPrefetched()
        || shared.ledger().isSplit()
        || shared.capture().isCheckpointDue(stores)) {
      shared.capture().commit(stores);
    }
    shared.partitions().report(sides, shared.registry());
  }

  private boolean runStages(Predicate<PipelineStage> step) {
    boolean worked = false;
    for (PipelineStage stage : stages) {
      worked |= step.test(stage);
    }
    return worked;
  }

  /**
   * Returns since when the oldest work has waited, apart from work that needs the user's attention.
   */
  public Optional<Instant> oldestWork(Predicate<RunningMapping> onDuty, boolean withScans) {
    Optional<Instant> oldest = retries.oldestAwaitingRetry();
    for (PipelineStage stage : stages) {
      oldest = QueueTimeComparisons.earlier(oldest, stage.oldestWork(onDuty, withScans));
    }
    Ledger ledger = shared.ledger();
    for (MappingSide side : activeSides(onDuty)) {
      if (withScans && detector.hasWork(side)) {
        return Optional.of(Instant.EPOCH);
      }
      oldest = QueueTimeComparisons.earlier(oldest, ledger.dirtyKeys().oldest(side.id()));
      oldest =
          QueueTimeComparisons.earlier(
              oldest, ledger.dirtyKeys().missing(side.id()).map(DirtyKeys.Missing::first));
      oldest = QueueTimeComparisons.earlier(oldest, ledger.pendingWrites().oldest(side.id()));
      if (withScans) {
        oldest =
            QueueTimeComparisons.earlier(
                oldest, ledger.scans().get(side.id()).map(ScanProgressTable.ScanProgress::since));
      }
    }
    boolean hasLooseEnds =
        oldest.isEmpty()
            && (transactions.isRecovering()
                || parkedTransactions.needsReview(workingSides(onDuty)));
    return hasLooseEnds ? Optional.of(Instant.EPOCH) : oldest;
  }

  /** Returns both sides of each wanted mapping, with parent mappings first. */
  public List<MappingSide> sides(Predicate<RunningMapping> wanted) {
    return RunningMapping.sidesOf(mappings, wanted);
  }

  /** Like {@link #sides}, without the mappings that are paused or held. */
  public List<MappingSide> activeSides(Predicate<RunningMapping> onDuty) {
    return sides(running -> running.isActive() && onDuty.test(running));
  }

  /** Each step asks again, because the step before it may have paused a mapping. */
  private List<MappingSide> workingSides(Predicate<RunningMapping> onDuty) {
    Instant now = shared.scheduler().now();
    return activeSides(running -> onDuty.test(running) && !running.isBackingOff(now));
  }

  public void add(PipelineStage stage) {
    stages.add(stage);
  }

  public void startStages() {
    stages.forEach(PipelineStage::start);
  }

  public List<String> stores() {
    return stores;
  }

  public List<RunningMapping> mappings() {
    return mappings;
  }

  public ChangeMerger merger() {
    return merger;
  }

  public MissedChangeDetector detector() {
    return detector;
  }

  public RefusedWriteRetryScheduler retries() {
    return retries;
  }
}
