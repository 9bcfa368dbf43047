package io.twinbase.postgres;

import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.ReinsertDetector;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Buffers a transaction's events from its first delete until its end, which shows whether the
 * transaction inserts the deleted keys again. A very large transaction is released in parts.
 */
final class WalReinsertDetectionBuffer {
  private static final int MAX_EVENTS = 50_000;

  private List<FeedEvent> held = new ArrayList<>();
  private long bytes;

  void add(FeedEvent event, Consumer<FeedEvent> sink) {
    if (held.isEmpty()
        && !(event instanceof FeedEvent.Change change && change.kind() == FeedEvent.Kind.DELETED)) {
      sink.accept(event);
      return;
    }
    held.add(event);
    bytes += event.estimatedBytes();
    // The message that could not be decoded may have been the transaction's last.
    if (held.size() >= MAX_EVENTS
        || bytes >= ReadSizeLimiter.BATCH_BYTES
        || event instanceof FeedEvent.HistoryLost) {
      release(sink);
    }
  }

  void release(Consumer<FeedEvent> sink) {
    if (!held.isEmpty()) {
      List<FeedEvent> released = held;
      held = new ArrayList<>();
      bytes = 0;
      ReinsertDetector.flag(released);
      released.forEach(sink);
    }
  }
}
