package io.twinbase.records;

import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.ledger.BackReferences;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * Reads and writes whole records on one side of one mapping, whether the store holds rows or
 * documents.
 */
public interface RecordEndpoint {
  Store store();

  /** The table or collection that holds one row or document for each record. */
  Dataset dataset();

  /** Returns every table or collection whose changes can change a record. */
  List<Dataset> watched();

  List<Dataset> written();

  /** Translates keys of the {@link #dataset} into record keys. */
  List<Key> recordKeys(List<Key> storeKeys);

  /**
   * Returns those of the given records that have lost their own row or document, or a row that
   * their back-references name. Only keys are read.
   */
  Set<Key> recordsWithMissingRows(Map<Key, Set<BackReferences.BackReference>> records);

  /**
   * Reads each record in one snapshot. The result has a value for every key.
   *
   * @throws StoreRefusedException if a table is locked, or the records are too large or cannot all
   *     be read
   */
  Map<Key, RecordReadResult> read(Collection<Key> keys);

  /** Reads as many of the first keys as can be read together, and at least one. */
  default Map<Key, RecordReadResult> readSome(List<Key> keys) {
    try {
      return read(keys);
    } catch (StoreRefusedException refusal) {
      if (refusal.kind() != StoreRefusedException.Kind.MISFIT) {
        throw refusal;
      }
      return keys.size() == 1
          ? Map.of(keys.get(0), new RecordReadResult.Unreadable(refusal.reason()))
          : readSome(keys.subList(0, keys.size() / 2));
    }
  }

  /**
   * Finds the records that some changes affect. Each change is to one of the {@link #watched}
   * datasets.
   */
  void trace(List<FeedEvent.Change> changes, FeedAffectedRecordSink sink);

  /**
   * Writes records in one transaction, and reports the outcome of each to the attempt.
   *
   * @throws StoreRefusedException if the store accepted none of them
   */
  void write(Map<Key, RecordWritePlan> writes, BatchWriteOutcomeCollector attempt);

  /**
   * Like {@link #write}, for parts that hold whole source transactions. It writes the parts in
   * their order, and tries harder to write every record, because the caller may roll all of them
   * back for one. All parts are in this store, and this is the first part's endpoint.
   */
  void writeTogether(List<BatchPart> parts);

  /** Returns why a write would be refused, as far as that can be determined without the store. */
  Optional<String> validationError(Key key, RecordWritePlan write);

  /**
   * Returns a function that tells what a write needs from other rows and provides to them, under
   * the store's current constraints.
   */
  BiFunction<Key, RecordWritePlan, WriteDependencies> writeDependencies();

  /**
   * What a change of a record has done for other writes. This does not ask the store, so it may go
   * by the constraints that {@link #writeDependencies} last found.
   */
  Set<WriteDependencies.ConstraintFact> factsProvided(
      Key key, RecordContent before, RecordContent after);

  /**
   * Writes records that block each other in one transaction. All members are in this store, and
   * this is the first member's endpoint.
   *
   * @throws StoreRefusedException if the store accepted none of them
   */
  void writeCycle(List<BatchPart> members);

  /** Begins a transaction that is to hold nothing but a receipt. */
  Transaction begin();

  /** Whether read results carry back-references, which {@link #trace} uses to find records. */
  boolean usesBackReferences();

  /** Whether a table's rows are embedded only as read-only copies, which many records may share. */
  default boolean embedsReadOnly(String table) {
    return false;
  }

  /**
   * Whether a delete in a table can change this endpoint's records without an event in the change
   * feed.
   */
  default boolean cascadesFrom(String table) {
    return false;
  }

  /** Whether an embedded row can leave one record for another, and stay the same row. */
  boolean movesRows();

  /** Returns the rows of a record that can move to another record. */
  Map<BackReferences.BackReference, RowPath> movableRows(Key record, RecordContent content);
}
