package io.twinbase.kernel.apply;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.PendingWriteQueue;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A check that may hold a pending write back. A write that a gate holds stays in the queue, so
 * nothing is lost. Features plug their own conditions into the {@link ChangeApplier} this way.
 */
public interface WriteGate {
  /** Learns why a gate has held a write back, and decides when that write is tried again. */
  interface RefusalListener {
    void refused(
        MappingSide mappingSide, PendingWriteQueue.Item item, StoreRefusedException refusal);
  }

  /**
   * Returns those of the due records whose embedded rows may be removed now. This is asked only for
   * a side whose rows can move from one record to another.
   */
  default List<PendingWriteQueue.Item> admitRemovals(
      MappingSide mappingSide, List<PendingWriteQueue.Item> due, RefusalListener listener) {
    return due;
  }

  /** Returns those of a batch's writes that may be sent to the store now. */
  default List<BatchWriter.PendingWrite> admit(
      MappingSide mappingSide, List<BatchWriter.PendingWrite> writes, RefusalListener listener) {
    return writes;
  }

  /** Reports the writes that are {@code held} to the listener, and returns the others. */
  static List<BatchWriter.PendingWrite> without(
      Map<Key, StoreRefusedException> held,
      MappingSide mappingSide,
      List<BatchWriter.PendingWrite> writes,
      RefusalListener listener) {
    if (held.isEmpty()) {
      return writes;
    }
    List<BatchWriter.PendingWrite> admitted = new ArrayList<>();
    for (BatchWriter.PendingWrite pending : writes) {
      StoreRefusedException refusal = held.get(pending.item().key());
      if (refusal == null) {
        admitted.add(pending);
      } else {
        listener.refused(mappingSide, pending.item(), refusal);
      }
    }
    return admitted;
  }
}
