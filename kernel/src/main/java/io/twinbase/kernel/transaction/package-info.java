/**
 * Tracks source transactions, so that each one is applied whole. Read {@link
 * io.twinbase.kernel.transaction.TransactionFlow} first. {@code SnapshotMerger} in the package
 * {@code merge} reads a flow's records, and {@code AtomicChangeApplier} in the package {@code
 * apply} writes them.
 */
package io.twinbase.kernel.transaction;
