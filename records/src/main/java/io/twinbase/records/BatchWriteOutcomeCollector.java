package io.twinbase.records;

import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.reconcile.WriteResult;
import io.twinbase.core.value.Key;
import io.twinbase.ledger.BackReferences;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.Transaction;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/**
 * Receives the outcomes of one attempt to write a batch, and gives the endpoint what it needs for
 * the write.
 */
public interface BatchWriteOutcomeCollector {
  /** The record has changed since it was last read, so nothing of it was written. */
  void stale(Key key);

  /** The record cannot be written, and the others are not affected. */
  void refused(Key key, StoreRefusedException refusal);

  /** The record is blocked until another of its mapping has been written. */
  void awaits(Key key, Key other, String reason);

  /** The side already holds the record's pending changes. */
  void unchanged(Key key);

  /** A record has been written and must not stay, so the transaction is about to be refused. */
  void rejectAfterWrite(Key key, StoreRefusedException refusal);

  /** The record was written in the transaction. Calls come in the order of the writes. */
  void written(Key key, WriteResult result);

  /**
   * The record was found as it was last read, and was read back as it was planned, so it need not
   * be read again for its back-references.
   *
   * @param rows the rows that only this record contains, and that the write inserted or updated
   */
  void verified(
      Key key,
      Set<BackReferences.BackReference> references,
      List<BackReferences.BackReference> rows);

  /** The transaction was rolled back, and another follows. */
  void startOver();

  /** Returns the records so far that other records block, and that have not been written since. */
  Set<Key> blocked();

  /** Whether the transaction may commit without the records that are stale or refused so far. */
  boolean mayCommit();

  /** Commits, with a receipt, if anything was written and the transaction {@link #mayCommit}. */
  void commit(Transaction transaction);

  /** Returns the state of another record of the mapping, in any partition. */
  RecordState state(Key record);

  BatchTrashOperations trash();

  /** Gives the time for {@code on_insert} and for soft deletes. */
  InstantSource clock();

  /** Reads a clock that never goes back, for measuring how long a lookup took. */
  long nanoTime();

  /** The source of generated UUID keys and of placeholder keys. */
  RandomGenerator random();
}
