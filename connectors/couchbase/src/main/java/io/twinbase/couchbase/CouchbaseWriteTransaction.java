package io.twinbase.couchbase;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.couchbase.CouchbaseReceiptContent.CasWrite;
import io.twinbase.couchbase.CouchbaseReceiptContent.SentBatch;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.nontransactional.ConditionalWriteBatch;
import io.twinbase.spi.nontransactional.NonTransactionalWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A batch of writes to one collection. Each write commits only if its document has the CAS that was
 * read.
 */
final class CouchbaseWriteTransaction
    implements DocumentStore.Writes, ConditionalWriteBatch<SentBatch> {
  /** The CAS of a write that is already known to miss. No writable document has this CAS. */
  static final long GIVEN_UP = -1;

  private final Dataset dataset;
  private final CouchbaseCollectionClient collectionClient;
  private final CouchbaseDocumentReader reader;
  private final NonTransactionalWriter<SentBatch> writer;
  private final boolean hasReceipt;
  private final String proofPrefix = UUID.randomUUID().toString().substring(19);
  private final Map<Key, CouchbaseCollectionClient.StoredDocument> storedDocument = new HashMap<>();
  private final List<Change> changes = new ArrayList<>();
  private final List<Change> prepared = new ArrayList<>();

  /** One write, which is a delete if {@code body} is null. */
  private record Change(String id, long cas, Value.@Nullable Bytes body) {}

  CouchbaseWriteTransaction(
      Dataset dataset,
      CouchbaseCollectionClient collectionClient,
      CouchbaseDocumentReader reader,
      NonTransactionalWriter<SentBatch> writer,
      boolean hasReceipt) {
    this.dataset = dataset;
    this.collectionClient = collectionClient;
    this.reader = reader;
    this.writer = writer;
    this.hasReceipt = hasReceipt;
  }

  @Override
  public Map<Key, DocumentStore.ReadResult> read(Collection<Key> keys) {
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
                CouchbaseDocumentIdCodec.forNew(dataset, key),
                0,
                CouchbaseJsonCodec.write(body, null))
            : new Change(old.id(), old.cas(), CouchbaseJsonCodec.write(body, old.content()));
    Value.Struct stored =
        ((DocumentStore.Document)
                CouchbaseJsonCodec.read(dataset, key, requireNonNull(change.body())))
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
    return writer.commit(batch, body, this);
  }

  @Override
  public SentBatch prepare() {
    collectionClient.each(
        changes,
        change ->
            unlessStaged(change)
                .flatMap(free -> hasReceipt && free.body() == null ? claim(free) : Mono.just(free)),
        prepared::add);
    return new SentBatch(
        collectionClient.keyspace,
        proofPrefix,
        prepared.stream()
            .map(change -> new CasWrite(change.id(), change.cas(), change.body() == null))
            .toList());
  }

  @Override
  public Set<Integer> apply() {
    List<Boolean> committed = new ArrayList<>();
    collectionClient.each(prepared, change -> send(change).hasElement(), committed::add);
    return NonTransactionalWriter.missedPositions(committed.size(), committed::get);
  }

  @Override
  public boolean leavesLastingProofs() {
    return true;
  }

  /**
   * Gives up a write to a document that an application's transaction has staged, because that
   * transaction's commit would overwrite the write. Staging changes the CAS, so a transaction that
   * begins later makes the write miss.
   */
  private Mono<Change> unlessStaged(Change change) {
    return collectionClient
        .isStaged(change.id())
        .map(staged -> staged ? new Change(change.id(), GIVEN_UP, change.body()) : change);
  }

  /** A delete cannot set an attribute, so its proof is written beforehand. */
  private Mono<Change> claim(Change change) {
    return unlessLocked(
            change, () -> collectionClient.write(change.id(), change.cas(), proofPrefix, null))
        .defaultIfEmpty(GIVEN_UP)
        .map(cas -> new Change(change.id(), cas, null));
  }

  private Mono<Long> send(Change change) {
    Value.Bytes body = change.body();
    return unlessLocked(
        change,
        () ->
            body == null
                ? collectionClient.remove(change.id(), change.cas())
                : collectionClient.write(
                    change.id(),
                    change.cas(),
                    change.cas() == 0 ? proofOfInsert(proofPrefix, body) : proofPrefix,
                    body));
  }

  /**
   * Skips a write that was given up. A read of a locked document also returns {@link #GIVEN_UP} as
   * its CAS.
   */
  private static Mono<Long> unlessLocked(Change change, Supplier<Mono<Long>> write) {
    return change.cas() == GIVEN_UP ? Mono.empty() : write.get();
  }

  static String proofOfInsert(String proofPrefix, Value.Bytes body) {
    return proofPrefix + " " + CouchbaseJsonCodec.digest(body);
  }

  @Override
  public void close() {}
}
