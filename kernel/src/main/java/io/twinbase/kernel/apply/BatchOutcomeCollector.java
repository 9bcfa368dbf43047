package io.twinbase.kernel.apply;

import io.twinbase.core.reconcile.PendingChange;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.kernel.merge.MergeRecorder;
import io.twinbase.kernel.runtime.Scheduler;
import io.twinbase.ledger.BackReferences;
import io.twinbase.ledger.ReceiptBatchDescription;
import io.twinbase.records.BatchTrashOperations;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the outcome of each record of one mapping side in a batch, for the batch's receipt. */
final class BatchOutcomeCollector implements BatchWriteOutcomeCollector {
  final Set<Key> stale = new HashSet<>();
  final Set<Key> unchanged = new HashSet<>();
  final Map<Key, StoreRefusedException> refused = new HashMap<>();
  final Map<Key, Key> awaited = new HashMap<>();

  final Map<Key, StoreRefusedException> rejectedAfterWrite = new HashMap<>();
  final Map<Key, Set<BackReferences.BackReference>> backReferences = new LinkedHashMap<>();
  final Set<BackReferences.BackReference> verifiedRows = new HashSet<>();
  private final Map<Key, WriteResult> written = new LinkedHashMap<>();
  final TrashRecorder.Batch trash;
  private final MergeRecorder recorder;
  private final MappingSide mappingSide;
  private final Scheduler scheduler;
  private final Instant began;
  private @Nullable Instant time;
  private final Consumer<Transaction> committer;

  BatchOutcomeCollector(
      MergeRecorder recorder,
      MappingSide mappingSide,
      TrashRecorder.Batch trash,
      Scheduler scheduler,
      Consumer<Transaction> committer) {
    this.scheduler = scheduler;
    this.trash = trash;
    this.recorder = recorder;
    this.mappingSide = mappingSide;
    this.committer = committer;
    began = mappingSide.endpoint().movesRows() ? scheduler.now() : PendingChange.UNKNOWN_TIME;
  }

  @Override
  public void stale(Key key) {
    stale.add(key);
  }

  @Override
  public void refused(Key key, StoreRefusedException refusal) {
    refused.put(key, refusal);
  }

  @Override
  public void awaits(Key key, Key other, String reason) {
    refused(key, new StoreRefusedException(StoreRefusedException.Kind.BLOCKED, reason));
    awaited.put(key, other);
  }

  @Override
  public void rejectAfterWrite(Key key, StoreRefusedException refusal) {
    rejectedAfterWrite.put(key, refusal);
  }

  @Override
  public void unchanged(Key key) {
    unchanged.add(key);
  }

  @Override
  public void written(Key key, WriteResult result) {
    written.put(key, result);
  }

  @Override
  public void verified(
      Key key,
      Set<BackReferences.BackReference> references,
      List<BackReferences.BackReference> rows) {
    backReferences.put(key, references);
    verifiedRows.addAll(rows);
  }

  @Override
  public void startOver() {
    Stream.of(
            stale,
            unchanged,
            refused.keySet(),
            awaited.keySet(),
            rejectedAfterWrite.keySet(),
            backReferences.keySet(),
            verifiedRows,
            written.keySet())
        .forEach(Set::clear);
    trash.clear();
  }

  @Override
  public void commit(Transaction transaction) {
    committer.accept(transaction);
  }

  ReceiptBatchDescription body() {
    return new ReceiptBatchDescription(mappingSide.id(), written, began);
  }

  @Override
  public RecordState state(Key record) {
    return recorder.stateInAnyPartition(mappingSide.running(), record);
  }

  /** Returns a clock that gives all rows of the batch the same time. */
  @Override
  public InstantSource clock() {
    return () -> {
      if (time == null) {
        time = scheduler.now();
      }
      return time;
    };
  }

  @Override
  public long nanoTime() {
    return scheduler.nanoTime();
  }

  @Override
  public RandomGenerator random() {
    return scheduler.random();
  }

  @Override
  public BatchTrashOperations trash() {
    return trash;
  }
}
