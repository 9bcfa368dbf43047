package io.twinbase.engine.session;

import io.twinbase.cluster.SessionRole;
import io.twinbase.engine.plan.MappingRegistrar;
import io.twinbase.engine.plan.SyncPlan;
import io.twinbase.engine.request.RequestExecutor;
import io.twinbase.journal.JournalCoordinator;
import io.twinbase.kernel.PipelineContext;
import io.twinbase.kernel.capture.KeyOnlyScanScheduler;
import io.twinbase.kernel.metrics.ProgressListener;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.scan.CopyProgressReporter;
import io.twinbase.offline.ClientForeignKeyGate;

/** The parts of one session, as the {@link SessionAssembler} has built them. */
record SessionParts(
    PipelineContext shared,
    SessionRole role,
    SyncPlan syncPlan,
    MappingRegistrar registrar,
    StoreConnector connector,
    JournalCoordinator journals,
    ClientForeignKeyGate foreignKeyGate,
    KeyOnlyScanScheduler keyOnlyScans,
    CopyProgressReporter copyProgress,
    StoreMonitor storeMonitor,
    RequestExecutor requests,
    ProgressListener progress,
    SyncMetrics metrics) {}
