package io.twinbase.kernel.merge;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.ledger.DirtyKeys;
import io.twinbase.records.RecordReadResult;
import java.time.Instant;

/** A dirty record that has been read, and has yet to be merged into its record state. */
record UnmergedDirtyRecord(
    DirtyKeys.DirtyKey dirtyKey, RecordReadResult.Found found, RecordState state, Instant at) {}
