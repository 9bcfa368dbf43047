package io.twinbase.postgres;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.jdbc.BackoffWaiter;
import io.twinbase.jdbc.HeartbeatRow;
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
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the slot, and between its messages looks at the catalog. */
final class WalFeed implements ChangeFeed {
  private static final Logger LOG = LoggerFactory.getLogger(WalFeed.class);
  private static final int MESSAGES_AT_A_TIME = 1000;
  private static final Duration LOOK_EVERY = Duration.ofSeconds(1);
  // The driver can wait for a message only a millisecond at a time, which is too costly for a quiet
  // database.
  private static final Duration ALERT = Duration.ofMillis(500);
  private static final Duration DOZE = Duration.ofMillis(20);

  // A commit with synchronous_commit off may not be on disk yet, and only what is on disk is sent.
  private static final String HEAD =
      """
      SELECT CASE WHEN pg_current_wal_insert_lsn() <= pg_current_wal_flush_lsn() THEN pg_current_wal_flush_lsn()
        ELSE pg_logical_emit_message(true, 'twinbase', '') END - '0/0', set_config('synchronous_commit', 'local', true)\
      """;

  private final String store;
  private final SqlConnection engine;
  private final SqlConnection own;
  private final String history;
  private final PostgresSchemaChangeDetector watch;
  private final PostgresConnectionFactory connectionFactory;
  private final ReplicationSlot slot;
  private final PostgresPublication publication;
  private final PgOutputDecoder output;
  private final WalOriginMessage origin;
  private final WalHeartbeat heartbeat;
  private final Queue<FeedEvent> opening = new ArrayDeque<>();
  private final AtomicLong looksWanted = new AtomicLong();
  private PostgresTransactionSnapshot snapshot;
  private long lookedAt = System.nanoTime() - LOOK_EVERY.toNanos();
  private long busyAt = System.nanoTime();
  private boolean locked;
  private String announced = "";
  private volatile WalStream stream;
  private volatile long looksDone = -1;
  private volatile long passed;
  private volatile boolean closed;

  /**
   * {@code engine} serves calls from the engine's thread, and {@code own} is the feed's to close.
   */
  WalFeed(
      StoreSettings settings,
      PostgresConnectionFactory connectionFactory,
      SqlConnection engine,
      SqlConnection own,
      OwnCommitTracker commits,
      WalOriginMessage origin,
      HeartbeatRow heartbeatRow,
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
    // It must be older than the slot, which reads the catalog as it was at each change.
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
              "its slot or publication is not the one that was last read, or has lost its log"));
    }
    long start = resumes ? saved.orElseThrow().lsn() : slot.renew();
    own.timeout(connectionFactory.silenceTimeout());
    // From here on, a wait for a lock holds up the changes to every table.
    own.execute("SET lock_timeout = '100ms'");
    watch =
        new PostgresSchemaChangeDetector(
            own, publication, tables, resumes ? saved.orElseThrow().tables() : null);
    snapshot = PostgresTransactionSnapshot.current(own);
    stream = new WalStream(settings.name(), connectionFactory, slot, publication, origin, start);
    heartbeat = new WalHeartbeat(settings, engine, heartbeatRow);
    List<Dataset> decoded =
        Stream.concat(datasets.stream(), Stream.of(JdbcStore.RECEIPTS.dataset())).toList();
    output =
        new PgOutputDecoder(
            decoded, imaged, watch::tablesOf, commits, origin, start, this::awaitVisible);
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    while (!opening.isEmpty()) {
      sink.accept(opening.remove());
    }
    long wanted = looksWanted.get();
    long before = output.reached();
    boolean looks =
        (wanted != looksDone && !locked) || System.nanoTime() - lookedAt > LOOK_EVERY.toNanos();
    try {
      looks = looks && look(sink);
      read(sink);
    } catch (Problem e) {
      if (closed) {
        return;
      }
      throw e;
    }
    if (looks || output.reached() != before) {
      announce(sink);
    }
    looksDone = looks ? wanted : looksDone;
    if (System.nanoTime() - busyAt > ALERT.toNanos()
        && (locked || looksWanted.get() == looksDone)) {
      LockSupport.parkNanos(DOZE.toNanos());
    }
  }

  private boolean look(Consumer<FeedEvent> sink) {
    lookedAt = System.nanoTime();
    requireNoStandby();
    try {
      List<FeedEvent> events = watch.detectChanges();
      if (!events.isEmpty()) {
        output.tablesChanged();
      }
      events.forEach(sink);
      locked = false;
    } catch (StoreRefusedException e) {
      if (!locked) {
        LOG.info(
            "Store {}: a table is locked, and joins or leaves the publication once it is free",
            store);
      }
      locked = true;
    }
    return !locked;
  }

  private void requireNoStandby() {
    PostgresPreflightChecker.whyAStandby(store, own)
        .ifPresent(
            problem -> {
              stream.close();
              throw problem;
            });
  }

  private void read(Consumer<FeedEvent> sink) {
    Consumer<FeedEvent> decoded =
        heartbeat.recognising(
            event -> {
              // A heartbeat does not suggest that more changes are about to come.
              busyAt = event instanceof FeedEvent.Heartbeat ? busyAt : System.nanoTime();
              sink.accept(event);
            });
    for (int count = 0; count < MESSAGES_AT_A_TIME && !closed; count++) {
      stream.reportNowAndThen();
      Optional<WalStream.Message> message = stream.poll();
      if (message.isEmpty()) {
        return;
      } else if (message.get() instanceof WalStream.Undecodable failure) {
        skip(failure, sink);
        return;
      }
      boolean hadImages = output.hasOpenImages();
      output.read(message.get(), decoded);
      if (hadImages && !output.hasOpenImages()) {
        announce(sink);
      }
    }
    busyAt = System.nanoTime();
  }

  /**
   * Moves past a change that the server cannot send, by creating the slot again. After a crash in
   * between, the next start finds that the new slot does not reach back, and reports the same gap.
   */
  private void skip(WalStream.Undecodable failure, Consumer<FeedEvent> sink) {
    stream.close();
    slot.awaitRelease(connectionFactory.silenceTimeout());
    long start = slot.renew();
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

  /** No position may come between an image and the end of its transaction. */
  private void announce(Consumer<FeedEvent> sink) {
    if (output.hasOpenImages()) {
      return;
    }
    String token = new WalPosition(output.reached(), history, watch.states()).token();
    if (!token.equals(announced)) {
      sink.accept(new FeedEvent.Position(token));
      announced = token;
    }
    passed = output.reached();
  }

  /**
   * The log shows a commit before readers see it, and for as long as it waits for a synchronous
   * standby.
   */
  private void awaitVisible(int xid) {
    BackoffWaiter.until(
        () -> snapshot.sees(xid),
        () -> {
          keepAlive();
          if (System.nanoTime() - lookedAt > 2 * LOOK_EVERY.toNanos()) {
            requireNoStandby();
          }
          snapshot = PostgresTransactionSnapshot.current(own);
        });
  }

  @Override
  public BooleanSupplier barrier() {
    long head = engine.number(HEAD);
    long look = looksWanted.incrementAndGet();
    stream.report();
    return () -> passed >= head && looksDone >= look;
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
    stream.reportNowAndThen();
  }

  @Override
  public void close() {
    closed = true;
    stream.close();
    own.close();
  }
}
