package io.twinbase.mongodb;

import io.twinbase.spi.FeedEvent;
import java.util.List;

/**
 * Tells whether a batch of a change stream ended because the server had no more events. Otherwise
 * the batch was full, and may have ended within a transaction. A batch is full at its requested
 * size, or when the next event would take it beyond 16 MiB.
 *
 * @see <a href="https://www.mongodb.com/docs/manual/core/cursors/#cursor-batches">Cursor
 *     batches</a>
 */
final class ChangeStreamBatchMeter {
  static final int MAX_EVENTS = 2000;

  /** A batch this small had room for another event, even one with the largest image. */
  private static final int SMALL_BATCH_BYTES = 512 << 10;

  /** A generous size for an event without an image. */
  private static final int EVENT_BYTES = 1 << 10;

  /** What BSON adds to the text of a changed path. */
  private static final int PATH_BYTES = 16;

  private long bytes;

  /** Counts one of the server's events, which was decoded into these. */
  void add(List<FeedEvent> decoded) {
    bytes += EVENT_BYTES + decoded.stream().mapToLong(ChangeStreamBatchMeter::bytesOf).sum();
  }

  private static long bytesOf(FeedEvent event) {
    return event instanceof FeedEvent.Change change && change.columns() != null
        ? change.columns().stream().mapToLong(path -> PATH_BYTES + path.length()).sum()
        : event.estimatedBytes();
  }

  /** Ends the batch, and returns whether the batch certainly had room for another event. */
  boolean finish() {
    boolean hadRoom = bytes < SMALL_BATCH_BYTES;
    bytes = 0;
    return hadRoom;
  }
}
