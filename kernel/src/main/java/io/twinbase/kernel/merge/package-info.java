/**
 * Reads dirty records, and merges their changes into the record states in the ledger. Read {@link
 * io.twinbase.kernel.merge.ChangeMerger} first. The three-way merge itself is {@code RecordMerger}
 * in the core module, and {@code MergeRecorder} stores its result and queues the pending writes.
 * {@code MassDeleteGuard} pauses a mapping instead of replicating what looks like accidental data
 * loss.
 */
package io.twinbase.kernel.merge;
