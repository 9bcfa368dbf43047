package io.twinbase.sqlite;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.NullKeyRowReporter;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A change feed that polls the log table that the triggers fill. SQLite has one writer at a time,
 * so the log is in commit order, and a committed row is visible to every reader.
 */
final class SqliteFeed implements ChangeFeed {
  private static final Duration POLL = Duration.ofMillis(20);
  // A position holds the number of the last log row that was read, and the schema version at that
  // time.
  private static final Pattern TOKEN = Pattern.compile("(\\d{1,18}) (-?\\d{1,10})");
  private static final int PAGE = 5000;
  private static final int FIRST_KEY_COLUMN = 5;

  private final Path file;
  private final Optional<Object> opened;

  private final SqlConnection polling;
  private final SqlConnection engine;
  private final SqliteTriggerInstaller triggerInstaller;
  private final Map<String, Dataset> datasets = new LinkedHashMap<>();
  private final List<FeedEvent> opening = new ArrayList<>();
  private final AtomicLong polls = new AtomicLong();
  private long schemaVersion;
  private volatile long reached;

  /**
   * The last log row that is known to end a transaction. The log does not record transactions, but
   * its last row always ends one. So the changes up to there count as one transaction.
   */
  private volatile long lastEnd;

  private long polled;
  private long announced;
  private boolean isAtEnd;

  private volatile long awaited;
  private volatile boolean closed;

  /**
   * Creates the feed. {@code polling} is the feed's own connection, and {@code engine} serves calls
   * from the engine's thread.
   */
  SqliteFeed(
      Path file,
      SqlConnection polling,
      SqlConnection engine,
      SqliteTriggerInstaller triggerInstaller,
      @Nullable String position) {
    this.file = file;
    this.polling = polling;
    this.engine = engine;
    this.triggerInstaller = triggerInstaller;
    triggerInstaller.datasets().forEach(dataset -> datasets.put(dataset.name(), dataset));
    boolean hadLog =
        engine.number(
                "SELECT count(*) FROM sqlite_schema WHERE name = ?", triggerInstaller.logName())
            > 0;
    long versionFound = engine.number("PRAGMA schema_version");
    install(engine);
    opened = identity(file);
    long head = head(engine);
    Matcher saved = TOKEN.matcher(requireNonNullElse(position, ""));
    boolean resumable = hadLog && saved.matches() && Long.parseLong(saved.group(1)) <= head;
    reached = resumable ? Long.parseLong(saved.group(1)) : head;
    // Another reader of the same log may have pruned rows that this feed had not yet read.
    long kept =
        engine.number(
            "SELECT count(*) FROM " + triggerInstaller.log() + " WHERE seq = " + (reached + 1));
    if (position != null && (!resumable || (reached < head && kept == 0))) {
      opening.add(new FeedEvent.HistoryLost("its change log table was emptied or replaced"));
      reached = head;
    } else if (resumable && Long.parseLong(saved.group(2)) != versionFound) {
      opening.addAll(invalidations());
    }
    lastEnd = reached;
    polled = reached;
    announced = reached;
    opening.add(position(reached));
  }

  private FeedEvent position(long row) {
    return new FeedEvent.Position(row + " " + schemaVersion);
  }

  private static long rowOf(String position) {
    return Long.parseLong(position.substring(0, position.indexOf(' ')));
  }

  /**
   * Returns an invalidation for every table. A column that was dropped and added again leaves no
   * trace except the schema version, so any schema change counts for all tables.
   */
  private List<FeedEvent> invalidations() {
    return datasets.keySet().stream().<FeedEvent>map(FeedEvent.DatasetInvalidated::new).toList();
  }

  private void install(SqlConnection sql) {
    schemaVersion = sql.number("PRAGMA schema_version");
    if (!triggerInstaller.plan(sql).isEmpty()) {
      sql.execute("BEGIN IMMEDIATE");
      try {
        triggerInstaller.plan(sql).forEach(sql::execute);
        schemaVersion = sql.number("PRAGMA schema_version");
        sql.execute("COMMIT");
      } finally {
        sql.rollback();
      }
    }
  }

  /**
   * Returns the file's identity, to detect a replaced file. A connection would go on reading a file
   * that has been moved away.
   */
  private static Optional<Object> identity(Path file) {
    try {
      return Optional.ofNullable(Files.readAttributes(file, BasicFileAttributes.class).fileKey());
    } catch (IOException gone) {
      return Optional.empty();
    }
  }

  private long head(SqlConnection sql) {
    return sql.number("SELECT seq FROM sqlite_sequence WHERE name = ?", triggerInstaller.logName());
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    List<FeedEvent> events = poll();
    events.forEach(sink);
    reached = polled;
    if (isAtEnd) {
      lastEnd = reached;
    }
    polls.incrementAndGet();
    if (events.isEmpty() && (isAtEnd || closed)) {
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  private synchronized List<FeedEvent> poll() {
    List<FeedEvent> events = new ArrayList<>(opening);
    opening.clear();
    if (closed) {
      return events;
    }
    boolean altered = polling.number("PRAGMA schema_version") != schemaVersion;
    if (!identity(file).equals(opened) || (altered && head(polling) < reached)) {
      throw Problem.unreachable(
          "The database " + file + " has been replaced.",
          "Twinbase opens the new file when it reconnects or restarts. Then run 'twinbase status'"
              + " to see whether a mapping needs attention.",
          null);
    }
    if (altered) {
      // A table that was rebuilt has lost its triggers.
      install(polling);
      events.addAll(invalidations());
    }
    long expected = awaited;
    String transaction = nameAfter(lastEnd);
    List<LoggedChange> changes = new ArrayList<>();
    List<Long> read =
        polling.query(
            logRowsAfter(PAGE),
            List.of(reached),
            row -> {
              Optional<FeedEvent> event = eventOf(row, transaction);
              if (event.isPresent()) {
                int code = row.getInt(3);
                changes.add(
                    new LoggedChange(
                        row.getLong(1),
                        code % SqliteTriggerInstaller.OWN,
                        code >= SqliteTriggerInstaller.OWN,
                        event.get()));
              }
              return row.getLong(1);
            });
    isAtEnd = read.size() < PAGE;
    if (!read.isEmpty()) {
      long end = read.get(read.size() - 1);
      long reach =
          triggerInstaller.images().values().stream()
              .mapToLong(table -> table.endOfBatch(polling, reached, end))
              .min()
              .orElse(end);
      isAtEnd &= reach >= end;
      read = read.stream().filter(seq -> seq <= reach).toList();
      changes.removeIf(each -> each.seq() > reach);
    }
    addWithImages(changes, events);
    long last = read.isEmpty() ? Math.max(reached, expected) : read.get(read.size() - 1);
    if (last - reached > read.size()) {
      events.add(0, new FeedEvent.HistoryLost("rows were deleted from its change log table"));
    }
    // A journal writes what precedes a position, so a position within a transaction is put off.
    if (altered || (last > announced && (isAtEnd || last - announced > 2 * PAGE))) {
      events.add(position(last));
      announced = last;
    }
    polled = last;
    return events;
  }

  private String logRowsAfter(int limit) {
    return "SELECT seq, tbl, kind, at, "
        + SqliteTriggerInstaller.keyColumns(SqliteTriggerInstaller.KEY_COLUMNS)
        + " FROM "
        + triggerInstaller.log()
        + " WHERE seq > ? ORDER BY seq LIMIT "
        + limit;
  }

  /** A transaction is named by its first log row. */
  private static String nameAfter(long lastEnd) {
    return Long.toString(lastEnd + 1);
  }

  private record LoggedChange(long seq, int kind, boolean own, FeedEvent event) {}

  /**
   * Adds the changes to {@code events}, each followed by its row image. A change has no image if
   * the row was already gone, or if different triggers logged it, in which case an invalidation
   * follows.
   */
  private void addWithImages(List<LoggedChange> changes, List<FeedEvent> events) {
    Map<Long, Value.Struct> images = new HashMap<>();
    if (!changes.isEmpty()) {
      triggerInstaller
          .images()
          .values()
          .forEach(
              table ->
                  images.putAll(
                      table.read(polling, reached, changes.get(changes.size() - 1).seq())));
    }
    boolean afterRekeying = false;
    for (LoggedChange each : changes) {
      events.add(each.event());
      if (each.event() instanceof FeedEvent.Change change
          && triggerInstaller.images().containsKey(change.dataset())
          && (change.kind() != FeedEvent.Kind.TOUCHED || images.containsKey(each.seq()))) {
        events.add(
            new FeedEvent.Image(
                change,
                afterRekeying || each.kind() == SqliteTriggerInstaller.INSERTED,
                images.get(each.seq()),
                Long.toString(each.seq()),
                each.own() ? FeedEvent.Author.THIS_SYNC : FeedEvent.Author.APPLICATION));
      }
      afterRekeying = each.kind() == SqliteTriggerInstaller.REKEYED;
    }
  }

  private Optional<FeedEvent> eventOf(ResultSet row, String transaction) throws SQLException {
    Dataset dataset = datasets.get(row.getString(2));
    int kind = row.getInt(3) % SqliteTriggerInstaller.OWN;
    if (dataset == null) {
      return Optional.empty();
    }
    if (kind == SqliteTriggerInstaller.INVALIDATED || kind == SqliteTriggerInstaller.WIPE) {
      return Optional.of(
          kind == SqliteTriggerInstaller.WIPE
              ? new FeedEvent.DatasetWiped(dataset.name())
              : new FeedEvent.DatasetInvalidated(dataset.name()));
    }
    List<Value> parts = new ArrayList<>();
    for (Column column : dataset.key()) {
      parts.add(triggerInstaller.dialect().readKey(row, FIRST_KEY_COLUMN + parts.size(), column));
    }
    FeedEvent.Kind what =
        switch (kind) {
          case SqliteTriggerInstaller.DELETED -> FeedEvent.Kind.DELETED;
          case SqliteTriggerInstaller.REKEYED -> FeedEvent.Kind.REKEYED;
          default -> FeedEvent.Kind.TOUCHED;
        };
    Key key = new Key(parts);
    Instant at = Instant.ofEpochMilli(row.getLong(4));
    return Optional.of(
        key.hasNull()
            ? new FeedEvent.Change(
                dataset.name(),
                NullKeyRowReporter.placeholder(dataset),
                FeedEvent.Kind.TOUCHED,
                at,
                transaction)
            : new FeedEvent.Change(dataset.name(), key, what, at, transaction));
  }

  @Override
  public BooleanSupplier barrier() {
    long head = head(engine);
    awaited = head;
    // The poll under way may have missed a schema change, but the next poll cannot.
    long wholePoll = polls.get() + 2;
    return () -> reached >= head && polls.get() >= wholePoll;
  }

  /**
   * Waiting for the feed could deadlock. Outside WAL mode, the snapshot keeps a writer waiting, and
   * that writer keeps the feed from reading. So the engine gets {@link #unreportedChanges} instead.
   */
  @Override
  public BooleanSupplier snapshotBarrier() {
    return () -> true;
  }

  @Override
  public List<FeedEvent> unreportedChanges(int limit) {
    // In this order, a poll that ends in between can only make a transaction seem to go on.
    String transaction = nameAfter(lastEnd);
    return engine
        .query(logRowsAfter(limit), List.of(reached), row -> eventOf(row, transaction))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  @Override
  public void acknowledge(String position) {
    String acknowledged = " FROM " + triggerInstaller.log() + " WHERE seq <= " + rowOf(position);
    if (engine.number("SELECT 1" + acknowledged + " LIMIT 1") > 0) {
      triggerInstaller.images().values().forEach(table -> table.prune(engine, rowOf(position)));
      engine.execute("DELETE" + acknowledged);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    polling.close();
  }
}
