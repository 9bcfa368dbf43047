package io.twinbase.mysql;

import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.RotateEventData;
import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.jdbc.FeedSelfTestRow;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A change feed that reads the binlog as a replica does. A position has the form {@code SERVER_ID
 * FILE_CREATION_TIME OFFSET FILE}.
 */
final class BinlogFeed implements ChangeFeed {
  private static final Pattern TOKEN = Pattern.compile("(\\d+) (\\d+) (\\d+) (.+)");
  // The protocol has four bytes for a reader's start offset. Only the last transactions of a file
  // can end beyond this limit.
  private static final long LAST_START_OFFSET = 0xFFFF_FFFFL;

  private final String store;
  private final SqlConnection engine;
  private final SqlConnection own;
  private final String serverId;
  private final String statusQuery;
  private final boolean mariaDb;
  private final BinlogToFeedEventConverter reader;
  private final FeedSelfTestRow heartbeat;
  private final boolean logsReceipts;
  private final BinaryLogClient client;
  private final List<FeedEvent> opening = new ArrayList<>();
  private BinlogPosition read;
  private long fileCreatedAt;
  private volatile @Nullable BinlogPosition reached;
  private volatile boolean closed;

  /**
   * Creates the feed. {@code engine} serves calls from the engine's thread, and the feed opens
   * another connection for its own thread.
   */
  BinlogFeed(
      StoreSettings settings,
      MysqlConnectionFactory connectionFactory,
      SqlConnection engine,
      List<Dataset> datasets,
      Map<String, List<Column>> imaged,
      FeedSelfTestRow heartbeat,
      @Nullable String position) {
    store = settings.name();
    this.heartbeat = heartbeat;
    this.engine = engine;
    logsReceipts =
        ServerBinlogFilterSettings.of(engine)
            .settingThatExcludes(
                requireNonNullElse(heartbeat.schema(), connectionFactory.database()))
            .isEmpty();
    serverId = engine.strings("SELECT @@server_id").get(0);
    MysqlServerVersion version = MysqlServerVersion.of(engine);
    mariaDb = version.isMariaDb();
    statusQuery = BinlogPosition.statusQuery(engine);
    Optional<BinlogPosition> saved =
        Optional.ofNullable(position).flatMap(token -> stillInLog(connectionFactory, token));
    BinlogPosition start =
        saved.orElseGet(
            () ->
                mariaDb
                    ? BinlogPosition.visibleInMariaDb(engine)
                    : BinlogPosition.head(engine, statusQuery));
    if (position != null && saved.isEmpty()) {
      opening.add(
          new FeedEvent.HistoryLost(
              "the saved position has been purged from its binlog, or belongs to another server"));
    }
    fileCreatedAt = connectionFactory.binlogCreationTime(start.file());
    opening.add(token(start));
    read = start;
    client = connectionFactory.binlogClient(start);
    // From MariaDB 11.4, offsets are computed by adding up event lengths, so the server must not
    // omit any event.
    client.setUseSendAnnotateRowsEvent(mariaDb && version.isAtLeast(11, 4));
    own = connectionFactory.connect();
    own.timeout(connectionFactory.silenceTimeout());
    reader =
        new BinlogToFeedEventConverter(
            connectionFactory,
            own,
            datasets,
            imaged,
            heartbeat,
            new BinlogOwnWriteDetectionBuffer(settings.writer()),
            settings.options().keepsReceipts());
  }

  private Optional<BinlogPosition> stillInLog(
      MysqlConnectionFactory connectionFactory, String position) {
    Matcher token = TOKEN.matcher(position);
    if (!token.matches() || !token.group(1).equals(serverId)) {
      return Optional.empty();
    }
    BinlogPosition saved = new BinlogPosition(token.group(4), Long.parseLong(token.group(3)));
    boolean kept =
        engine
            .query(
                "SHOW BINARY LOGS",
                row -> row.getString(1).equals(saved.file()) && row.getLong(2) >= saved.offset())
            .contains(true);
    return kept
            && Long.toString(connectionFactory.binlogCreationTime(saved.file()))
                .equals(token.group(2))
        ? Optional.of(saved)
        : Optional.empty();
  }

  private FeedEvent token(BinlogPosition position) {
    return new FeedEvent.Position(
        serverId + " " + fileCreatedAt + " " + position.offset() + " " + position.file());
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    opening.forEach(sink);
    reached = read;
    Listener listener = new Listener(sink);
    client.registerEventListener(listener);
    client.registerLifecycleListener(listener);
    try {
      client.connect();
    } catch (IOException e) {
      listener.fail(e);
    }
    if (!closed) {
      Exception fault = listener.fault;
      // Match the message, because MySQL uses the same error number for a purged binlog.
      if (fault != null
          && String.valueOf(fault.getMessage()).contains("same server_uuid/server_id")) {
        throw Problem.superseded(
            "The serverId of store " + store + " is in use by another reader of its binlog.",
            "Give each binlog reader a different serverId, or remove serverId from the store's"
                + " URL.");
      }
      throw fault instanceof RuntimeException ours
          ? ours
          : Problem.unreachable(
              "The binlog connection to store "
                  + store
                  + " was lost"
                  + (fault == null ? "" : ": " + fault.getMessage())
                  + ".",
              "Check that the server is running.",
              fault);
    }
  }

  @Override
  public BooleanSupplier barrier() {
    BinlogPosition head = BinlogPosition.head(engine, statusQuery);
    return () -> {
      BinlogPosition now = reached;
      return now != null && now.compareTo(head) >= 0;
    };
  }

  /**
   * Writes a heartbeat, unless it could not come back as a row event. That is the case if the
   * receipts' database is not logged, or if this session logs statements or nothing.
   */
  @Override
  public boolean sendHeartbeat() {
    if (!logsReceipts
        || engine.number("SELECT @@session.sql_log_bin AND @@session.binlog_format <> 'STATEMENT'")
            == 0) {
      return false;
    }
    heartbeat.write().run();
    return true;
  }

  /** MariaDB logs whole seconds. MySQL logs microseconds. */
  @Override
  public Duration timestampPrecision() {
    return mariaDb ? Duration.ofMillis(999) : Duration.ZERO;
  }

  @Override
  public void close() {
    closed = true;
    own.close();
    MysqlConnectionFactory.disconnect(client);
  }

  /**
   * Receives the client's events, and ends the stream at the first exception. The client itself
   * would log a listener's exception and keep reading.
   */
  private final class Listener extends BinaryLogClient.AbstractLifecycleListener
      implements BinaryLogClient.EventListener {
    private final Consumer<FeedEvent> sink;
    private @Nullable Exception fault;

    Listener(Consumer<FeedEvent> sink) {
      this.sink = sink;
    }

    @Override
    public void onEvent(Event event) {
      if (closed || fault != null) {
        MysqlConnectionFactory.disconnect(client);
        return;
      }
      try {
        EventHeaderV4 header = event.getHeader();
        if (event.getData() instanceof RotateEventData rotate) {
          read = new BinlogPosition(rotate.getBinlogFilename(), rotate.getBinlogPosition());
        } else if (header.getEventType() == EventType.FORMAT_DESCRIPTION) {
          fileCreatedAt = header.getTimestamp();
          // The first event of a file is sent again on each start, without its position.
          if (header.getNextPosition() > 0) {
            read = new BinlogPosition(read.file(), header.getNextPosition());
            reached = read;
          }
        } else {
          process(new UndecodedBinlogEvent(event));
        }
      } catch (RuntimeException e) {
        fail(e);
      }
    }

    private void process(UndecodedBinlogEvent event) {
      if (event.isAtReadPosition()) {
        read = new BinlogPosition(read.file(), event.endAfter(read.offset()));
        if (reader.read(event, read, sink) && read.offset() <= LAST_START_OFFSET) {
          sink.accept(token(read));
        }
        reached = read;
      }
    }

    /** Treats the failure as a connection error, because the client decodes no event's body. */
    @Override
    public void onEventDeserializationFailure(BinaryLogClient source, Exception e) {
      fail(e);
    }

    @Override
    public void onCommunicationFailure(BinaryLogClient source, Exception e) {
      fail(e);
    }

    void fail(Exception e) {
      fault = requireNonNullElse(fault, e);
      MysqlConnectionFactory.disconnect(client);
    }
  }
}
