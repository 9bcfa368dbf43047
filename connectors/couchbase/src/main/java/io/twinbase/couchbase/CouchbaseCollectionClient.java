package io.twinbase.couchbase;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.couchbase.client.core.error.CasMismatchException;
import com.couchbase.client.core.error.DocumentExistsException;
import com.couchbase.client.core.error.DocumentNotFoundException;
import com.couchbase.client.core.error.InvalidArgumentException;
import com.couchbase.client.core.msg.Request;
import com.couchbase.client.core.msg.Response;
import com.couchbase.client.core.retry.BestEffortRetryStrategy;
import com.couchbase.client.core.retry.RetryAction;
import com.couchbase.client.core.retry.RetryReason;
import com.couchbase.client.core.retry.RetryStrategy;
import com.couchbase.client.java.ReactiveCollection;
import com.couchbase.client.java.codec.JsonSerializer;
import com.couchbase.client.java.codec.RawJsonTranscoder;
import com.couchbase.client.java.kv.InsertOptions;
import com.couchbase.client.java.kv.LookupInOptions;
import com.couchbase.client.java.kv.LookupInSpec;
import com.couchbase.client.java.kv.MutateInOptions;
import com.couchbase.client.java.kv.MutateInResult;
import com.couchbase.client.java.kv.MutateInSpec;
import com.couchbase.client.java.kv.MutationResult;
import com.couchbase.client.java.kv.RemoveOptions;
import com.couchbase.client.java.kv.ReplaceOptions;
import com.couchbase.client.java.kv.StoreSemantics;
import io.twinbase.core.value.Value;
import io.twinbase.spi.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Reads and conditional writes in one collection. Each write leaves its proof in a system extended
 * attribute, because such an attribute survives an application's replace or delete of the document.
 *
 * @see <a
 *     href="https://docs.couchbase.com/server/current/learn/data/extended-attributes-fundamentals.html">Extended
 *     attributes</a>
 */
final class CouchbaseCollectionClient {
  private static final int AT_A_TIME = 128;

  /** Passes bytes through unchanged. */
  private static final JsonSerializer RAW =
      new JsonSerializer() {
        @Override
        public byte[] serialize(Object input) {
          return (byte[]) input;
        }

        @Override
        public <T> T deserialize(Class<T> target, byte[] input) {
          return target.cast(input);
        }
      };

  /** Fails at once on a locked document, because an application's lock can last 30 seconds. */
  private static final RetryStrategy GIVING_WAY =
      new BestEffortRetryStrategy() {
        @Override
        public CompletableFuture<RetryAction> shouldRetry(
            Request<? extends Response> request, RetryReason reason) {
          return reason == RetryReason.KV_LOCKED
              ? CompletableFuture.completedFuture(RetryAction.noRetry(unused -> new Locked()))
              : super.shouldRetry(request, reason);
        }
      };

  private static final class Locked extends RuntimeException {}

  final CouchbaseKeyspace keyspace;
  private final CouchbaseBucketConnection bucketConnection;
  private final ReactiveCollection collection;
  private final String attribute;

  /** A value as the server holds it. */
  record StoredDocument(String id, long cas, Value.Bytes content) {
    /** The CAS of an id that the client refuses. */
    static final long OUT_OF_REACH = 0;
  }

  /**
   * The metadata of a document or its tombstone. {@code proof} is empty if this writer has left
   * none.
   */
  record LastWriteInfo(long cas, boolean deleted, String proof) {}

  CouchbaseCollectionClient(
      CouchbaseBucketConnection bucketConnection, CouchbaseKeyspace keyspace) {
    this.bucketConnection = bucketConnection;
    this.keyspace = keyspace;
    collection = bucketConnection.collection(keyspace);
    attribute =
        "_twinbase."
            + Pattern.compile("[^A-Za-z0-9]")
                .matcher(bucketConnection.errorTranslator.settings().writer())
                .replaceAll(odd -> "_" + Integer.toHexString(odd.group().charAt(0)));
  }

  /** Runs requests concurrently, and passes on their results in order, on the caller's thread. */
  <T, R> void each(List<T> items, Function<T, Mono<R>> request, Consumer<R> sink) {
    bucketConnection.errorTranslator.call(
        () -> {
          try (Stream<R> results =
              Flux.fromIterable(items).flatMapSequential(request, AT_A_TIME, 1).toStream(1)) {
            results.forEach(sink);
          }
          return items;
        });
  }

  <R> Optional<R> await(Mono<R> request) {
    return bucketConnection.errorTranslator.call(request::blockOptional);
  }

  Mono<StoredDocument> get(String id) {
    return Mono.defer(() -> collection.get(id))
        .map(found -> new StoredDocument(id, found.cas(), new Value.Bytes(found.contentAsBytes())))
        .onErrorComplete(DocumentNotFoundException.class)
        .onErrorReturn(
            fault ->
                fault instanceof InvalidArgumentException && CouchbaseDocumentIdCodec.isLong(id),
            new StoredDocument(id, StoredDocument.OUT_OF_REACH, new Value.Bytes(new byte[0])));
  }

  /**
   * Whether an application's transaction has staged a write in a document's attributes. A staged
   * insert is a tombstone until it commits, so tombstones are read too.
   *
   * @see <a
   *     href="https://docs.couchbase.com/java-sdk/current/concept-docs/transactions.html">Transactions</a>
   */
  Mono<Boolean> isStaged(String id) {
    return collection
        .lookupIn(
            id,
            List.of(LookupInSpec.exists("txn.id").xattr()),
            LookupInOptions.lookupInOptions().accessDeleted(true).retryStrategy(GIVING_WAY))
        .map(found -> found.exists(0))
        .onErrorReturn(DocumentNotFoundException.class, false)
        .onErrorReturn(CouchbaseCollectionClient::isLock, true);
  }

  private static boolean isLock(Throwable fault) {
    return Stream.iterate(fault, Objects::nonNull, Throwable::getCause)
        .anyMatch(Locked.class::isInstance);
  }

  /**
   * Reads a document's proof, even if it is deleted. The server keeps the attribute until it purges
   * the tombstone, by default after three days.
   */
  Mono<LastWriteInfo> lastWriteInfo(String id) {
    return collection
        .lookupIn(
            id,
            List.of(LookupInSpec.get(attribute).xattr()),
            LookupInOptions.lookupInOptions().accessDeleted(true))
        .map(
            found ->
                new LastWriteInfo(
                    found.cas(),
                    found.isDeleted(),
                    found.exists(0) ? found.contentAs(0, String.class) : ""))
        .onErrorComplete(DocumentNotFoundException.class);
  }

  /**
   * Sets the proof, and the body if there is one. With a {@code cas} of 0 it inserts. Gives the new
   * CAS, or nothing if the document is no longer as it was.
   *
   * @see <a
   *     href="https://docs.couchbase.com/java-sdk/current/howtos/subdocument-operations.html">Sub-document
   *     operations</a>
   */
  Mono<Long> write(String id, long cas, String proof, Value.@Nullable Bytes body) {
    List<MutateInSpec> specs =
        new ArrayList<>(
            List.of(
                MutateInSpec.upsert(attribute, Json.compact(new Value.Text(proof)).getBytes(UTF_8))
                    .xattr()
                    .createPath()));
    Optional.ofNullable(body)
        .ifPresent(whole -> specs.add(MutateInSpec.replace("", whole.value())));
    MutateInOptions options =
        MutateInOptions.mutateInOptions()
            .serializer(RAW)
            .durability(bucketConnection.durability)
            .retryStrategy(GIVING_WAY);
    // Without preserveExpiry, every write would remove the document's expiry.
    return unlessChanged(
        collection
            .mutateIn(
                id,
                specs,
                cas == 0
                    ? options.storeSemantics(StoreSemantics.INSERT)
                    : options.cas(cas).preserveExpiry(true))
            .map(MutateInResult::cas));
  }

  /** Inserts or replaces a document of Twinbase's own, which needs no proof. */
  Mono<Long> store(String id, long cas, byte[] json) {
    return unlessChanged(
        (cas == 0
                ? collection.insert(
                    id,
                    json,
                    InsertOptions.insertOptions()
                        .transcoder(RawJsonTranscoder.INSTANCE)
                        .durability(bucketConnection.durability))
                : collection.replace(
                    id,
                    json,
                    ReplaceOptions.replaceOptions()
                        .cas(cas)
                        .transcoder(RawJsonTranscoder.INSTANCE)
                        .durability(bucketConnection.durability)))
            .map(MutationResult::cas));
  }

  Mono<Long> remove(String id, long cas) {
    return unlessChanged(
        collection
            .remove(
                id,
                RemoveOptions.removeOptions()
                    .cas(cas)
                    .durability(bucketConnection.durability)
                    .retryStrategy(GIVING_WAY))
            .map(MutationResult::cas));
  }

  private static Mono<Long> unlessChanged(Mono<Long> write) {
    return write.onErrorComplete(
        fault ->
            fault instanceof CasMismatchException
                || fault instanceof DocumentExistsException
                || fault instanceof DocumentNotFoundException
                || isLock(fault));
  }
}
