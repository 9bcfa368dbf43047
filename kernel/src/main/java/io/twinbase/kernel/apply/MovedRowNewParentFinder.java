package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.PendingWriteQueue;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;

/**
 * Finds the records that are about to claim rows which a batch removes. A claiming record that also
 * removes a row is waiting for its own grace period to end. It must join the batch, or the moved
 * row would be deleted and inserted again without its unmapped columns.
 */
final class MovedRowNewParentFinder {
  private final MergeRecorder recorder;
  private final MappingSide mappingSide;

  MovedRowNewParentFinder(MergeRecorder recorder, MappingSide mappingSide) {
    this.recorder = recorder;
    this.mappingSide = mappingSide;
  }

  /**
   * Returns the batch together with the waiting records that claim its rows, directly or through
   * each other.
   */
  Set<PendingWriteQueue.Item> join(
      List<PendingWriteQueue.Item> batch, List<PendingWriteQueue.Item> waiting) {
    Set<PendingWriteQueue.Item> joined = new LinkedHashSet<>(batch);
    Map<BackReferences.BackReference, PendingWriteQueue.Item> claims = new HashMap<>();
    for (PendingWriteQueue.Item item : waiting) {
      if (!joined.contains(item)) {
        claimedBy(item.key()).forEach(row -> claims.put(row, item));
      }
    }
    Queue<PendingWriteQueue.Item> unchecked = new ArrayDeque<>(batch);
    while (!claims.isEmpty() && !unchecked.isEmpty()) {
      for (BackReferences.BackReference row : releasedBy(unchecked.remove().key())) {
        Optional.ofNullable(claims.remove(row)).filter(joined::add).ifPresent(unchecked::add);
      }
    }
    return joined;
  }

  /** Returns the rows that a record's pending changes add to it. */
  Set<BackReferences.BackReference> claimedBy(Key record) {
    RecordState state = recorder.state(mappingSide.running(), record);
    return onlyIn(record, state.merged(), state.lastRead(mappingSide.side()));
  }

  /** Returns the rows that a record's pending changes remove from it. */
  Set<BackReferences.BackReference> releasedBy(Key record) {
    RecordState state = recorder.state(mappingSide.running(), record);
    return onlyIn(record, state.lastRead(mappingSide.side()), state.merged());
  }

  private Set<BackReferences.BackReference> onlyIn(
      Key record, RecordContent content, RecordContent other) {
    Set<BackReferences.BackReference> rows =
        new LinkedHashSet<>(mappingSide.endpoint().movableRows(record, content).keySet());
    rows.removeAll(mappingSide.endpoint().movableRows(record, other).keySet());
    return rows;
  }
}
