/**
 * Applies pending changes to the stores. Read {@link io.twinbase.kernel.apply.ChangeApplier} first:
 * it chooses each batch, in an order that foreign keys accept. {@code BatchWriter} sends the batch,
 * and {@code ExactlyOnceBatchTracker} finalizes it exactly once, even after a crash. A {@code
 * WriteGate} can hold a write back, and {@code RefusedWriteRetryScheduler} decides when a refused
 * write is tried again.
 */
package io.twinbase.kernel.apply;
