package io.twinbase.engine.sync;

import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Landing;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.Attempt;
import io.twinbase.engine.endpoint.TrashAccess;
import io.twinbase.engine.ledger.ReceiptBody;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects how one lane's records fared in a batch, for the batch's receipt. */
final class Delivery implements Attempt {
  final Set<Key> stale = new HashSet<>();
  final Set<Key> unchanged = new HashSet<>();
  final Map<Key, Refusal> refused = new HashMap<>();
  final Map<Key, Key> awaited = new HashMap<>();

  final Map<Key, Refusal> spoilers = new HashMap<>();
  private final Map<Key, Landing> written = new LinkedHashMap<>();
  final TrashKeeper.Batch trash;
  private final Books books;
  private final Lane lane;
  private final InstantSource clock;
  private @Nullable Instant time;
  private final Consumer<Transaction> committer;

  Delivery(
      Books books,
      Lane lane,
      TrashKeeper.Batch trash,
      InstantSource clock,
      Consumer<Transaction> committer) {
    this.clock = clock;
    this.trash = trash;
    this.books = books;
    this.lane = lane;
    this.committer = committer;
  }

  @Override
  public void stale(Key key) {
    stale.add(key);
  }

  @Override
  public void refused(Key key, Refusal refusal) {
    refused.put(key, refusal);
  }

  @Override
  public void awaits(Key key, Key other, String reason) {
    refused(key, new Refusal(Refusal.Kind.BLOCKED, reason));
    awaited.put(key, other);
  }

  @Override
  public void spoils(Key key, Refusal refusal) {
    spoilers.put(key, refusal);
  }

  @Override
  public void unchanged(Key key) {
    unchanged.add(key);
  }

  @Override
  public void written(Key key, Landing landing) {
    written.put(key, landing);
  }

  @Override
  public void startOver() {
    Stream.of(
            stale,
            unchanged,
            refused.keySet(),
            awaited.keySet(),
            spoilers.keySet(),
            written.keySet())
        .forEach(Set::clear);
    trash.clear();
  }

  @Override
  public void commit(Transaction transaction) {
    committer.accept(transaction);
  }

  ReceiptBody body() {
    return new ReceiptBody(lane.id(), written);
  }

  @Override
  public Entry entry(Key record) {
    return books.entryAnywhere(lane.route(), record);
  }

  /** All rows of the batch get the same time. */
  @Override
  public InstantSource clock() {
    return () -> {
      if (time == null) {
        time = clock.instant();
      }
      return time;
    };
  }

  @Override
  public TrashAccess trash() {
    return trash;
  }
}
