package io.twinbase.engine.session;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.cluster.CrossPartitionMoveGate;
import io.twinbase.cluster.DirtyKeyForwarder;
import io.twinbase.cluster.PartitionCapture;
import io.twinbase.cluster.PartitionProgressTracker;
import io.twinbase.cluster.RelayCapture;
import io.twinbase.cluster.SessionRole;
import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.engine.plan.MappingRegistrar;
import io.twinbase.engine.plan.SchemaEvolver;
import io.twinbase.engine.plan.StoreReadinessCheck;
import io.twinbase.engine.plan.SyncPlan;
import io.twinbase.engine.request.KeyCollisionResolver;
import io.twinbase.engine.request.MappingResumer;
import io.twinbase.engine.request.ParkedRecordActions;
import io.twinbase.engine.request.Request;
import io.twinbase.engine.request.RequestExecutor;
import io.twinbase.engine.request.TrashRestorer;
import io.twinbase.journal.JournalCoordinator;
import io.twinbase.journal.JournalStage;
import io.twinbase.kernel.apply.BatchWriter;
import io.twinbase.kernel.apply.ChangeApplier;
import io.twinbase.kernel.apply.DeletedParentFinder;
import io.twinbase.kernel.apply.NextBatchPrefetcher;
import io.twinbase.kernel.apply.ReceiptTracker;
import io.twinbase.kernel.apply.RetryScheduler;
import io.twinbase.kernel.apply.TrashRecorder;
import io.twinbase.kernel.apply.WriteCycleResolver;
import io.twinbase.kernel.apply.WriteGate;
import io.twinbase.kernel.apply.WriteGateChain;
import io.twinbase.kernel.audit.AuditScheduler;
import io.twinbase.kernel.capture.CaptureContext;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.FeedCapture;
import io.twinbase.kernel.capture.KeyOnlyScanScheduler;
import io.twinbase.kernel.capture.LedgerDirtyKeySink;
import io.twinbase.kernel.capture.MissedChangeDetector;
import io.twinbase.kernel.capture.OwnWriteFilter;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.mapping.OtherPartitions;
import io.twinbase.kernel.mapping.RunningMapping;
import io.twinbase.kernel.merge.ChangeMerger;
import io.twinbase.kernel.merge.MassLossGuard;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.merge.MovedRowTracker;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.scan.CopyProgressReporter;
import io.twinbase.kernel.scan.ReconciliationScanner;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PartitionKeyFilter;
import io.twinbase.ledger.ScanProgressTable;
import io.twinbase.ledger.WaitTimes;
import io.twinbase.migration.SwitchControl;
import io.twinbase.migration.SwitchCoordinator;
import io.twinbase.offline.ClientForeignKeyGate;
import io.twinbase.offline.ClientRestoreRecovery;
import io.twinbase.offline.OfflineKeyAssigner;
import io.twinbase.spi.ChangeImageSource;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.StoreUsage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The engine between a start and a fault. One thread works in turns: take in the feeds, absorb,
 * deliver, rescan. Any exception ends the session with nothing more committed, and the next one
 * recovers exactly as after a kill, so there is one way back from every fault.
 */
public final class Session implements AutoCloseable {
  private static final Duration WITHOUT_END = Duration.ofDays(365);
  private static final Duration SHORT_PAUSE = Duration.ofMillis(5);
  private static final Duration IDLE_PAUSE = Duration.ofMillis(250);
  // Under live writes there is no end to wait for, so a sync gives their after-effects this long.
  private static final int ROUNDS = 5;
  private static final Duration OVERRUN = Duration.ofSeconds(1);

  private final OpenStores stores;
  private final Ledger ledger;
  private final Scheduler scheduler;
  private final CopyProgressReporter copyProgress;
  private final SyncMetrics metrics;
  private final SessionRole role;
  private final OtherPartitions partitions;
  private final SyncPlan syncPlan;
  private final MappingRegistry registry;
  private final MappingRegistrar registrar;
  private final ReconciliationScanner scanner;
  private final RetryScheduler retries;
  private final ReceiptTracker receipts;
  private final MovedRowTracker movedRows;
  private final ChangeCapture capture;
  private final ChangeMerger merger;
  private final NextBatchPrefetcher prefetcher;
  private final ChangeApplier applier;
  private final WriteCycleResolver writeCycles;
  private final ClientForeignKeyGate foreignKeyGate;
  private final ClientRestoreRecovery restoreRecovery;
  private final OfflineKeyAssigner keyAssigner;
  private final MassLossGuard lossGuard;
  private final RequestExecutor requests;
  private final StoreMonitor storeMonitor;
  private final JournalStage journalStage;
  private final KeyOnlyScanScheduler keyOnlyScans;
  private final SyncTimetable timetable;
  private final SwitchCoordinator switchCoordinator;
  private final MissedChangeDetector detector;
  private final AuditScheduler auditScheduler;
  private Predicate<RunningMapping> onDuty = running -> true;
  private Runnable meanwhile = () -> {};

  /** Checks the stores and the mappings, and creates the missing tables. */
  public Session(
      Config config,
      OpenStores stores,
      Ledger ledger,
      Scheduler scheduler,
      ProgressListener progress,
      SyncMetrics metrics,
      SessionRole role) {
    this.role = role;
    this.metrics = metrics;
    this.stores = stores;
    this.ledger = ledger;
    this.scheduler = scheduler;
    syncPlan = StoreReadinessCheck.plan(config, stores, ledger).createMissing(scheduler.now());
    PartitionProgressTracker progressTracker =
        role instanceof SessionRole.Partition partition
            ? new PartitionProgressTracker(ledger, scheduler, partition)
            : null;
    partitions = requireNonNullElse(progressTracker, OtherPartitions.NONE);
    MergeRecorder recorder = new MergeRecorder(ledger, scheduler, metrics, partitions);
    JournalCoordinator journals =
        JournalStage.register(
            syncPlan.watchedJournals(),
            syncPlan.watchable(),
            syncPlan.unfit().keySet(),
            stores,
            ledger,
            scheduler);
    movedRows = new MovedRowTracker(ledger, scheduler, recorder, partitions, role.keyFilter());
    receipts =
        new ReceiptTracker(
            ledger,
            scheduler,
            recorder,
            movedRows,
            metrics,
            List.of(journals),
            stores::keepsReceipts);
    scanner = new ReconciliationScanner(ledger, scheduler, role.keyFilter());
    retries = new RetryScheduler(ledger, scheduler, partitions);
    registrar = new MappingRegistrar(ledger, scheduler, recorder, scanner, role);
    registry = registrar.register(syncPlan.config(), stores, syncPlan);
    OwnWriteFilter ownWriteFilter = new OwnWriteFilter();
    CaptureContext context =
        new CaptureContext(
            ledger,
            scheduler,
            stores,
            ownWriteFilter,
            List.of(journals),
            this::fence,
            metrics.feedFailures);
    LedgerDirtyKeySink sink = new LedgerDirtyKeySink(ledger, stores, scanner);
    if (progressTracker != null) {
      capture =
          new PartitionCapture(context, progressTracker.role, registry, sink, progressTracker);
    } else if (role instanceof SessionRole.Relay relay) {
      capture =
          new RelayCapture(
              context, new DirtyKeyForwarder(relay, scheduler), relay.barriers(), registry);
    } else {
      capture = new FeedCapture(context, sink);
    }
    detector = new MissedChangeDetector(context, capture, scanner, partitions);
    boolean audits = config.audits() && !role.keyFilter().equals(PartitionKeyFilter.NONE);
    auditScheduler =
        new AuditScheduler(
            context,
            capture,
            detector,
            role.keyFilter(),
            audits ? registry.sides().toList() : List.of());
    copyProgress = new CopyProgressReporter(scanner, registry, progress);
    journalStage = new JournalStage(journals, stores, registry, receipts, capture);
    lossGuard = new MassLossGuard(ledger, scheduler, capture, role.keyFilter());
    merger =
        new ChangeMerger(
            ledger,
            scheduler,
            recorder,
            capture,
            lossGuard,
            detector,
            List.of(new SchemaEvolver(stores), retries, receipts));
    TrashRecorder trash =
        new TrashRecorder(ledger, scheduler, partitions, registry, config.trashRetention());
    BatchWriter writer =
        new BatchWriter(
            ledger, recorder, receipts, retries, ownWriteFilter, detector, trash, scheduler);
    prefetcher = new NextBatchPrefetcher(ledger, scheduler, scanner, merger);
    foreignKeyGate = new ClientForeignKeyGate(registry, recorder);
    WriteGate gate =
        WriteGateChain.of(
            List.of(foreignKeyGate, new CrossPartitionMoveGate(partitions, movedRows)),
            ledger,
            scheduler,
            recorder,
            partitions);
    applier = new ChangeApplier(ledger, scheduler, recorder, writer, retries, prefetcher, gate);
    writeCycles = new WriteCycleResolver(ledger, scheduler, writer, retries, gate);
    restoreRecovery =
        new ClientRestoreRecovery(ledger, scheduler, recorder, receipts, merger, registry);
    keyAssigner = new OfflineKeyAssigner(ledger, scheduler, receipts, progress);
    MappingResumer resumer = new MappingResumer(ledger, scheduler, scanner, registry, syncPlan);
    requests =
        new RequestExecutor(
            ledger,
            scheduler,
            recorder,
            scanner,
            registry,
            resumer,
            new ParkedRecordActions(ledger, scheduler, recorder, retries, registry, resumer),
            new KeyCollisionResolver(ledger, scheduler, receipts, registry),
            new TrashRestorer(
                ledger,
                scheduler,
                recorder,
                registry,
                resumer,
                new DeletedParentFinder(ledger, partitions)));
    storeMonitor =
        new StoreMonitor(ledger, scheduler, stores, syncPlan, capture, registry, metrics);
    keyOnlyScans = new KeyOnlyScanScheduler(ledger, scheduler, stores, capture, scanner);
    timetable = new SyncTimetable(config, scheduler.now());
    switchCoordinator =
        new SwitchCoordinator(
            ledger,
            scheduler,
            registry,
            syncPlan.config(),
            syncPlan.mappings(),
            syncPlan::obstacle,
            capture,
            keyOnlyScans,
            retries,
            recorder);
  }

  /** Advances the steps of migrations that the gateway is waiting for. */
  public void serve(SwitchControl gateway) {
    gateway.serve(switchCoordinator);
  }

  /** By mapping, why it does not fit its tables. */
  public Map<String, Problem> unfit() {
    return syncPlan.unfit();
  }

  /**
   * Installs what is missing, and recovers from whatever ended the last session. {@code
   * betweenTurns} runs during all long work.
   */
  public void start(Runnable betweenTurns) {
    foreignKeyGate.prepare(stores);
    stores.all().keySet().forEach(name -> OpenStores.on(name, () -> connect(name)));
    registry.running().stream().filter(MappingRegistrar::hasChanged).forEach(registrar::update);
    receipts.enterDeferredMoves();
    storeMonitor.measureStores();
    meanwhile = betweenTurns;
    capture.testFeeds(sidesOnDuty());
    // With the backlog marked first, no write can blur the times of older edits.
    catchUp();
    restoreRecovery.performIfDue();
    if (role instanceof SessionRole.Partition) {
      receipts.advanceBlankReceipts(registry.activeSides());
    }
    capture.checkpoint();
  }

  /**
   * The fence's own commit comes second, and so proves that all before the feed's start is visible.
   */
  private void connect(String name) {
    if (role.succeeds()) {
      stores.get(name).endPreviousLeaderSessions();
    }
    StoreUsage usage = syncPlan.usage(name);
    if (usage.watched().isEmpty()) {
      capture.leave(name);
    } else {
      if (stores.get(name) instanceof ChangeImageSource imageSource && !usage.imaged().isEmpty()) {
        imageSource.showImages(usage.imaged());
      } else if (stores.get(name) instanceof DocumentStore documents
          && registry.sharesNothingIn(name)
          && !usage.written().isEmpty()) {
        documents.mute();
      }
      capture.follow(
          name,
          usage,
          registry
              .sides()
              .filter(mappingSide -> mappingSide.sends() && mappingSide.store().equals(name))
              .toList());
    }
    fence(name);
  }

  private void fence(String name) {
    if (!syncPlan.usage(name).written().isEmpty()
        || ledger
            .checkpoints()
            .batches(name)
            .filter(batches -> batches.intended() > 0)
            .isPresent()) {
      receipts.recover(name, stores.get(name), registry);
    }
  }

  private void catchUp() {
    capture.catchUp(
        WITHOUT_END,
        () -> {
          capture.commit();
          lookAround();
        });
  }

  private void lookAround() {
    metrics.markAlive();
    storeMonitor.checkWhenDue();
    capture.testFeeds(sidesOnDuty());
    meanwhile.run();
  }

  private List<MappingSide> workingSides() {
    Instant now = scheduler.now();
    return registry.sidesOf(
        running -> running.isActive() && onDuty.test(running) && !running.isBackingOff(now));
  }

  private List<MappingSide> sidesOnDuty() {
    return registry.sidesOf(running -> running.isActive() && onDuty.test(running));
  }

  /**
   * Takes one turn, then waits a little if there was nothing to do. A store with a schedule is left
   * out, until its time has come.
   */
  public void work() {
    Set<String> due = timetable.takeDue(scheduler.now());
    onDuty = running -> timetable.admits(running, due);
    try {
      if (!due.isEmpty()) {
        Predicate<RunningMapping> scheduled =
            onDuty.and(running -> !timetable.admits(running, Set.of()));
        keyOnlyScans.now(registry.sidesOf(scheduled.and(RunningMapping::isActive)));
        syncUntilCaughtUp();
        audit(scheduled);
        return;
      }
      keyOnlyScans.whenDue(sidesOnDuty());
      boolean worked = turn();
      auditScheduler.workWhenDue(onDuty);
      scheduler.pause(
          worked ? Duration.ZERO : oldestWork(true).isPresent() ? SHORT_PAUSE : IDLE_PAUSE);
    } finally {
      onDuty = running -> true;
    }
  }

  private boolean turn() {
    boolean worked = capture.drain();
    restoreRecovery.performIfDue();
    Instant began = scheduler.now();
    Set<MappingSide> ahead = prefetcher.take();
    List<MappingSide> sides = workingSides();
    copyProgress.measure(sides);
    worked |= scanner.advance(sides, ahead);
    worked |= keyAssigner.perform(sides);
    sides.forEach(movedRows::recordForeignMoves);
    for (MappingSide mappingSide : sides) {
      worked |=
          ahead.contains(mappingSide)
              || (mappingSide.running().isActive() && merger.mergeBatch(mappingSide));
    }
    worked |= detector.review(sidesOnDuty());
    worked |=
        applier.apply(
            workingSides().stream()
                .filter(mappingSide -> !mappingSide.running().isDumping())
                .toList(),
            began);
    worked |= journalStage.work(onDuty);
    sides = workingSides();
    worked |= lossGuard.review(sides);
    retries.review(workingSides(), !worked, writeCycles::resolve);
    receipts.advanceStaleReceiptsWhenDue();
    capture.commit();
    partitions.report(sides, registry);
    if (worked) {
      metrics.worked();
    }
    copyProgress.report();
    lookAround();
    return worked;
  }

  /** When the oldest work that will be done without a person began to wait. */
  private Optional<Instant> oldestWork(boolean withScans) {
    Optional<Instant> oldest =
        WaitTimes.earlier(
            retries.oldestAwaitingRetry(), journalStage.oldestWork(onDuty, withScans));
    for (MappingSide mappingSide : sidesOnDuty()) {
      if (withScans && detector.hasWork(mappingSide)) {
        return Optional.of(Instant.EPOCH);
      }
      oldest = WaitTimes.earlier(oldest, ledger.dirtyKeys().oldest(mappingSide.id()));
      oldest =
          WaitTimes.earlier(
              oldest, ledger.dirtyKeys().missing(mappingSide.id()).map(DirtyKeys.Missing::first));
      oldest = WaitTimes.earlier(oldest, ledger.pendingWrites().oldest(mappingSide.id()));
      oldest =
          WaitTimes.earlier(
              oldest,
              ledger
                  .scans()
                  .get(mappingSide.id())
                  .filter(scan -> withScans)
                  .map(ScanProgressTable.ScanProgress::since));
    }
    return oldest;
  }

  /** Enters a person's decision in the ledger. Parked records get another try with it. */
  public void execute(Request request) {
    if (!request.isUrgent()) {
      storeMonitor.checkTables();
      keyOnlyScans.now(registry.activeSides());
    }
    requests.execute(request, this::syncUntilCaughtUp);
    if (!request.isUrgent() && !(request instanceof Request.CatchUp)) {
      retries.retryAll(registry.activeSides());
    }
    ledger.commit();
  }

  /**
   * Like {@link #execute}, between the turns of other work. It waits for the changes so far, and
   * for no copy.
   */
  public void executeBetweenTurns(Request request) {
    requests.execute(request, this::replicateLiveChanges);
    ledger.commit();
  }

  /** Like {@link #syncUntilCaughtUp}, and does not wait for a copy or a rescan. */
  public void replicateLiveChanges() {
    Predicate<RunningMapping> before = onDuty;
    onDuty = running -> true;
    try {
      workOff(2, Duration.ZERO, false);
    } finally {
      onDuty = before;
    }
  }

  /** Works until all that was committed before this call has crossed, or is parked. */
  public void syncUntilCaughtUp() {
    do {
      workOff(ROUNDS, OVERRUN, true);
    } while (requests.settlePreferred());
    retries.parkBlocked(registry.activeSides());
    receipts.advanceStaleReceipts();
    capture.checkpoint();
  }

  /**
   * Audits for about a second, and repairs what that finds. It follows {@link #syncUntilCaughtUp}.
   */
  public void audit() {
    audit(onDuty);
  }

  private void audit(Predicate<RunningMapping> runningMappings) {
    auditScheduler.workNow(runningMappings, this::turnOrPause);
    // A feed that has stalled in the meantime gets the time to recover.
    if (oldestWork(true).isPresent() || !ledger.feedFaults().all().isEmpty()) {
      syncUntilCaughtUp();
    } else {
      receipts.advanceStaleReceipts();
      capture.checkpoint();
    }
  }

  private void turnOrPause() {
    scheduler.pause(turn() ? Duration.ZERO : SHORT_PAUSE);
  }

  /** Like {@link #syncUntilCaughtUp}, and does not wait for after-effects. */
  public void catchUpOnce() {
    workOff(1, Duration.ZERO, true);
  }

  private void workOff(int rounds, Duration overrun, boolean withScans) {
    for (int round = 0; round < rounds; round++) {
      catchUp();
      if (oldestWork(withScans).isEmpty()) {
        break;
      }
      Instant enough = scheduler.now().plus(overrun);
      while (oldestWork(withScans).filter(enough::isAfter).isPresent()) {
        turnOrPause();
      }
    }
  }

  @Override
  public void close() {
    capture.close();
  }
}
