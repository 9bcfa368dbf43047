package io.twinbase.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Scale;
import io.twinbase.spi.StoreSettings;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Holds a transaction's events back until its end, where a receipt shows whether it was ours. */
final class HeldChanges {
  private static final int MOST = 50_000;
  // The places of the receipt's columns.
  private static final int WRITER = 0;
  private static final int BATCH = 2;

  private final String database;
  private final byte[] writer;
  private List<FeedEvent> held = new ArrayList<>();
  private long receiptTable = -1;
  private long batch;
  private long bytes;

  HeldChanges(StoreSettings settings, String database) {
    this.database = requireNonNullElse(settings.options().receiptSchema(), database);
    writer = settings.writer().getBytes(UTF_8);
  }

  /** Takes what a binlog event says, and returns what can be passed on now. */
  List<FeedEvent> pass(@Nullable EventData data, List<FeedEvent> events, boolean ends) {
    if (data instanceof TableMapEventData map
        && map.getDatabase().equals(database)
        && map.getTable().equals(JdbcStore.RECEIPTS.name())) {
      receiptTable = map.getTableId();
    } else if (data instanceof UpdateRowsEventData update && update.getTableId() == receiptTable) {
      noteReceipt(update);
    }
    held.addAll(events);
    bytes += events.stream().mapToLong(FeedEvent::weight).sum();
    if (!ends && held.size() < MOST && bytes < Scale.BATCH_BYTES) {
      return List.of();
    }
    List<FeedEvent> released = held;
    if (batch > 0) {
      released.replaceAll(
          event ->
              event instanceof FeedEvent.Change change ? new FeedEvent.Echo(batch, change) : event);
    }
    held = new ArrayList<>();
    receiptTable = -1;
    batch = 0;
    bytes = 0;
    return released;
  }

  /** With minimal row images no receipt is recognised, which only costs reads. */
  private void noteReceipt(UpdateRowsEventData update) {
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
