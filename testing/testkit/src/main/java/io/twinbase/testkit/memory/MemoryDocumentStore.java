package io.twinbase.testkit.memory;

import io.twinbase.core.mapping.DocumentValueCodec;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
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
    return find(server.read().of(dataset.name()), keys);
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
    return new Documents(dataset);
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

  private final class Documents extends Open implements Writes {
    private final Dataset dataset;
    private final Map<Key, Row> collection;

    Documents(Dataset dataset) {
      this.dataset = dataset;
      collection = openTransaction.after().of(dataset.name());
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
      openTransaction
          .writes()
          .add(
              new MemoryServer.DocumentWrite(
                  new MemoryServerContents.Address(dataset.name(), key), stored));
      return new Value.Struct(stored.values());
    }

    @Override
    public void delete(Key key) {
      collection.remove(key);
      openTransaction
          .writes()
          .add(
              new MemoryServer.DocumentWrite(
                  new MemoryServerContents.Address(dataset.name(), key), null));
    }
  }
}
