package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.MariadbGtidEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.QueryEventDataDeserializer;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.jdbc.FeedSelfTestRow;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.FeedEvent;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns binlog events into feed events, once readers can see what the events changed.
 *
 * <p>Only the row events of {@link BinlogWatchedTables} are decoded. An event that cannot be
 * decoded becomes a {@link FeedEvent.DatasetInvalidated} for each table that it may concern. It
 * never becomes an exception, because the next session would meet the same event again.
 *
 * <p>The heartbeat is the feed's self-test, so its row takes the same path as a watched table's
 * rows up to the last step of {@link #readRows}. When a journal needs the author of each change,
 * this sync's own transactions also begin by writing the heartbeat row.
 */
final class BinlogToFeedEventConverter {
  // The flag of a MariaDB transaction that ends with XA PREPARE.
  private static final int PREPARED_XA = 64;

  private final List<Dataset> watched;
  private final Map<String, List<Column>> imaged;
  private final Key heartbeatKey;
  private final BinlogWatchedTables watchedTables;
  private final CommitVisibilityWaiter visibilityWaiter;
  private final BinlogAffectedTableFinder statementAnalyzer;
  private final BinlogOwnWriteDetectionBuffer held;
  private final FeedEvent.Author defaultAuthor;
  private final BinlogRowEventDecoder rowDecoder = new BinlogRowEventDecoder();

  // The state of the transaction being read. A table that is not watched maps to empty.
  private final Map<Long, Optional<NamedTable>> tablesById = new LinkedHashMap<>();
  private final Map<Long, BinlogJournalImageBuilder> imageBuilders = new HashMap<>();
  private Instant committedAt = Instant.EPOCH;
  private @Nullable String gtid;
  private @Nullable String transaction;
  private boolean prepared;
  private FeedEvent.Author author;

  /**
   * A watched table that a table map event has named. {@code columns} is empty if the event's
   * columns cannot be decoded.
   */
  private record NamedTable(Dataset dataset, Optional<BinlogTableMapEvent.Columns> columns) {}

  /**
   * A step that decodes bytes. It must not use a connection, because its exceptions are swallowed.
   */
  private interface Decoding<T> {
    T run() throws IOException;
  }

  BinlogToFeedEventConverter(
      MysqlConnectionFactory connectionFactory,
      SqlConnection sql,
      List<Dataset> watched,
      Map<String, List<Column>> imaged,
      FeedSelfTestRow heartbeat,
      BinlogOwnWriteDetectionBuffer held,
      boolean marksOwnTransactions) {
    defaultAuthor = marksOwnTransactions ? FeedEvent.Author.APPLICATION : FeedEvent.Author.UNKNOWN;
    author = defaultAuthor;
    this.watched = watched;
    this.imaged = imaged;
    this.held = held;
    heartbeatKey = heartbeat.key();
    MysqlCatalog catalog = new MysqlCatalog(sql);
    TableNameCaseSensitivity nameCase = TableNameCaseSensitivity.of(sql);
    watchedTables =
        new BinlogWatchedTables(
            catalog, nameCase, connectionFactory.database(), watched, heartbeat.schema());
    visibilityWaiter = new CommitVisibilityWaiter(sql, connectionFactory.dialect());
    statementAnalyzer =
        new BinlogAffectedTableFinder(
            nameCase,
            connectionFactory.database(),
            watched.stream().map(Dataset::name).toList(),
            catalog::indirectWriteSources);
  }

  /**
   * Reads the event that ends at {@code end}.
   *
   * @return whether reading could resume after this event without separating a row event from its
   *     table map
   */
  boolean read(UndecodedBinlogEvent event, BinlogPosition end, Consumer<FeedEvent> sink) {
    Consumer<List<FeedEvent>> hold = events -> held.add(events, sink);
    boolean boundary = false;
    switch (event.type()) {
      case MARIADB_GTID, GTID, ANONYMOUS_GTID, GTID_TAGGED -> begin(event, end);
      case TABLE_MAP -> hold.accept(readTableMap(event, end));
      case WRITE_ROWS,
          UPDATE_ROWS,
          DELETE_ROWS,
          EXT_WRITE_ROWS,
          EXT_UPDATE_ROWS,
          EXT_DELETE_ROWS,
          PARTIAL_UPDATE_ROWS_EVENT ->
          hold.accept(readRows(event, end));
      case QUERY -> {
        Optional<QueryEventData> query =
            decode(
                () ->
                    new QueryEventDataDeserializer()
                        .deserialize(BinlogDecompressor.plainBody(event)));
        hold.accept(
            query
                .map(found -> readStatement(found, end))
                .orElseGet(() -> invalidate(watched, end)));
        boundary = query.filter(found -> found.getSql().equals("BEGIN")).isEmpty();
      }
      case TRANSACTION_PAYLOAD -> {
        try {
          BinlogDecompressor.forEachEvent(event, inner -> read(inner, end, sink));
        } catch (IOException undecodable) {
          hold.accept(invalidate(watched, end));
        }
        boundary = true;
      }
      case INCIDENT, EXECUTE_LOAD_QUERY -> hold.accept(invalidate(watched, end));
      case UNKNOWN -> hold.accept(event.isIgnorable() ? List.of() : invalidate(namedTables(), end));
      case XID, XA_PREPARE, PREVIOUS_GTIDS, BINLOG_CHECKPOINT -> {
        tablesById.clear();
        boundary = true;
      }
      default -> {}
    }
    if (boundary) {
      held.release(sink);
    }
    return boundary;
  }

  private static <T> Optional<T> decode(Decoding<T> decoding) {
    try {
      return Optional.of(decoding.run());
    } catch (IOException | RuntimeException undecodable) {
      return Optional.empty();
    }
  }

  /**
   * Returns the tables that the transaction has named so far, or all watched tables if it has named
   * none.
   */
  private List<Dataset> namedTables() {
    return tablesById.isEmpty()
        ? watched
        : tablesById.values().stream().flatMap(Optional::stream).map(NamedTable::dataset).toList();
  }

  private List<FeedEvent> invalidate(Collection<Dataset> tables, BinlogPosition end) {
    List<Dataset> invalidated = tables.stream().filter(watched::contains).distinct().toList();
    invalidated.forEach(dataset -> visibilityWaiter.await(end, gtid, dataset, List.of()));
    return invalidated.stream()
        .<FeedEvent>map(dataset -> new FeedEvent.DatasetInvalidated(dataset.name()))
        .toList();
  }

  /** A transaction is named by where its first event ends, because it may have no GTID. */
  private void begin(UndecodedBinlogEvent event, BinlogPosition end) {
    transaction = end.file() + ":" + end.offset();
    tablesById.clear();
    imageBuilders.clear();
    committedAt = event.timestamp();
    gtid = null;
    prepared = false;
    author = defaultAuthor;
    if (event.type() == EventType.MARIADB_GTID) {
      decode(() -> new MariadbGtidEventDataDeserializer().deserialize(event.body()))
          .ifPresent(group -> prepared = (group.getFlags() & PREPARED_XA) != 0);
    } else if (event.type() != EventType.GTID_TAGGED) {
      decode(() -> new GtidEventDataDeserializer().deserialize(event.body()))
          .ifPresent(data -> begin(data, event.type() == EventType.GTID));
    }
  }

  private void begin(GtidEventData data, boolean hasGtid) {
    gtid = hasGtid ? data.getMySqlGtid().toString() : null;
    if (data.getImmediateCommitTimestamp() > 0) {
      committedAt = Instant.EPOCH.plus(data.getImmediateCommitTimestamp(), ChronoUnit.MICROS);
    }
  }

  private List<FeedEvent> readTableMap(UndecodedBinlogEvent event, BinlogPosition end) {
    BinlogTableMapEvent map = decode(() -> BinlogTableMapEvent.of(event)).orElse(null);
    if (map == null) {
      return invalidate(watched, end);
    }
    Optional<NamedTable> table =
        watchedTables.find(map).map(dataset -> new NamedTable(dataset, decode(map::columns)));
    tablesById.put(map.id(), table);
    imageBuilders.remove(map.id());
    return List.of();
  }

  private List<FeedEvent> readRows(UndecodedBinlogEvent event, BinlogPosition end) {
    long tableId = decode(() -> BinlogTableMapEvent.idOf(event.body())).orElse(-1L);
    if (!tablesById.containsKey(tableId)) {
      return invalidate(watched, end);
    }
    NamedTable table = tablesById.getOrDefault(tableId, Optional.empty()).orElse(null);
    if (table == null) {
      return List.of();
    }
    Dataset dataset = table.dataset();
    Optional<BinlogRowKeyExtractor> layout = watchedTables.layoutOf(dataset);
    List<FeedEvent> events =
        decode(
                () ->
                    changes(
                        event, dataset, table.columns().orElseThrow(), layout.orElseThrow(), end))
            .orElse(List.of(new FeedEvent.DatasetInvalidated(dataset.name())));
    List<Key> keys =
        events.stream()
            .filter(FeedEvent.Change.class::isInstance)
            .map(change -> ((FeedEvent.Change) change).key())
            .toList();
    if (!dataset.equals(BinlogWatchedTables.RECEIPTS)) {
      visibilityWaiter.await(end, gtid, dataset, keys);
      return events.stream()
          .map(each -> each instanceof FeedEvent.Image image ? image.by(author) : each)
          .toList();
    } else if (keys.contains(heartbeatKey) && EventType.isWrite(event.type())) {
      author = FeedEvent.Author.THIS_SYNC;
      // The transaction has deleted the row again, so there is no key to lock.
      visibilityWaiter.await(end, gtid, dataset, List.of());
      return List.of(new FeedEvent.Heartbeat());
    }
    return List.of();
  }

  private List<FeedEvent> changes(
      UndecodedBinlogEvent event,
      Dataset dataset,
      BinlogTableMapEvent.Columns columns,
      BinlogRowKeyExtractor layout,
      BinlogPosition end)
      throws IOException {
    EventData rows = rowDecoder.decode(event, columns.data());
    if (dataset.equals(BinlogWatchedTables.RECEIPTS)
        && rows instanceof UpdateRowsEventData update) {
      held.noteReceipt(update);
    }
    List<Column> wanted = imaged.get(dataset.name());
    // A prepared transaction gets no images, because it may still be rolled back. Its commit causes
    // a reconciliation scan.
    BinlogJournalImageBuilder imageBuilder =
        wanted == null || prepared
            ? null
            : imageBuilders.computeIfAbsent(
                columns.data().getTableId(),
                unused -> new BinlogJournalImageBuilder(wanted, columns));
    return new BinlogRowToChangeConverter(
            dataset.name(), layout, imageBuilder, committedAt, transaction, end)
        .read(rows);
  }

  private List<FeedEvent> readStatement(QueryEventData query, BinlogPosition end) {
    String text = query.getSql();
    prepared |= text.startsWith("XA START");
    if (text.equals("BEGIN") || text.equals("COMMIT")) {
      return List.of();
    } else if (text.startsWith("ROLLBACK")) {
      // A rollback is logged, with the rows that it undoes, if the transaction also wrote to a
      // table without transactions.
      return imaged.keySet().stream()
          .<FeedEvent>map(
              table ->
                  new FeedEvent.ImageLost(table, "the binlog holds changes that were rolled back"))
          .toList();
    }
    List<FeedEvent> events =
        statementAnalyzer.eventsOf(text, requireNonNullElse(query.getDatabase(), ""));
    if (!events.isEmpty()) {
      visibilityWaiter.await(end, gtid, watched.get(0), List.of());
      watchedTables.forgetLayouts();
    }
    return events;
  }
}
