package io.twinbase.couchbase;

import io.twinbase.core.value.Value;
import io.twinbase.spi.Receipt;
import io.twinbase.spi.Refusal;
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
final class ReceiptDocument {
  private static final Duration VOID_FOR = Duration.ofHours(1);
  private static final String COLLECTION = "twinbase_receipts";

  final Keyspace home;
  private final StoreSettings settings;
  private final Site site;
  private final String id;
  private ReceiptState state = ReceiptState.NONE;
  private long cas;
  private Duration clockAhead = Duration.ZERO;

  ReceiptDocument(StoreSettings settings, Site site) {
    this.settings = settings;
    this.site = site;
    String named = settings.options().receiptSchema();
    home =
        named != null
            ? site.address.keyspace(named)
            : site.address.scope.equals(Keyspace.DEFAULT)
                ? Keyspace.OF_BUCKET
                : new Keyspace(site.address.scope, COLLECTION);
    id = DocumentIds.OWN + "receipt::" + settings.writer();
  }

  static boolean isOwn(Keyspace keyspace) {
    return keyspace.collection().equals(COLLECTION);
  }

  private Documents documents() {
    return new Documents(site, home);
  }

  private Optional<Documents.Held> read() {
    return documents().await(documents().get(id));
  }

  /** The server tells its time only by the CAS of a write. */
  Duration clockAhead() {
    return clockAhead;
  }

  Receipt fence() {
    site.make(home);
    String epoch = UUID.randomUUID().toString();
    ReceiptState last;
    do {
      Optional<Documents.Held> held = read();
      cas = held.map(Documents.Held::cas).orElse(0L);
      last =
          held.map(found -> ReceiptState.parse(found.content().value())).orElse(ReceiptState.NONE);
    } while (!advance(
        new ReceiptState(
            epoch, last.batch(), last.body(), last.sent(), last.missed(), last.voided())));
    ReceiptState.Sent sent = state.sent();
    if (sent != null) {
      settle(sent);
    }
    return new Receipt(state.batch(), state.body(), state.missed());
  }

  /** The outcome is written down, so that no later fence comes to another. */
  private void settle(ReceiptState.Sent sent) {
    Documents written = new Documents(site, sent.keyspace());
    List<Boolean> landed = new ArrayList<>();
    boolean exists = site.exists(sent.keyspace());
    written.each(
        sent.aims(),
        aim -> exists ? outcome(written, sent.mark(), aim) : Mono.just(aim.deletes()),
        landed::add);
    Set<Integer> missed =
        IntStream.range(0, landed.size())
            .filter(place -> !landed.get(place))
            .boxed()
            .collect(Collectors.toSet());
    List<ReceiptState.Aim> inserts =
        missed.stream().map(sent.aims()::get).filter(aim -> aim.cas() == 0).toList();
    List<ReceiptState.Voided> voided = new ArrayList<>(state.voided());
    if (!inserts.isEmpty()) {
      voided.add(
          new ReceiptState.Voided(
              new ReceiptState.Sent(sent.keyspace(), sent.mark(), inserts), Instant.now()));
    }
    require(new ReceiptState(state.epoch(), state.batch(), state.body(), null, missed, voided));
  }

  /** Whether a write has landed. If not, it no longer can. */
  private static Mono<Boolean> outcome(Documents documents, String mark, ReceiptState.Aim aim) {
    if (aim.cas() == Draft.GIVEN_UP) {
      return Mono.just(false);
    }
    Mono<Boolean> again =
        Mono.defer(() -> outcome(documents, mark, aim)).delaySubscription(Duration.ofMillis(50));
    return documents
        .trace(aim.id())
        .flatMap(
            trace -> {
              boolean proved = trace.proof().startsWith(mark);
              // A delete sets its proof beforehand. A document without that has been made anew
              // since.
              boolean landed = aim.deletes() ? trace.deleted() || !proved : proved;
              if (landed || trace.deleted() || aim.cas() == 0) {
                return Mono.just(landed);
              }
              // A lock hides the CAS, which may be the old one again afterwards.
              return trace.cas() == Draft.GIVEN_UP
                  ? again
                  : trace.cas() == aim.cas()
                      ? documents
                          .write(aim.id(), aim.cas(), trace.proof(), null)
                          .map(touched -> false)
                          .switchIfEmpty(again)
                      : Mono.just(false);
            })
        .defaultIfEmpty(aim.deletes());
  }

  /** Throws a {@link Refusal} if it does not fit. */
  void open(long batch, byte[] body, ReceiptState.Sent sent) {
    Instant oldest = Instant.now().minus(VOID_FOR);
    require(
        new ReceiptState(
            state.epoch(),
            batch,
            new Value.Bytes(body),
            sent,
            Set.of(),
            state.voided().stream().filter(voided -> voided.at().isAfter(oldest)).toList()));
  }

  /** The marks of the void batches that may have inserted a document. */
  List<String> voidMarks(Keyspace keyspace, String document) {
    ReceiptState.Aim insert = new ReceiptState.Aim(document, 0, false);
    return state.voided().stream()
        .map(ReceiptState.Voided::inserts)
        .filter(sent -> sent.keyspace().equals(keyspace) && sent.aims().contains(insert))
        .map(ReceiptState.Sent::mark)
        .toList();
  }

  private void require(ReceiptState next) {
    if (!advance(next)) {
      throw Receipt.fenced(
          settings,
          read()
              .map(held -> ReceiptState.parse(held.content().value()))
              .filter(
                  found -> !found.epoch().equals(state.epoch()) && found.batch() >= state.batch())
              .isPresent());
    }
  }

  private boolean advance(ReceiptState next) {
    byte[] json = next.json();
    if (json.length > Bodies.MOST_BYTES) {
      throw new Refusal(Refusal.Kind.MISFIT, "its receipt is too large for a document");
    }
    Instant sent = Instant.now();
    Optional<Long> written = documents().await(documents().store(id, cas, json));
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
    return site.exists(home) && read().isPresent();
  }

  boolean remove() {
    return site.exists(home)
        && read()
            .flatMap(held -> documents().await(documents().remove(id, held.cas())))
            .isPresent();
  }
}
