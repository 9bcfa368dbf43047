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
import io.twinbase.jdbc.HeartbeatRow;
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
 * rows up to the last step of {@link #readRows}. Where a journal needs to know, this sync's own
 * transactions begin with that row too.
 */
final class BinlogReader {
  // The flag of a MariaDB transaction that ends with XA PREPARE.
  private static final int PREPARED_XA = 64;

  private final List<Dataset> watched;
  private final Map<String, List<Column>> imaged;
  private final Key heartbeatKey;
  private final BinlogWatchedTables followed;
  private final CommitVisibilityWaiter visibilityWaiter;
  private final BinlogStatementAnalyzer statementAnalyzer;
  private final BinlogTransactionBuffer held;
  private final FeedEvent.Author unmarked;
  private final BinlogRowEventDecoder binlogRowEventDecoder = new BinlogRowEventDecoder();

  // The state of the transaction being read. A table that is not followed maps to empty.
  private final Map<Long, Optional<NamedTable>> tablesById = new LinkedHashMap<>();
  private final Map<Long, BinlogJournalImageBuilder> imageBuilders = new HashMap<>();
  private Instant committedAt = Instant.EPOCH;
  private @Nullable String gtid;
  private boolean prepared;
  private FeedEvent.Author author;

  /** A followed table that a table map has named. Its columns are empty if they are unreadable. */
  private record NamedTable(Dataset dataset, Optional<BinlogTableMapEvent.Columns> columns) {}

  /** Decodes bytes. It must not use a connection, because its exceptions are swallowed. */
  private interface Decoding<T> {
    T run() throws IOException;
  }

  BinlogReader(
      MysqlConnectionFactory connectionFactory,
      SqlConnection sql,
      List<Dataset> watched,
      Map<String, List<Column>> imaged,
      HeartbeatRow heartbeat,
      BinlogTransactionBuffer held,
      boolean marksOwnTransactions) {
    unmarked = marksOwnTransactions ? FeedEvent.Author.APPLICATION : FeedEvent.Author.UNKNOWN;
    author = unmarked;
    this.watched = watched;
    this.imaged = imaged;
    this.held = held;
    heartbeatKey = heartbeat.key();
    MysqlCatalog catalog = new MysqlCatalog(sql);
    TableNameCaseSensitivity nameCase = TableNameCaseSensitivity.of(sql);
    followed =
        new BinlogWatchedTables(
            catalog, nameCase, connectionFactory.database(), watched, heartbeat.schema());
    visibilityWaiter = new CommitVisibilityWaiter(sql, connectionFactory.dialect());
    statementAnalyzer =
        new BinlogStatementAnalyzer(
            nameCase,
            connectionFactory.database(),
            watched.stream().map(Dataset::name).toList(),
            catalog::indirectWriteSources);
  }

  /**
   * Reads the event that ends at {@code end}.
   *
   * @return whether a reader could start after the event, as no row event then lacks its table map
   */
  boolean read(BinlogEvent event, BinlogPosition end, Consumer<FeedEvent> sink) {
    Consumer<List<FeedEvent>> hold = events -> held.add(events, sink);
    boolean boundary = false;
    switch (event.type()) {
      case MARIADB_GTID, GTID, ANONYMOUS_GTID, GTID_TAGGED -> begin(event);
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
            query.map(found -> readStatement(found, end)).orElseGet(() -> doubt(watched, end)));
        boundary = query.filter(found -> found.getSql().equals("BEGIN")).isEmpty();
      }
      case TRANSACTION_PAYLOAD -> {
        try {
          BinlogDecompressor.forEachEvent(event, inner -> read(inner, end, sink));
        } catch (IOException undecodable) {
          hold.accept(doubt(watched, end));
        }
        boundary = true;
      }
      case INCIDENT, EXECUTE_LOAD_QUERY -> hold.accept(doubt(watched, end));
      case UNKNOWN -> hold.accept(event.isIgnorable() ? List.of() : doubt(namedTables(), end));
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

  /** The tables that the transaction has named so far, or all if it has named none. */
  private List<Dataset> namedTables() {
    return tablesById.isEmpty()
        ? watched
        : tablesById.values().stream().flatMap(Optional::stream).map(NamedTable::dataset).toList();
  }

  private List<FeedEvent> doubt(Collection<Dataset> tables, BinlogPosition end) {
    List<Dataset> doubted = tables.stream().filter(watched::contains).distinct().toList();
    doubted.forEach(dataset -> visibilityWaiter.await(end, gtid, dataset, List.of()));
    return doubted.stream()
        .<FeedEvent>map(dataset -> new FeedEvent.DatasetInvalidated(dataset.name()))
        .toList();
  }

  private void begin(BinlogEvent event) {
    tablesById.clear();
    imageBuilders.clear();
    committedAt = event.timestamp();
    gtid = null;
    prepared = false;
    author = unmarked;
    if (event.type() == EventType.MARIADB_GTID) {
      decode(() -> new MariadbGtidEventDataDeserializer().deserialize(event.body()))
          .ifPresent(group -> prepared = (group.getFlags() & PREPARED_XA) != 0);
    } else if (event.type() != EventType.GTID_TAGGED) {
      decode(() -> new GtidEventDataDeserializer().deserialize(event.body()))
          .ifPresent(transaction -> begin(transaction, event.type() == EventType.GTID));
    }
  }

  private void begin(GtidEventData transaction, boolean hasGtid) {
    gtid = hasGtid ? transaction.getMySqlGtid().toString() : null;
    if (transaction.getImmediateCommitTimestamp() > 0) {
      committedAt =
          Instant.EPOCH.plus(transaction.getImmediateCommitTimestamp(), ChronoUnit.MICROS);
    }
  }

  private List<FeedEvent> readTableMap(BinlogEvent event, BinlogPosition end) {
    BinlogTableMapEvent map = decode(() -> BinlogTableMapEvent.of(event)).orElse(null);
    if (map == null) {
      return doubt(watched, end);
    }
    Optional<NamedTable> table =
        followed.find(map).map(dataset -> new NamedTable(dataset, decode(map::columns)));
    tablesById.put(map.id(), table);
    imageBuilders.remove(map.id());
    return List.of();
  }

  private List<FeedEvent> readRows(BinlogEvent event, BinlogPosition end) {
    long tableId = decode(() -> BinlogTableMapEvent.idOf(event.body())).orElse(-1L);
    if (!tablesById.containsKey(tableId)) {
      return doubt(watched, end);
    }
    NamedTable table = tablesById.getOrDefault(tableId, Optional.empty()).orElse(null);
    if (table == null) {
      return List.of();
    }
    Dataset dataset = table.dataset();
    Optional<BinlogRowKeyExtractor> layout = followed.layoutOf(dataset);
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
      BinlogEvent event,
      Dataset dataset,
      BinlogTableMapEvent.Columns columns,
      BinlogRowKeyExtractor layout,
      BinlogPosition end)
      throws IOException {
    EventData rows = binlogRowEventDecoder.decode(event, columns.data());
    if (dataset.equals(BinlogWatchedTables.RECEIPTS)
        && rows instanceof UpdateRowsEventData update) {
      held.noteReceipt(update);
    }
    List<Column> wanted = imaged.get(dataset.name());
    // A prepared transaction may yet be rolled back, and its commit causes a rescan.
    BinlogJournalImageBuilder imageBuilder =
        wanted == null || prepared
            ? null
            : imageBuilders.computeIfAbsent(
                columns.data().getTableId(),
                unused -> new BinlogJournalImageBuilder(wanted, columns));
    return new BinlogRowEventReader(dataset.name(), layout, imageBuilder, committedAt, end)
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
      followed.forgetLayouts();
    }
    return events;
  }
}
