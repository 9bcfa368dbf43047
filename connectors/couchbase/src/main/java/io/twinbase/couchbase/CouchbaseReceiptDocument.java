package io.twinbase.couchbase;

import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;

/**
 * One writer's receipt. A batch is entered here before its documents are written, and each of those
 * then lands or misses by itself. A fence tells which by their proofs, and stops the rest by
 * changing their CAS. An insert has none to change, so one that lands after its fence is known by
 * its proof, and taken out again when it is read.
 */
final class CouchbaseReceiptDocument {
  private static final Duration VOID_FOR = Duration.ofHours(1);
  private static final String COLLECTION = "twinbase_receipts";

  final CouchbaseKeyspace home;
  private final StoreSettings settings;
  private final CouchbaseBucketConnection bucketConnection;
  private final String id;
  private CouchbaseReceiptContent state = CouchbaseReceiptContent.NONE;
  private long cas;
  private Duration clockAhead = Duration.ZERO;

  CouchbaseReceiptDocument(StoreSettings settings, CouchbaseBucketConnection bucketConnection) {
    this.settings = settings;
    this.bucketConnection = bucketConnection;
    String named = settings.options().receiptSchema();
    home =
        named != null
            ? bucketConnection.address.keyspace(named)
            : bucketConnection.address.scope.equals(CouchbaseKeyspace.DEFAULT)
                ? CouchbaseKeyspace.OF_BUCKET
                : new CouchbaseKeyspace(bucketConnection.address.scope, COLLECTION);
    id = DocumentIdCodec.OWN + "receipt::" + settings.writer();
  }

  static boolean isOwn(CouchbaseKeyspace keyspace) {
    return keyspace.collection().equals(COLLECTION);
  }

  private CouchbaseCollectionClient collectionClient() {
    return new CouchbaseCollectionClient(bucketConnection, home);
  }

  private Optional<CouchbaseCollectionClient.StoredDocument> read() {
    return collectionClient().await(collectionClient().get(id));
  }

  /** The server tells its time only by the CAS of a write. */
  Duration clockAhead() {
    return clockAhead;
  }

  BatchReceipt fence() {
    bucketConnection.createKeyspace(home);
    String epoch = UUID.randomUUID().toString();
    CouchbaseReceiptContent last;
    do {
      Optional<CouchbaseCollectionClient.StoredDocument> storedDocument = read();
      cas = storedDocument.map(CouchbaseCollectionClient.StoredDocument::cas).orElse(0L);
      last =
          storedDocument
              .map(found -> CouchbaseReceiptContent.parse(found.content().value()))
              .orElse(CouchbaseReceiptContent.NONE);
    } while (!advance(
        new CouchbaseReceiptContent(
            epoch, last.batch(), last.body(), last.sent(), last.missed(), last.voided())));
    CouchbaseReceiptContent.SentBatch sent = state.sent();
    if (sent != null) {
      settle(sent);
    }
    return new BatchReceipt(state.batch(), state.body(), state.missed());
  }

  /** The outcome is written down, so that no later fence comes to another. */
  private void settle(CouchbaseReceiptContent.SentBatch sent) {
    CouchbaseCollectionClient written =
        new CouchbaseCollectionClient(bucketConnection, sent.keyspace());
    List<Boolean> landed = new ArrayList<>();
    boolean exists = bucketConnection.exists(sent.keyspace());
    written.each(
        sent.writes(),
        casWrite ->
            exists ? outcome(written, sent.proofPrefix(), casWrite) : Mono.just(casWrite.deletes()),
        landed::add);
    Set<Integer> missed =
        IntStream.range(0, landed.size())
            .filter(place -> !landed.get(place))
            .boxed()
            .collect(Collectors.toSet());
    List<CouchbaseReceiptContent.CasWrite> inserts =
        missed.stream().map(sent.writes()::get).filter(casWrite -> casWrite.cas() == 0).toList();
    List<CouchbaseReceiptContent.VoidedInserts> voided = new ArrayList<>(state.voided());
    if (!inserts.isEmpty()) {
      voided.add(
          new CouchbaseReceiptContent.VoidedInserts(
              new CouchbaseReceiptContent.SentBatch(sent.keyspace(), sent.proofPrefix(), inserts),
              Instant.now()));
    }
    require(
        new CouchbaseReceiptContent(
            state.epoch(), state.batch(), state.body(), null, missed, voided));
  }

  /** Whether a write has landed. If not, it no longer can. */
  private static Mono<Boolean> outcome(
      CouchbaseCollectionClient collectionClient,
      String mark,
      CouchbaseReceiptContent.CasWrite casWrite) {
    if (casWrite.cas() == CouchbaseWriteTransaction.GIVEN_UP) {
      return Mono.just(false);
    }
    Mono<Boolean> again =
        Mono.defer(() -> outcome(collectionClient, mark, casWrite))
            .delaySubscription(Duration.ofMillis(50));
    return collectionClient
        .lastWriteInfo(casWrite.id())
        .flatMap(
            lastWriteInfo -> {
              boolean proved = lastWriteInfo.proof().startsWith(mark);
              // A delete sets its proof beforehand. A document without that has been made anew
              // since.
              boolean landed = casWrite.deletes() ? lastWriteInfo.deleted() || !proved : proved;
              if (landed || lastWriteInfo.deleted() || casWrite.cas() == 0) {
                return Mono.just(landed);
              }
              // A lock hides the CAS, which may be the old one again afterwards.
              return lastWriteInfo.cas() == CouchbaseWriteTransaction.GIVEN_UP
                  ? again
                  : lastWriteInfo.cas() == casWrite.cas()
                      ? collectionClient
                          .write(casWrite.id(), casWrite.cas(), lastWriteInfo.proof(), null)
                          .map(touched -> false)
                          .switchIfEmpty(again)
                      : Mono.just(false);
            })
        .defaultIfEmpty(casWrite.deletes());
  }

  /** Throws a {@link StoreRefusedException} if it does not fit. */
  void open(long batch, byte[] body, CouchbaseReceiptContent.SentBatch sent) {
    Instant oldest = Instant.now().minus(VOID_FOR);
    require(
        new CouchbaseReceiptContent(
            state.epoch(),
            batch,
            new Value.Bytes(body),
            sent,
            Set.of(),
            state.voided().stream().filter(voided -> voided.at().isAfter(oldest)).toList()));
  }

  /** The marks of the void batches that may have inserted a document. */
  List<String> voidedProofPrefixes(CouchbaseKeyspace keyspace, String document) {
    CouchbaseReceiptContent.CasWrite insert =
        new CouchbaseReceiptContent.CasWrite(document, 0, false);
    return state.voided().stream()
        .map(CouchbaseReceiptContent.VoidedInserts::inserts)
        .filter(sent -> sent.keyspace().equals(keyspace) && sent.writes().contains(insert))
        .map(CouchbaseReceiptContent.SentBatch::proofPrefix)
        .toList();
  }

  private void require(CouchbaseReceiptContent next) {
    if (!advance(next)) {
      throw BatchReceipt.fenced(
          settings,
          read()
              .map(
                  storedDocument -> CouchbaseReceiptContent.parse(storedDocument.content().value()))
              .filter(
                  found -> !found.epoch().equals(state.epoch()) && found.batch() >= state.batch())
              .isPresent());
    }
  }

  private boolean advance(CouchbaseReceiptContent next) {
    byte[] json = next.json();
    if (json.length > DocumentBodyCodec.MOST_BYTES) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.MISFIT, "its receipt is too large for a document");
    }
    Instant sent = Instant.now();
    Optional<Long> written = collectionClient().await(collectionClient().store(id, cas, json));
    written.ifPresent(
        newer -> {
          cas = newer;
          state = next;
          Instant theirs = Instant.EPOCH.plusNanos(newer);
          clockAhead =
              theirs.isBefore(sent.minusMillis(1)) || theirs.isAfter(Instant.now())
                  ? Duration.between(sent, theirs)
                  : Duration.ZERO;
        });
    return written.isPresent();
  }

  /** Says whether there was one. */
  boolean exists() {
    return bucketConnection.exists(home) && read().isPresent();
  }

  boolean remove() {
    return bucketConnection.exists(home)
        && read()
            .flatMap(
                storedDocument ->
                    collectionClient().await(collectionClient().remove(id, storedDocument.cas())))
            .isPresent();
  }
}
