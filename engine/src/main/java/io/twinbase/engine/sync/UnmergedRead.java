package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.engine.endpoint.RecordReadResult;
import io.twinbase.engine.ledger.DirtyKeys;
import java.time.Instant;

/** A marked record that has been read and has yet to be merged into its entry. */
record UnmergedRead(
    DirtyKeys.DirtyKey dirtyKey, RecordReadResult.Found found, RecordState state, Instant at) {}
