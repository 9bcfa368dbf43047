package io.twinbase.engine.simulation;

import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A feed that falls behind when a test says so, until the engine waits for it. */
final class LaggingFeed implements ChangeFeed {
  private final ChangeFeed feed;
  private int allowance = Integer.MAX_VALUE;

  LaggingFeed(ChangeFeed feed) {
    this.feed = feed;
  }

  void stopAfter(int changes) {
    allowance = changes;
  }

  void carryOn() {
    allowance = Integer.MAX_VALUE;
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    if (allowance > 0) {
      feed.awaitEvents(
          event -> {
            allowance -= event instanceof FeedEvent.Change ? 1 : 0;
            sink.accept(event);
          });
    }
  }

  @Override
  public BooleanSupplier barrier() {
    carryOn();
    return feed.barrier();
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
