package io.twinbase.kernel.apply;

import static java.util.Objects.requireNonNull;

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
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the outcome of each record of one mapping side in a batch, for the batch's receipt. */
final class BatchOutcomeCollector implements BatchWriteOutcomeCollector {
  private final Set<Key> stale = new HashSet<>();
  final Set<Key> unchanged = new HashSet<>();
  private final Map<Key, StoreRefusedException> refused = new HashMap<>();
  private final Map<Key, Key> awaited = new HashMap<>();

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
  private final Batch batch;

  /** The batch that one side's outcomes are a part of. */
  interface Batch {
    /** Whether later records of the batch may refer to the keys that earlier ones are given. */
    boolean isWrittenTogether();

    boolean mayCommit();

    void commit(Transaction transaction);
  }

  BatchOutcomeCollector(
      MergeRecorder recorder,
      MappingSide mappingSide,
      TrashRecorder.Batch trash,
      Scheduler scheduler,
      Batch batch) {
    this.scheduler = scheduler;
    this.trash = trash;
    this.recorder = recorder;
    this.mappingSide = mappingSide;
    this.batch = batch;
    began = mappingSide.endpoint().movesRows() ? scheduler.now() : PendingChange.UNKNOWN_TIME;
  }

  @Override
  public void stale(Key key) {
    stale.add(key);
    forgetRefusal(key);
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
    forgetRefusal(key);
  }

  @Override
  public void written(Key key, WriteResult result) {
    written.put(key, result);
    forgetRefusal(key);
    if (result.rowKey() != null && batch.isWrittenTogether()) {
      mappingSide.running().plan().keyResolver().noteUncommittedKey(key, result.rowKey());
    }
  }

  /** A blocked record may be tried again in the same transaction. */
  private void forgetRefusal(Key key) {
    if (!refused.isEmpty()) {
      refused.remove(key);
      awaited.remove(key);
    }
  }

  @Override
  public Set<Key> blocked() {
    Set<Key> blocked = new TreeSet<>(refused.keySet());
    blocked.removeIf(
        key -> requireNonNull(refused.get(key)).kind() != StoreRefusedException.Kind.BLOCKED);
    return blocked;
  }

  /** Returns the records that were stale or refused. */
  List<WriteFailure> failures() {
    Map<Key, WriteFailure> failures = new TreeMap<>();
    stale.forEach(key -> failures.put(key, new WriteFailure(mappingSide, key, null, null)));
    for (Map<Key, StoreRefusedException> refusals : List.of(refused, rejectedAfterWrite)) {
      refusals.forEach(
          (key, why) ->
              failures.put(key, new WriteFailure(mappingSide, key, why, awaited.get(key))));
    }
    return List.copyOf(failures.values());
  }

  /** Must be called when the transaction has ended, however it ended. */
  void endTransaction() {
    if (batch.isWrittenTogether()) {
      mappingSide.running().plan().keyResolver().forgetUncommittedKeys();
    }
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
    endTransaction();
  }

  @Override
  public boolean mayCommit() {
    return batch.mayCommit();
  }

  @Override
  public void commit(Transaction transaction) {
    batch.commit(transaction);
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
