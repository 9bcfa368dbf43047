package io.twinbase.engine.session;

import io.twinbase.cluster.CrossPartitionMoveGate;
import io.twinbase.cluster.DirtyKeyForwarder;
import io.twinbase.cluster.DirtyKeyTopicCapture;
import io.twinbase.cluster.FeedToPartitionsCapture;
import io.twinbase.cluster.PeerPartitionProgressTracker;
import io.twinbase.cluster.SessionPartitioningRole;
import io.twinbase.config.Config;
import io.twinbase.engine.plan.MappingRegistrar;
import io.twinbase.engine.plan.SchemaEvolver;
import io.twinbase.engine.plan.StoreReadinessCheck;
import io.twinbase.engine.plan.ValidatedMappingSet;
import io.twinbase.engine.request.KeyCollisionResolver;
import io.twinbase.engine.request.MappingResumer;
import io.twinbase.engine.request.ParkedRecordActions;
import io.twinbase.engine.request.RequestExecutor;
import io.twinbase.engine.request.TrashRestorer;
import io.twinbase.journal.JournalCoordinator;
import io.twinbase.journal.JournalDefinition;
import io.twinbase.journal.JournalPipelineStage;
import io.twinbase.kernel.PipelineContext;
import io.twinbase.kernel.ReplicationPipeline;
import io.twinbase.kernel.apply.BatchFinalizer;
import io.twinbase.kernel.apply.ExactlyOnceBatchTracker;
import io.twinbase.kernel.apply.InDoubtBatchRecovery;
import io.twinbase.kernel.apply.TrashItemParentFinder;
import io.twinbase.kernel.apply.TrashRecorder;
import io.twinbase.kernel.apply.WriteGate;
import io.twinbase.kernel.apply.WriteGateChain;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.ChangeCaptureDependencies;
import io.twinbase.kernel.capture.FeedCapture;
import io.twinbase.kernel.capture.KeyOnlyScanScheduler;
import io.twinbase.kernel.capture.LedgerDirtyKeySink;
import io.twinbase.kernel.capture.OwnWriteRereadSkipper;
import io.twinbase.kernel.mapping.CrossPartitionCoordinator;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.merge.MovedRowTracker;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.scan.CopyProgressReporter;
import io.twinbase.kernel.scan.ReconciliationScanner;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.kernel.transaction.TransactionFlows;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PartitionKeyFilter;
import io.twinbase.offline.ClientRestoreRecovery;
import io.twinbase.offline.OfflineKeyAssigner;
import io.twinbase.offline.OfflineParentBeforeChildGate;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Builds the kernel's parts for one session, and plugs the features into them. */
final class SyncSessionAssembler {
  private SyncSessionAssembler() {}

  /** Checks the stores and the mappings, and creates the missing tables. */
  static SyncSessionComponents assemble(
      Config config,
      OpenStores stores,
      Ledger ledger,
      Scheduler scheduler,
      ProgressListener progress,
      SyncMetrics metrics,
      SessionPartitioningRole role) {
    ValidatedMappingSet mappingSet =
        StoreReadinessCheck.plan(config, stores, ledger).createMissing(scheduler.now());
    PartitionKeyFilter keyFilter = role.keyFilter();
    CrossPartitionCoordinator partitions =
        role instanceof SessionPartitioningRole.Partition partition
            ? new PeerPartitionProgressTracker(ledger, scheduler, partition)
            : CrossPartitionCoordinator.NONE;
    JournalCoordinator journals =
        JournalPipelineStage.register(
            mappingSet.watchedJournals(),
            mappingSet.watchable(),
            mappingSet.unfit().keySet(),
            stores,
            ledger,
            scheduler);

    TransactionFlows flows = new TransactionFlows();
    MergeRecorder recorder = new MergeRecorder(ledger, scheduler, metrics, partitions, flows);
    MovedRowTracker movedRows =
        new MovedRowTracker(ledger, scheduler, recorder, partitions, keyFilter);
    ExactlyOnceBatchTracker receipts =
        new ExactlyOnceBatchTracker(ledger, scheduler, stores::keepsReceipts);
    BatchFinalizer finalizer = new BatchFinalizer(ledger, scheduler, recorder, metrics);
    InDoubtBatchRecovery recovery =
        new InDoubtBatchRecovery(
            ledger, scheduler, recorder, movedRows, receipts, finalizer, List.of(journals));
    ReconciliationScanner scanner = new ReconciliationScanner(ledger, scheduler, keyFilter);
    MappingRegistrar registrar = new MappingRegistrar(ledger, scheduler, recorder, scanner, role);
    MappingRegistry registry = registrar.register(mappingSet.config(), stores, mappingSet);

    if (role instanceof SessionPartitioningRole.Standalone) {
      flows.register(registry);
    }
    StoreStartupRunner connector =
        new StoreStartupRunner(
            ledger, scheduler, stores, mappingSet, registry, recovery, role.takesOver());
    OwnWriteRereadSkipper ownWrites = new OwnWriteRereadSkipper();
    ChangeCaptureDependencies dependencies =
        new ChangeCaptureDependencies(
            ledger,
            scheduler,
            stores,
            ownWrites,
            flows,
            List.of(journals),
            connector::fence,
            metrics.feedFailures);
    ChangeCapture capture =
        captureFor(
            role,
            partitions,
            dependencies,
            registry,
            new LedgerDirtyKeySink(ledger, stores, scanner));

    OfflineParentBeforeChildGate foreignKeyGate =
        new OfflineParentBeforeChildGate(registry, recorder);
    WriteGate gate =
        WriteGateChain.of(
            List.of(foreignKeyGate, new CrossPartitionMoveGate(partitions, movedRows)),
            ledger,
            scheduler,
            recorder,
            partitions);
    TrashRecorder trash =
        new TrashRecorder(ledger, scheduler, partitions, registry, config.trashRetention());
    PipelineContext shared =
        new PipelineContext(
            ledger,
            scheduler,
            stores,
            registry,
            partitions,
            keyFilter,
            capture,
            ownWrites,
            scanner,
            recorder,
            movedRows,
            receipts,
            finalizer,
            trash,
            gate,
            new SchemaEvolver(stores),
            flows,
            config.strictTransactions(),
            metrics);
    return new SyncSessionComponents(
        shared,
        role,
        mappingSet,
        registrar,
        recovery,
        connector,
        journals,
        foreignKeyGate,
        new KeyOnlyScanScheduler(ledger, scheduler, stores, capture, scanner),
        new CopyProgressReporter(scanner, registry, progress),
        new StoreMonitor(ledger, scheduler, stores, mappingSet, capture, registry, metrics),
        requestExecutor(shared, mappingSet),
        progress,
        metrics);
  }

  private static ChangeCapture captureFor(
      SessionPartitioningRole role,
      CrossPartitionCoordinator partitions,
      ChangeCaptureDependencies context,
      MappingRegistry registry,
      LedgerDirtyKeySink sink) {
    if (partitions instanceof PeerPartitionProgressTracker tracker) {
      return new DirtyKeyTopicCapture(context, tracker.role, registry, sink, tracker);
    } else if (role instanceof SessionPartitioningRole.Relay relay) {
      return new FeedToPartitionsCapture(
          context, new DirtyKeyForwarder(relay, context.scheduler()), relay.barriers(), registry);
    }
    return new FeedCapture(context, sink);
  }

  private static RequestExecutor requestExecutor(
      PipelineContext shared, ValidatedMappingSet mappingSet) {
    Ledger ledger = shared.ledger();
    Scheduler scheduler = shared.scheduler();
    MergeRecorder recorder = shared.recorder();
    MappingRegistry registry = shared.registry();
    MappingResumer resumer =
        new MappingResumer(ledger, scheduler, shared.scanner(), registry, mappingSet);
    return new RequestExecutor(
        ledger,
        scheduler,
        recorder,
        shared.scanner(),
        registry,
        resumer,
        new ParkedRecordActions(ledger, scheduler, recorder, registry, resumer),
        new KeyCollisionResolver(ledger, scheduler, shared.receipts(), registry),
        new TrashRestorer(
            ledger,
            scheduler,
            recorder,
            registry,
            resumer,
            new TrashItemParentFinder(ledger, shared.partitions())));
  }

  /** One worker for all mappings and journals. */
  static PipelineWorker workerForAll(SyncSessionComponents session) {
    PipelineContext shared = session.shared();
    ReplicationPipeline pipeline =
        new ReplicationPipeline(
            shared, List.copyOf(shared.stores().all().keySet()), shared.registry().running());
    pipeline.add(
        new ClientRestoreRecovery(
            shared.ledger(),
            shared.scheduler(),
            shared.recorder(),
            session.recovery(),
            pipeline.merger(),
            shared.registry()));
    pipeline.add(
        new OfflineKeyAssigner(
            shared.ledger(), shared.scheduler(), shared.receipts(), session.progress()));
    pipeline.add(new JournalPipelineStage(session.journals(), shared, journal -> true));
    return new PipelineWorker(session, pipeline);
  }

  /** One worker for each pair of stores that has mappings or journals between them. */
  static List<PipelineWorker> workersByStorePair(SyncSessionComponents session) {
    PipelineContext shared = session.shared();
    Set<String> up = shared.stores().all().keySet();
    Set<Set<String>> pairs = new LinkedHashSet<>();
    shared.registry().running().forEach(running -> pairs.add(Set.copyOf(running.stores())));
    session.mappingSet().watchedJournals().forEach(journal -> pairs.add(storesOf(journal)));
    // A store whose mappings are all unfit may still have a batch in doubt.
    for (String store : up) {
      if (pairs.stream().noneMatch(pair -> pair.contains(store))) {
        pairs.add(Set.of(store));
      }
    }
    List<PipelineWorker> workers = new ArrayList<>();
    for (Set<String> pair : pairs) {
      ReplicationPipeline pipeline =
          new ReplicationPipeline(
              shared,
              up.stream().filter(pair::contains).toList(),
              shared.registry().running().stream()
                  .filter(running -> pair.equals(Set.copyOf(running.stores())))
                  .toList());
      pipeline.add(
          new JournalPipelineStage(
              session.journals(), shared, journal -> pair.equals(storesOf(journal))));
      workers.add(new PipelineWorker(session, pipeline));
    }
    return workers;
  }

  private static Set<String> storesOf(JournalDefinition journal) {
    return Set.copyOf(List.of(journal.source().store(), journal.table().store()));
  }
}
