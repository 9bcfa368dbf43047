package io.twinbase.engine.simulation;

import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.testkit.memory.MemoryServer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Makes the change feeds of a server in memory go wrong in the ways that a test chooses. */
final class FeedFaultInjector {
  /** Selects the changes and heartbeats that are silently dropped. */
  Predicate<FeedEvent> drops = event -> false;

  /** Turns each event into the one that the engine gets. */
  UnaryOperator<FeedEvent> rewrites = event -> event;

  /** Sees each event before the engine does, and may throw. */
  Consumer<FeedEvent> decoder = event -> {};

  /** How many of the feeds that are opened next will never report any event. */
  int stuckFeeds;

  /** Whether the feeds report no events for now. */
  BooleanSupplier waits = () -> false;

  /** How many of the barriers that are raised next will never pass. */
  int lostBarriers;

  FeedFaultInjector(MemoryServer server) {
    server.decorateFeeds(feed -> new TroubledFeed(feed, stuckFeeds-- > 0));
  }

  private final class TroubledFeed implements ChangeFeed {
    private final ChangeFeed feed;
    private final boolean stuck;

    TroubledFeed(ChangeFeed feed, boolean stuck) {
      this.feed = feed;
      this.stuck = stuck;
    }

    @Override
    public void awaitEvents(Consumer<FeedEvent> sink) {
      if (!stuck && !waits.getAsBoolean()) {
        feed.awaitEvents(
            event -> {
              decoder.accept(event);
              if (event instanceof FeedEvent.Position || !drops.test(event)) {
                sink.accept(rewrites.apply(event));
              }
            });
      }
    }

    @Override
    public BooleanSupplier barrier() {
      return lostBarriers-- > 0 ? () -> false : feed.barrier();
    }

    @Override
    public boolean sendHeartbeat() {
      return feed.sendHeartbeat();
    }

    @Override
    public void acknowledge(String position) {
      feed.acknowledge(position);
    }

    @Override
    public void close() {
      feed.close();
    }
  }
}
