package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.MariadbGtidEventData;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.jdbc.Sql;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.FeedEvent.Kind;
import java.io.Serializable;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Turns binlog events into feed events. Whatever it cannot read becomes a doubt. */
final class BinlogReader {
  private static final Set<EventType> OPAQUE =
      EnumSet.of(
          EventType.UNKNOWN,
          EventType.INCIDENT,
          EventType.TRANSACTION_PAYLOAD,
          EventType.PARTIAL_UPDATE_ROWS_EVENT,
          EventType.EXECUTE_LOAD_QUERY);

  // The flag of a MariaDB transaction that ends with XA PREPARE.
  private static final int PREPARED_XA = 64;

  private final String database;
  private final MysqlCatalog catalog;
  private final Visibility visibility;
  private final Statements statements;
  private final Map<String, List<Column>> imaged;
  private final Map<String, Dataset> datasets = new LinkedHashMap<>();
  private final Map<String, Optional<RowImages>> layouts = new HashMap<>();

  // Of the transaction being read.
  private final Map<Long, Optional<Dataset>> tablesById = new LinkedHashMap<>();
  private Instant committedAt = Instant.EPOCH;
  private @Nullable String gtid;
  private final Map<Long, Imager> imagers = new HashMap<>();
  private boolean prepared;

  BinlogReader(Server server, Sql sql, List<Dataset> watched, Map<String, List<Column>> imaged) {
    this.imaged = imaged;
    database = server.database();
    catalog = new MysqlCatalog(sql);
    visibility = new Visibility(sql, server.dialect());
    watched.forEach(dataset -> datasets.put(dataset.name(), dataset));
    statements = new Statements(database, datasets.keySet(), catalog::detours);
  }

  /** What an event says, once readers can see it. {@code end} is where the event ends. */
  List<FeedEvent> read(EventHeaderV4 header, @Nullable EventData data, BinlogPosition end) {
    EventType type = header.getEventType();
    if (type == EventType.MARIADB_GTID
        || type == EventType.GTID
        || type == EventType.ANONYMOUS_GTID
        || type == EventType.GTID_TAGGED) {
      begin(header, data);
    } else if (data instanceof TableMapEventData map) {
      Dataset dataset = map.getDatabase().equals(database) ? datasets.get(map.getTable()) : null;
      tablesById.put(map.getTableId(), Optional.ofNullable(dataset));
      // A prepared transaction may yet be rolled back, and its commit is a doubt.
      if (dataset != null && imaged.containsKey(dataset.name()) && !prepared) {
        imagers.put(map.getTableId(), new Imager(imaged.get(dataset.name()), map));
      }
    } else if (data instanceof WriteRowsEventData rows) {
      return changes(
          rows.getTableId(), end, each(Kind.TOUCHED, rows.getRows(), rows.getIncludedColumns()));
    } else if (data instanceof DeleteRowsEventData rows) {
      return changes(
          rows.getTableId(), end, each(Kind.DELETED, rows.getRows(), rows.getIncludedColumns()));
    } else if (data instanceof UpdateRowsEventData rows) {
      return changes(rows.getTableId(), end, (images, keys) -> updated(rows, images, keys));
    } else if (data instanceof QueryEventData query
        && !query.getSql().equals("BEGIN")
        && !query.getSql().equals("COMMIT")) {
      return statement(query, end);
    } else if (type == null || OPAQUE.contains(type)) {
      return unreadable(end);
    }
    return List.of();
  }

  /** Doubts the tables that the transaction has named, or all if it has named none. */
  List<FeedEvent> unreadable(BinlogPosition end) {
    Collection<Dataset> doubted =
        tablesById.isEmpty()
            ? datasets.values()
            : tablesById.values().stream().flatMap(Optional::stream).toList();
    doubted.forEach(dataset -> visibility.await(end, gtid, dataset, List.of()));
    return doubted.stream().<FeedEvent>map(dataset -> new FeedEvent.Doubt(dataset.name())).toList();
  }

  private void begin(EventHeaderV4 header, @Nullable EventData data) {
    tablesById.clear();
    imagers.clear();
    prepared = data instanceof MariadbGtidEventData group && (group.getFlags() & PREPARED_XA) != 0;
    committedAt = Instant.ofEpochMilli(header.getTimestamp());
    gtid = null;
    if (data instanceof GtidEventData transaction) {
      gtid = header.getEventType() == EventType.GTID ? transaction.getMySqlGtid().toString() : null;
      if (transaction.getImmediateCommitTimestamp() > 0) {
        committedAt =
            Instant.EPOCH.plus(transaction.getImmediateCommitTimestamp(), ChronoUnit.MICROS);
      }
    }
  }

  private static BiConsumer<RowImages, Keys> each(
      Kind kind, List<Serializable[]> rows, BitSet included) {
    return (images, keys) ->
        rows.forEach(
            row ->
                keys.add(kind, images.keyOf(row, included, Optional.empty()), true, row, included));
  }

  private static void updated(UpdateRowsEventData rows, RowImages images, Keys keys) {
    for (Map.Entry<Serializable[], Serializable[]> row : rows.getRows()) {
      Optional<Key> before =
          images.keyOf(row.getKey(), rows.getIncludedColumnsBeforeUpdate(), Optional.empty());
      Optional<Key> after = images.keyOf(row.getValue(), rows.getIncludedColumns(), before);
      if (!before.equals(after)) {
        keys.add(Kind.REKEYED, before, false, row.getKey(), rows.getIncludedColumnsBeforeUpdate());
      }
      keys.add(
          Kind.TOUCHED, after, !before.equals(after), row.getValue(), rows.getIncludedColumns());
    }
  }

  private List<FeedEvent> changes(
      long tableId, BinlogPosition end, BiConsumer<RowImages, Keys> decode) {
    Dataset dataset = tablesById.getOrDefault(tableId, Optional.empty()).orElse(null);
    if (dataset == null) {
      return List.of();
    }
    Keys keys = new Keys(dataset.name(), imagers.get(tableId), end);
    // Today's layout may not be the event's. The statement that changed it follows, and brings a
    // doubt.
    layouts
        .computeIfAbsent(
            dataset.name(),
            name -> catalog.describe(name).map(table -> new RowImages(dataset, table)))
        .ifPresent(images -> decode.accept(images, keys));
    visibility.await(end, gtid, dataset, keys.known);
    return keys.events;
  }

  private List<FeedEvent> statement(QueryEventData query, BinlogPosition end) {
    prepared |= query.getSql().startsWith("XA START");
    if (query.getSql().startsWith("ROLLBACK")) {
      // It is logged, with the rows that it undoes, if the transaction also wrote to a table that
      // has none.
      return imaged.keySet().stream()
          .<FeedEvent>map(
              table ->
                  new FeedEvent.ImageLost(table, "the binlog holds changes that were rolled back"))
          .toList();
    }
    List<FeedEvent> events =
        statements.eventsOf(query.getSql(), requireNonNullElse(query.getDatabase(), ""));
    if (!events.isEmpty()) {
      visibility.await(end, gtid, datasets.values().iterator().next(), List.of());
      layouts.clear();
    }
    return events;
  }

  /** The keys of one rows event. */
  private final class Keys {
    final List<Key> known = new ArrayList<>();
    final List<FeedEvent> events = new ArrayList<>();
    private final String table;
    private final @Nullable Imager imager;
    private final BinlogPosition end;

    Keys(String table, @Nullable Imager imager, BinlogPosition end) {
      this.imager = imager;
      this.end = end;
      this.table = table;
    }

    void add(Kind kind, Optional<Key> key, boolean isNew, Serializable[] row, BitSet included) {
      if (key.isEmpty()) {
        events.add(new FeedEvent.Doubt(table));
        return;
      }
      FeedEvent.Change change = new FeedEvent.Change(table, key.get(), kind, committedAt);
      known.add(key.get());
      events.add(change);
      if (imager != null) {
        events.add(imager.image(change, isNew, row, included, end.file() + ":" + end.offset()));
      }
    }
  }
}
