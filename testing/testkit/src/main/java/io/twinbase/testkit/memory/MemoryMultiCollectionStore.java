package io.twinbase.testkit.memory;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.spi.MultiCollectionStore;
import java.util.Collection;

/** A {@link MemoryServer} as a store of documents whose transactions may span collections. */
final class MemoryMultiCollectionStore extends MemoryDocumentStore implements MultiCollectionStore {
  MemoryMultiCollectionStore(MemoryServer server, String writer) {
    super(server, writer);
  }

  @Override
  public Writes join(Writes transaction, Dataset dataset) {
    return extend(transaction, dataset);
  }

  /** This server's transactions are optimistic, so there is no lock to take. */
  @Override
  public void lock(Writes transaction, Collection<Key> keys) {}
}
