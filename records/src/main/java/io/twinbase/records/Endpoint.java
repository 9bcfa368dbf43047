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
 * One side of one mapping. It speaks of whole records, whether its store holds rows or documents.
 */
public interface Endpoint {
  Store store();

  /** The table or collection that holds one row or document for each record. */
  Dataset dataset();

  /** Everything whose changes can change a record. */
  List<Dataset> watched();

  List<Dataset> written();

  /** The records of some keys in {@link #dataset}. */
  List<Key> recordKeys(List<Key> storeKeys);

  /**
   * Those of some records that have lost their own row or document, or one of the rows that they
   * are linked to. It reads only keys.
   */
  Set<Key> recordsWithMissingRows(Map<Key, Set<BackReferences.BackReference>> records);

  /**
   * Reads each record in one snapshot. Every key has an answer.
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

  /** Works out which records some changes concern. Each change is to one of {@link #watched}. */
  void trace(List<FeedEvent.Change> changes, ChangedRecordSink sink);

  /**
   * Writes records in one transaction, and tells the attempt how each fared.
   *
   * @throws StoreRefusedException if the store took none of them
   */
  void write(Map<Key, RecordWritePlan> writes, WriteAttempt attempt);

  /** Why a write cannot land, as far as that can be told without the store. */
  Optional<String> validationError(Key key, RecordWritePlan write);

  /**
   * What each write needs of other rows, and gives them, by the constraints that the store has now.
   */
  BiFunction<Key, RecordWritePlan, WriteDependencies> writeDependencies();

  /**
   * What a change of a record has done for other writes. This does not ask the store, so it may go
   * by the constraints that {@link #writeDependencies} last found.
   */
  Set<WriteDependencies.ConstraintFact> factsProvided(
      Key key, RecordContent before, RecordContent after);

  /**
   * Writes records that block each other in one transaction. The strands are of this store, and
   * this is the first's.
   *
   * @throws StoreRefusedException if the store took none of them
   */
  void writeCycle(List<CycleMember> members);

  /** Begins a transaction that is to hold nothing but a receipt. */
  Transaction begin();

  /** Whether readings carry links, by which {@link #trace} finds records. */
  boolean usesBackReferences();

  /** Whether a table's rows are embedded only as read-only copies, which many records may share. */
  default boolean embedsReadOnly(String table) {
    return false;
  }

  /** Whether a delete in a table can change its records without a word in the feed. */
  default boolean cascadesFrom(String table) {
    return false;
  }

  /** Whether an embedded row can leave one record for another, and stay the same row. */
  boolean movesRows();

  /** The rows of a record that can. */
  Map<BackReferences.BackReference, RowPath> movableRows(Key record, RecordContent content);
}
