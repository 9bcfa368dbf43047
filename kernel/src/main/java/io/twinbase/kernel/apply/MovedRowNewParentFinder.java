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
        RecordState state = recorder.state(mappingSide.running(), item.key());
        onlyIn(item.key(), state.merged(), state.lastRead(mappingSide.side()))
            .forEach(row -> claims.put(row, item));
      }
    }
    Queue<PendingWriteQueue.Item> unchecked = new ArrayDeque<>(batch);
    while (!claims.isEmpty() && !unchecked.isEmpty()) {
      Key key = unchecked.remove().key();
      RecordState state = recorder.state(mappingSide.running(), key);
      for (BackReferences.BackReference row :
          onlyIn(key, state.lastRead(mappingSide.side()), state.merged())) {
        Optional.ofNullable(claims.remove(row)).filter(joined::add).ifPresent(unchecked::add);
      }
    }
    return joined;
  }

  private Set<BackReferences.BackReference> onlyIn(
      Key record, RecordContent content, RecordContent other) {
    Set<BackReferences.BackReference> rows =
        new LinkedHashSet<>(mappingSide.endpoint().movableRows(record, content).keySet());
    rows.removeAll(mappingSide.endpoint().movableRows(record, other).keySet());
    return rows;
  }
}
