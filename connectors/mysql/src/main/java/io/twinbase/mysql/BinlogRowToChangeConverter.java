package io.twinbase.mysql;

import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import io.twinbase.core.value.Key;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.FeedEvent.Kind;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns the rows of one decoded row event into changes, and into images for a journal. */
final class BinlogRowToChangeConverter {
  private final String table;
  private final BinlogRowKeyExtractor layout;
  private final @Nullable BinlogJournalImageBuilder imageBuilder;
  private final Instant committedAt;
  private final @Nullable String transaction;
  private final BinlogPosition end;
  private final List<FeedEvent> events = new ArrayList<>();

  BinlogRowToChangeConverter(
      String table,
      BinlogRowKeyExtractor layout,
      @Nullable BinlogJournalImageBuilder imageBuilder,
      Instant committedAt,
      @Nullable String transaction,
      BinlogPosition end) {
    this.transaction = transaction;
    this.table = table;
    this.layout = layout;
    this.imageBuilder = imageBuilder;
    this.committedAt = committedAt;
    this.end = end;
  }

  List<FeedEvent> read(EventData data) {
    if (data instanceof WriteRowsEventData inserts) {
      addEach(Kind.TOUCHED, inserts.getRows(), inserts.getIncludedColumns());
    } else if (data instanceof DeleteRowsEventData deletes) {
      addEach(Kind.DELETED, deletes.getRows(), deletes.getIncludedColumns());
    } else {
      addUpdates((UpdateRowsEventData) data);
    }
    return events;
  }

  private void addEach(Kind kind, List<Serializable[]> rows, BitSet included) {
    rows.forEach(
        row -> add(kind, layout.keyOf(row, included, Optional.empty()), true, row, included, null));
  }

  private void addUpdates(UpdateRowsEventData rows) {
    for (Map.Entry<Serializable[], Serializable[]> row : rows.getRows()) {
      Optional<Key> before =
          layout.keyOf(row.getKey(), rows.getIncludedColumnsBeforeUpdate(), Optional.empty());
      Optional<Key> after = layout.keyOf(row.getValue(), rows.getIncludedColumns(), before);
      if (!before.equals(after)) {
        add(Kind.REKEYED, before, false, row.getKey(), rows.getIncludedColumnsBeforeUpdate(), null);
        add(Kind.TOUCHED, after, true, row.getValue(), rows.getIncludedColumns(), null);
      } else {
        List<String> changed =
            layout.changedColumns(
                row.getKey(),
                rows.getIncludedColumnsBeforeUpdate(),
                row.getValue(),
                rows.getIncludedColumns());
        add(Kind.TOUCHED, after, false, row.getValue(), rows.getIncludedColumns(), changed);
      }
    }
  }

  private void add(
      Kind kind,
      Optional<Key> key,
      boolean isNew,
      Serializable[] row,
      BitSet included,
      @Nullable List<String> changed) {
    if (key.isEmpty()) {
      events.add(new FeedEvent.DatasetInvalidated(table));
      return;
    }
    FeedEvent.Change change =
        new FeedEvent.Change(table, key.get(), kind, committedAt, transaction).withColumns(changed);
    events.add(change);
    if (imageBuilder != null) {
      events.add(imageBuilder.image(change, isNew, row, included, end.file() + ":" + end.offset()));
    }
  }
}
