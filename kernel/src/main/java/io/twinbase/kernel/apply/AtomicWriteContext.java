package io.twinbase.kernel.apply;

import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.metrics.SyncMetrics;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.kernel.transaction.ConsistencyReporter;
import io.twinbase.ledger.Ledger;

/**
 * The parts of a pipeline through which its flows are written.
 *
 * @param separately applies records regardless of their source transactions
 */
public record AtomicWriteContext(
    Ledger ledger,
    Scheduler scheduler,
    MergeRecorder recorder,
    SyncMetrics metrics,
    ConsistencyReporter reporter,
    WriteGate gate,
    BatchWriter writer,
    ChangeApplier separately,
    RefusedWriteRetryScheduler retries,
    ParkedTransactionKeeper parkedTransactions) {}
