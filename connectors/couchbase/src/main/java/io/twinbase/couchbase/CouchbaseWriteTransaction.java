package io.twinbase.couchbase;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.ReadSizeLimiter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Writes to one collection. Each lands only on the CAS that was read. */
final class CouchbaseWriteTransaction implements DocumentStore.Writes {
  /**
   * The aim of a write that has missed already. No document has that CAS while it can be written.
   */
  static final long GIVEN_UP = -1;

  private final Dataset dataset;
  private final CouchbaseCollectionClient collectionClient;
  private final CouchbaseDocumentReader reader;
  private final @Nullable CouchbaseReceiptDocument receipt;
  private final Map<Key, CouchbaseCollectionClient.StoredDocument> storedDocument = new HashMap<>();
  private final List<Change> changes = new ArrayList<>();

  /** Without a body, it deletes. */
  private record Change(String id, long cas, Value.@Nullable Bytes body) {}

  CouchbaseWriteTransaction(
      Dataset dataset,
      CouchbaseCollectionClient collectionClient,
      CouchbaseDocumentReader reader,
      @Nullable CouchbaseReceiptDocument receipt) {
    this.dataset = dataset;
    this.collectionClient = collectionClient;
    this.reader = reader;
    this.receipt = receipt;
  }

  @Override
  public Map<Key, DocumentStore.Found> read(Collection<Key> keys) {
    Map<Key, CouchbaseCollectionClient.StoredDocument> found =
        reader.fetch(dataset, keys, new ReadSizeLimiter(keys.size()));
    storedDocument.putAll(found);
    return reader.interpret(dataset, found);
  }

  @Override
  public Value.Struct put(Key key, Value.Struct body) {
    CouchbaseCollectionClient.StoredDocument old = storedDocument.get(key);
    Change change =
        old == null
            ? new Change(
                DocumentIdCodec.forNew(dataset, key), 0, DocumentBodyCodec.write(body, null))
            : new Change(old.id(), old.cas(), DocumentBodyCodec.write(body, old.content()));
    Value.Struct stored =
        ((DocumentStore.Document)
                DocumentBodyCodec.read(dataset, key, requireNonNull(change.body())))
            .body();
    changes.add(change);
    return stored;
  }

  @Override
  public void delete(Key key) {
    CouchbaseCollectionClient.StoredDocument old =
        requireNonNull(storedDocument.get(key), "only what was read is deleted");
    changes.add(new Change(old.id(), old.cas(), null));
  }

  @Override
  public BatchReceipt commit(long batch, byte[] body) {
    String mark = UUID.randomUUID().toString().substring(19);
    List<Change> ready = new ArrayList<>();
    collectionClient.each(
        changes,
        change ->
            unlessStaged(change)
                .flatMap(
                    free ->
                        receipt != null && free.body() == null
                            ? claim(free, mark)
                            : Mono.just(free)),
        ready::add);
    if (receipt != null) {
      receipt.open(
          batch,
          body,
          new CouchbaseReceiptContent.SentBatch(
              collectionClient.keyspace,
              mark,
              ready.stream()
                  .map(
                      change ->
                          new CouchbaseReceiptContent.CasWrite(
                              change.id(), change.cas(), change.body() == null))
                  .toList()));
    }
    List<Boolean> landed = new ArrayList<>();
    collectionClient.each(ready, change -> send(change, mark).hasElement(), landed::add);
    return new BatchReceipt(
        batch,
        new Value.Bytes(body),
        IntStream.range(0, landed.size())
            .filter(place -> !landed.get(place))
            .boxed()
            .collect(Collectors.toSet()));
  }

  /**
   * The commit of an application's transaction would overwrite this write. Staging changes the CAS,
   * so none can begin unnoticed.
   */
  private Mono<Change> unlessStaged(Change change) {
    return collectionClient
        .isStaged(change.id())
        .map(staged -> staged ? new Change(change.id(), GIVEN_UP, change.body()) : change);
  }

  /** A delete can carry no proof, so that goes first. */
  private Mono<Change> claim(Change change, String mark) {
    return unlessLocked(change, () -> collectionClient.write(change.id(), change.cas(), mark, null))
        .defaultIfEmpty(GIVEN_UP)
        .map(cas -> new Change(change.id(), cas, null));
  }

  private Mono<Long> send(Change change, String mark) {
    Value.Bytes body = change.body();
    return unlessLocked(
        change,
        () ->
            body == null
                ? collectionClient.remove(change.id(), change.cas())
                : collectionClient.write(
                    change.id(),
                    change.cas(),
                    change.cas() == 0 ? proofOfInsert(mark, body) : mark,
                    body));
  }

  /** A locked document is read with that CAS too. */
  private static Mono<Long> unlessLocked(Change change, Supplier<Mono<Long>> write) {
    return change.cas() == GIVEN_UP ? Mono.empty() : write.get();
  }

  static String proofOfInsert(String mark, Value.Bytes body) {
    return mark + " " + DocumentBodyCodec.digest(body);
  }

  @Override
  public void close() {}
}
