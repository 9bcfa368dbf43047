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

/** Holds a transaction's events back until its end, where a receipt shows whether it was ours. */
final class BinlogTransactionBuffer {
  private static final int MOST = 50_000;
  // The places of the receipt's columns.
  private static final int WRITER = 0;
  private static final int BATCH = 2;

  private final byte[] writer;
  private List<FeedEvent> held = new ArrayList<>();
  private long batch;
  private long bytes;

  BinlogTransactionBuffer(String writer) {
    this.writer = writer.getBytes(UTF_8);
  }

  /**
   * Holds events, unless too many are held. A doubt is never held, because the event that could not
   * be read may have been the last of its transaction.
   */
  void add(List<FeedEvent> events, Consumer<FeedEvent> sink) {
    held.addAll(events);
    bytes += events.stream().mapToLong(FeedEvent::weight).sum();
    if (held.size() >= MOST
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

  /** With minimal row images no receipt is recognised, which only costs reads. */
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
