package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.ledger.TargetRecord;

/** A queued record that an {@link AtomicWriteRound} may write. */
record QueuedWrite(MappingSide side, PendingWriteQueue.Entry entry) {
  PendingWriteQueue.Item item() {
    return entry.item();
  }

  Key key() {
    return item().key();
  }

  TargetRecord record() {
    return side.target(key());
  }

  boolean removes() {
    return entry.phase() != RecordWritePlan.Phase.UPSERT;
  }
}
