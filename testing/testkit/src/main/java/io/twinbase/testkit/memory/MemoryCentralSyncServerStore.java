package io.twinbase.testkit.memory;

import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.spi.BatchReceipt;
import io.twinbase.spi.CentralSyncServerStore;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreRefusedException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@link MemoryServer} as an offline client sees it, over a network that is not always there. */
final class MemoryCentralSyncServerStore extends MemoryDocumentStore
    implements CentralSyncServerStore {
  private final BooleanSupplier online;

  MemoryCentralSyncServerStore(MemoryServer server, String writer, BooleanSupplier online) {
    super(server, writer);
    this.online = online;
  }

  @Override
  public Optional<String> whyNoSnapshots() {
    return Optional.of("it is an offline client's server");
  }

  private void requireNetwork() {
    if (!online.getAsBoolean()) {
      throw MemoryServer.brokenConnection();
    }
  }

  @Override
  public BatchReceipt fence() {
    requireNetwork();
    return super.fence();
  }

  @Override
  public Map<Key, ReadResult> read(Dataset dataset, Collection<Key> keys) {
    requireNetwork();
    return super.read(dataset, keys);
  }

  @Override
  public Writes begin(Dataset dataset) {
    requireNetwork();
    return super.begin(dataset);
  }

  @Override
  void requireAllowed(Key key) {
    if (key.parts().get(0) instanceof Value.Int number && number.value() < 0) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BLOCKED, "the server chooses the keys of this table");
    }
  }

  @Override
  public boolean generatesKeys(Dataset dataset) {
    return true;
  }

  @Override
  public List<Long> reserveKeys(Dataset dataset, int count) {
    requireNetwork();
    server.faults.beforeCall();
    return Stream.generate(server::nextKey)
        .limit(count)
        .map(key -> ((Value.Int) key).value())
        .toList();
  }

  /** As in the clients' protocol, the feed has deletes, but no columns, writers or heartbeats. */
  @Override
  public ChangeFeed watch(List<Dataset> datasets, @Nullable String position) {
    requireNetwork();
    ChangeFeed log = logFeed(datasets, position);
    return new ChangeFeed() {
      @Override
      public void awaitEvents(Consumer<FeedEvent> sink) {
        requireNetwork();
        log.awaitEvents(event -> sink.accept(withKeyOnly(event)));
      }

      @Override
      public BooleanSupplier barrier() {
        return log.barrier();
      }

      @Override
      public void close() {
        log.close();
      }
    };
  }

  private static FeedEvent withKeyOnly(FeedEvent event) {
    FeedEvent plain = event instanceof FeedEvent.OwnWrite own ? own.change() : event;
    return plain instanceof FeedEvent.Change change
        ? new FeedEvent.Change(change.dataset(), change.key(), change.kind(), change.at())
        : plain;
  }
}
