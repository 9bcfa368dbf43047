package io.twinbase.testkit.memory;

import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.ExpiryRule;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A {@link MemoryServer} as a store of documents. */
class MemoryDocumentStore extends AbstractMemoryStore implements DocumentStore {
  MemoryDocumentStore(MemoryServer server, String writer) {
    super(server, writer);
  }

  @Override
  public List<String> names() {
    return server.contents().names();
  }

  @Override
  public Map<Key, ReadResult> read(Dataset dataset, Collection<Key> keys) {
    return find(contents().of(dataset.name()), keys);
  }

  private static Map<Key, ReadResult> find(Map<Key, Row> collection, Collection<Key> keys) {
    Map<Key, ReadResult> readResult = new LinkedHashMap<>();
    keys.forEach(
        key ->
            Optional.ofNullable(collection.get(key))
                .ifPresent(
                    row ->
                        readResult.put(key, new Document(new Value.Struct(row.values()), null))));
    return readResult;
  }

  @Override
  public Set<Key> existing(Dataset dataset, Collection<Key> keys) {
    return read(dataset, keys).keySet();
  }

  @Override
  public Writes begin(Dataset dataset) {
    return new Documents(dataset, new Open());
  }

  /** Extends a transaction to another collection. */
  final Writes extend(Writes transaction, Dataset dataset) {
    return new Documents(dataset, ((Documents) transaction).open);
  }

  @Override
  public List<ExpiryRule> expiries(Dataset dataset) {
    return server.expiries;
  }

  @Override
  public DocumentValueCodec valueCodec() {
    return server.objectIds;
  }

  /** Refuses the key of a document that is about to be written, if the store does not allow it. */
  void requireAllowed(Key key) {}

  private final class Documents implements Writes {
    private final Open open;
    private final Dataset dataset;
    private final Map<Key, Row> collection;

    Documents(Dataset dataset, Open open) {
      this.open = open;
      this.dataset = dataset;
      collection = open.openTransaction.after().of(dataset.name());
    }

    @Override
    public Map<Key, ReadResult> read(Collection<Key> keys) {
      return find(collection, keys);
    }

    @Override
    public Value.Struct put(Key key, Value.Struct body) {
      Value.Struct document = DocumentStore.withId(dataset, key, body);
      requireAllowed(key);
      Row stored = server.triggered(dataset.name(), new Row(document.fields()));
      collection.put(key, stored);
      open.openTransaction
          .writes()
          .add(
              new MemoryServer.DocumentWrite(
                  new MemoryServerContents.Address(dataset.name(), key), stored));
      return new Value.Struct(stored.values());
    }

    @Override
    public void delete(Key key) {
      collection.remove(key);
      open.openTransaction
          .writes()
          .add(
              new MemoryServer.DocumentWrite(
                  new MemoryServerContents.Address(dataset.name(), key), null));
    }

    @Override
    public BatchReceipt commit(long batch, byte[] body) {
      return open.commit(batch, body);
    }

    @Override
    public void close() {}
  }
}
