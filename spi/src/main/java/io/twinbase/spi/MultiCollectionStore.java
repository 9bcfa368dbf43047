package io.twinbase.spi;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import java.util.Collection;

/** A store of documents that can commit writes to several collections atomically. */
public interface MultiCollectionStore {
  /**
   * Extends a transaction to another collection. The result's writes commit with that transaction,
   * and closing the result does not end the transaction.
   */
  DocumentStore.Writes join(DocumentStore.Writes transaction, Dataset dataset);

  /**
   * Keeps others from writing some documents until a transaction ends, before that transaction
   * reads them. This costs extra writes, so it is only for a transaction that has lost to another
   * already.
   *
   * @throws StoreRefusedException if another transaction is writing one of the documents
   */
  void lock(DocumentStore.Writes transaction, Collection<Key> keys);
}
