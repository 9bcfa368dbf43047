package io.twinbase.kernel;

import io.twinbase.kernel.apply.BatchFinalizer;
import io.twinbase.kernel.apply.ExactlyOnceBatchTracker;
import io.twinbase.kernel.apply.TrashRecorder;
import io.twinbase.kernel.apply.WriteGate;
import io.twinbase.kernel.capture.ChangeCapture;
import io.twinbase.kernel.capture.OwnWriteRereadSkipper;
import io.twinbase.kernel.mapping.CrossPartitionCoordinator;
import io.twinbase.kernel.mapping.MappingRegistry;
import io.twinbase.kernel.merge.MergeListener;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.merge.MovedRowTracker;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.scan.ReconciliationScanner;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.kernel.transaction.TransactionFlows;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.PartitionKeyFilter;

/** Holds the components that all pipelines of one session share. */
public record PipelineContext(
    Ledger ledger,
    Scheduler scheduler,
    OpenStores stores,
    MappingRegistry registry,
    CrossPartitionCoordinator partitions,
    PartitionKeyFilter keyFilter,
    ChangeCapture capture,
    OwnWriteRereadSkipper ownWrites,
    ReconciliationScanner scanner,
    MergeRecorder recorder,
    MovedRowTracker movedRows,
    ExactlyOnceBatchTracker receipts,
    BatchFinalizer finalizer,
    TrashRecorder trash,
    WriteGate gate,
    MergeListener mergeListener,
    TransactionFlows flows,
    boolean strictTransactions,
    SyncMetrics metrics) {}
