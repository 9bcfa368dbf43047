package io.twinbase.postgres;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.jdbc.BackoffConditionPoller;
import io.twinbase.jdbc.FeedSelfTestRow;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.StoreSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A change feed that reads the WAL through a replication slot. Between messages, it polls the
 * catalog for schema changes.
 */
final class WalFeed implements ChangeFeed {
  private static final Logger LOG = LoggerFactory.getLogger(WalFeed.class);
  private static final int MESSAGES_AT_A_TIME = 1000;
  private static final Duration SCHEMA_CHECK_INTERVAL = Duration.ofSeconds(1);
  // The server sends only WAL that is on disk, which a commit with synchronous_commit off may not
  // be yet. If there is such WAL, this query forces a flush by committing a message.
  private static final String HEAD =
      """
      SELECT CASE WHEN pg_current_wal_insert_lsn() <= pg_current_wal_flush_lsn() THEN pg_current_wal_flush_lsn()
        ELSE pg_logical_emit_message(true, 'twinbase', '') END - '0/0', set_config('synchronous_commit', 'local', true)\
      """;

  private final String store;
  private final SqlConnection engine;
  private final SqlConnection own;
  private final String history;
  private final PostgresSchemaChangeDetector schemaDetector;
  private final PostgresConnectionFactory connectionFactory;
  private final ReplicationSlot slot;
  private final PostgresPublication publication;
  private final PgOutputDecoder output;
  private final OwnTransactionWalMarker origin;
  private final WalFeedSelfTest heartbeat;
  private final Queue<FeedEvent> opening = new ArrayDeque<>();
  private final AtomicLong schemaChecksWanted = new AtomicLong();
  private PostgresTransactionSnapshot snapshot;
  private long schemaCheckedAt = System.nanoTime() - SCHEMA_CHECK_INTERVAL.toNanos();
  private boolean locked;
  private String announced = "";
  private volatile WalStream stream;
  private volatile long schemaChecksDone = -1;
  private volatile long passed;

  /** Like {@link #passed}, without waiting for the end of a series of messages. */
  private volatile long delivered;

  private final AtomicBoolean isFlushWanted = new AtomicBoolean();
  private volatile boolean closed;

  /**
   * Creates the feed. {@code engine} serves calls from the engine's thread. The feed owns and
   * closes the connection {@code own}.
   */
  WalFeed(
      StoreSettings settings,
      PostgresConnectionFactory connectionFactory,
      SqlConnection engine,
      SqlConnection own,
      OwnCommitTracker commits,
      OwnTransactionWalMarker origin,
      FeedSelfTestRow feedSelfTestRow,
      List<Dataset> datasets,
      Map<String, List<Column>> imaged,
      @Nullable String position) {
    store = settings.name();
    this.engine = engine;
    this.own = own;
    this.origin = origin;
    List<String> tables = datasets.stream().map(Dataset::name).toList();
    this.connectionFactory = connectionFactory;
    slot = new ReplicationSlot(settings, own);
    slot.awaitRelease(connectionFactory.silenceTimeout());
    // The publication must be created before the slot, because the slot reads the catalog as it was
    // at each change.
    publication = new PostgresPublication(settings, own);
    publication.publish(tables);
    history = WalPosition.history(own, publication);
    Optional<WalPosition> saved = Optional.ofNullable(position).flatMap(WalPosition::parse);
    boolean resumes =
        saved
            .filter(last -> last.history().equals(history) && slot.reachesBackTo(last.lsn()))
            .isPresent();
    if (position != null && !resumes) {
      opening.add(
          new FeedEvent.HistoryLost(
              "its replication slot or publication was dropped or replaced, or the slot no longer"
                  + " has the WAL for the saved position"));
    }
    long start = resumes ? saved.orElseThrow().lsn() : slot.recreate();
    own.timeout(connectionFactory.silenceTimeout());
    // From here on, waiting for a lock would delay the changes of every table.
    own.execute("SET lock_timeout = '100ms'");
    schemaDetector =
        new PostgresSchemaChangeDetector(
            own, publication, tables, resumes ? saved.orElseThrow().tables() : null);
    snapshot = PostgresTransactionSnapshot.current(own);
    stream = new WalStream(settings.name(), connectionFactory, slot, publication, origin, start);
    heartbeat = new WalFeedSelfTest(settings, engine, feedSelfTestRow);
    List<Dataset> decoded =
        Stream.concat(datasets.stream(), Stream.of(JdbcStore.RECEIPTS.dataset())).toList();
    output =
        new PgOutputDecoder(
            decoded, imaged, schemaDetector::tablesOf, commits, origin, start, this::awaitVisible);
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    while (!opening.isEmpty()) {
      sink.accept(opening.remove());
    }
    long wanted = schemaChecksWanted.get();
    long before = output.reached();
    boolean checksSchema =
        (wanted != schemaChecksDone && !locked)
            || System.nanoTime() - schemaCheckedAt > SCHEMA_CHECK_INTERVAL.toNanos();
    boolean isDrained;
    try {
      checksSchema = checksSchema && checkSchema(sink);
      isDrained = read(sink);
    } catch (Problem e) {
      if (closed) {
        return;
      }
      throw e;
    }
    if (checksSchema || output.reached() != before) {
      announce(sink);
    }
    schemaChecksDone = checksSchema ? wanted : schemaChecksDone;
    // A barrier that comes later asks the server for a keep-alive, which ends the wait.
    if (isDrained && (locked || schemaChecksWanted.get() == schemaChecksDone)) {
      stream.awaitInput();
    }
  }

  private boolean checkSchema(Consumer<FeedEvent> sink) {
    schemaCheckedAt = System.nanoTime();
    requireNoStandby();
    try {
      List<FeedEvent> events = schemaDetector.detectChanges();
      if (!events.isEmpty()) {
        output.tablesChanged();
      }
      events.forEach(sink);
      locked = false;
    } catch (StoreRefusedException e) {
      if (!locked) {
        LOG.info(
            "Store {}: a table is locked, so Twinbase will add it to the publication or remove it"
                + " when the lock is released",
            store);
      }
      locked = true;
    }
    return !locked;
  }

  private void requireNoStandby() {
    PostgresPreflightChecker.synchronousStandbyProblem(store, own)
        .ifPresent(
            problem -> {
              stream.close();
              throw problem;
            });
  }

  private void flushIfWanted() {
    if (isFlushWanted.get()) {
      isFlushWanted.set(false);
      own.number(HEAD);
      stream.report();
    }
  }

  /** Reads some messages, and returns whether the server had no more to send. */
  private boolean read(Consumer<FeedEvent> sink) {
    Consumer<FeedEvent> decoded = heartbeat.recognising(sink);
    for (int count = 0; count < MESSAGES_AT_A_TIME && !closed; count++) {
      stream.reportIfDue();
      Optional<WalStream.Message> message = stream.poll();
      if (message.isEmpty()) {
        return true;
      } else if (message.get() instanceof WalStream.Undecodable failure) {
        skip(failure, sink);
        return false;
      }
      boolean hadImages = output.hasOpenImages();
      output.read(message.get(), decoded);
      delivered = output.reached();
      flushIfWanted();
      if (hadImages && !output.hasOpenImages()) {
        announce(sink);
      }
    }
    return false;
  }

  /**
   * Moves past a change that the server cannot send, by recreating the replication slot. If
   * Twinbase crashes in between, the next start finds that the new slot does not reach back to the
   * saved position, and also reports lost history.
   */
  private void skip(WalStream.Undecodable failure, Consumer<FeedEvent> sink) {
    stream.close();
    slot.awaitRelease(connectionFactory.silenceTimeout());
    long start = slot.recreate();
    own.timeout(connectionFactory.silenceTimeout());
    stream = new WalStream(store, connectionFactory, slot, publication, origin, start);
    if (closed) {
      stream.close();
    }
    output.skipTo(start, heartbeat.recognising(sink));
    sink.accept(
        new FeedEvent.HistoryLost(
            "the server cannot decode a change in its WAL (SQLSTATE " + failure.sqlState() + ")"));
  }

  /**
   * Emits the current position, unless it would fall between a row image and the end of that
   * image's transaction.
   */
  private void announce(Consumer<FeedEvent> sink) {
    if (output.hasOpenImages()) {
      return;
    }
    String token = new WalPosition(output.reached(), history, schemaDetector.states()).token();
    if (!token.equals(announced)) {
      sink.accept(new FeedEvent.Position(token));
      announced = token;
    }
    passed = output.reached();
  }

  /**
   * Waits until a transaction is visible to readers. The WAL shows a commit earlier, and the gap
   * lasts for as long as the commit waits for a synchronous standby.
   */
  private void awaitVisible(int xid) {
    BackoffConditionPoller.until(
        () -> snapshot.sees(xid),
        () -> {
          keepAlive();
          if (System.nanoTime() - schemaCheckedAt > 2 * SCHEMA_CHECK_INTERVAL.toNanos()) {
            requireNoStandby();
          }
          snapshot = PostgresTransactionSnapshot.current(own);
        });
  }

  @Override
  public BooleanSupplier barrier() {
    long head = engine.number(HEAD);
    long check = schemaChecksWanted.incrementAndGet();
    stream.report();
    return () -> passed >= head && schemaChecksDone >= check;
  }

  /**
   * A snapshot sees only commits that were in the WAL before its first query ran. If the feed has
   * not reached that position, the end of the WAL may have yet to be flushed. The snapshot is
   * read-only, so the feed's thread does that, once the server's keep-alive has woken it.
   */
  @Override
  public BooleanSupplier snapshotBarrier() {
    long head = engine.number("SELECT pg_current_wal_insert_lsn() - '0/0'");
    if (delivered < head) {
      isFlushWanted.set(true);
      stream.report();
    }
    return () -> delivered >= head;
  }

  @Override
  public boolean sendHeartbeat() {
    return heartbeat.send();
  }

  @Override
  public void acknowledge(String position) {
    stream.confirm(WalPosition.parse(position).orElseThrow().lsn());
  }

  @Override
  public void keepAlive() {
    stream.reportIfDue();
  }

  @Override
  public void close() {
    closed = true;
    stream.close();
    own.close();
  }
}
