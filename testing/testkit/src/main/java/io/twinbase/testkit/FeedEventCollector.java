package io.twinbase.testkit;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.value.Key;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/**
 * Reads a change feed on its own thread, as the engine does, and collects the events for a test.
 */
public final class FeedEventCollector implements AutoCloseable {
  private final ChangeFeed feed;
  private final Queue<FeedEvent> events = new LinkedBlockingQueue<>();
  private final CompletableFuture<Void> pumping;
  private volatile boolean closed;
  private @Nullable String position;

  public FeedEventCollector(ChangeFeed feed) {
    this.feed = feed;
    pumping =
        CompletableFuture.runAsync(
            () -> {
              while (!closed) {
                feed.awaitEvents(events::add);
              }
            },
            task -> new Thread(task).start());
  }

  /**
   * Waits for all changes that were committed before this call, and returns the events not yet
   * returned, without position events.
   */
  public List<FeedEvent> catchUp() {
    BooleanSupplier barrier = feed.barrier();
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(5))
        .until(() -> pumping.isDone() || barrier.getAsBoolean());
    pumping.getNow(null);
    return drain();
  }

  /** Returns the events that have arrived since the last call, without position events. */
  public List<FeedEvent> drain() {
    List<FeedEvent> drained = new ArrayList<>();
    for (FeedEvent event = events.poll(); event != null; event = events.poll()) {
      if (event instanceof FeedEvent.Position reached) {
        position = reached.token();
      } else {
        drained.add(event);
      }
    }
    return drained;
  }

  public ChangeFeed feed() {
    return feed;
  }

  /** The position after the events that have been returned. */
  public String position() {
    return requireNonNull(position, "the feed has given no position");
  }

  public static List<Key> keys(List<FeedEvent> events) {
    return events.stream()
        .map(event -> event instanceof FeedEvent.OwnWrite ownWrite ? ownWrite.change() : event)
        .filter(FeedEvent.Change.class::isInstance)
        .map(event -> ((FeedEvent.Change) event).key())
        .distinct()
        .toList();
  }

  @Override
  public void close() {
    closed = true;
    feed.close();
    pumping.exceptionally(fault -> null).orTimeout(1, TimeUnit.MINUTES).join();
  }
}
