/**
 * Holds the three-way merge and the conflict rules, as functions from one state of a record to the
 * next. Nothing here does I/O. Read {@link io.twinbase.core.reconcile.RecordState} first. {@link
 * io.twinbase.core.reconcile.RecordMerger} merges a read into that state, and {@link
 * io.twinbase.core.reconcile.RecordWritePlan} plans and finalizes the write of its pending changes.
 */
package io.twinbase.core.reconcile;
