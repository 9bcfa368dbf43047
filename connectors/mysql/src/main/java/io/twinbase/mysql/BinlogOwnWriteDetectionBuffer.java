package io.twinbase.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.ReadSizeLimiter;
import io.twinbase.spi.ReinsertDetector;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Buffers a transaction's events until the transaction ends, where a receipt shows whether this
 * sync wrote it.
 */
final class BinlogOwnWriteDetectionBuffer {
  private static final int MAX_EVENTS = 50_000;
  // The positions of the columns in a receipt row.
  private static final int WRITER = 0;
  private static final int BATCH = 2;

  private final byte[] writer;
  private List<FeedEvent> held = new ArrayList<>();
  private long batch;
  private long bytes;

  BinlogOwnWriteDetectionBuffer(String writer) {
    this.writer = writer.getBytes(UTF_8);
  }

  /**
   * Buffers events, and releases them early if the buffer is full. An invalidation also releases
   * them, because the unreadable event that caused it may have been the last of its transaction.
   */
  void add(List<FeedEvent> events, Consumer<FeedEvent> sink) {
    held.addAll(events);
    bytes += events.stream().mapToLong(FeedEvent::estimatedBytes).sum();
    if (held.size() >= MAX_EVENTS
        || bytes >= ReadSizeLimiter.BATCH_BYTES
        || events.stream().anyMatch(FeedEvent.DatasetInvalidated.class::isInstance)) {
      release(sink);
    }
  }

  void release(Consumer<FeedEvent> sink) {
    List<FeedEvent> released = held;
    if (batch > 0) {
      released.replaceAll(
          event ->
              event instanceof FeedEvent.Change change
                  ? new FeedEvent.OwnWrite(batch, change)
                  : event);
    } else {
      ReinsertDetector.flag(released);
    }
    held = new ArrayList<>();
    batch = 0;
    bytes = 0;
    released.forEach(sink);
  }

  /**
   * Records the batch number if the update advances this sync's receipt. With minimal row images no
   * receipt is recognised, which only costs extra reads.
   */
  void noteReceipt(UpdateRowsEventData update) {
    boolean whole =
        update.getIncludedColumns().nextClearBit(0) > BATCH
            && update.getIncludedColumnsBeforeUpdate().nextClearBit(0) > BATCH;
    for (Map.Entry<Serializable[], Serializable[]> row : update.getRows()) {
      if (whole
          && row.getValue()[WRITER] instanceof byte[] name
          && Arrays.equals(name, writer)
          && row.getKey()[BATCH] instanceof Long before
          && row.getValue()[BATCH] instanceof Long after
          && after > before) {
        batch = after;
      }
    }
  }
}
