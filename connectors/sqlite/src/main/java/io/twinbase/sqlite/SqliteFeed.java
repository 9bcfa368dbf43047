package io.twinbase.sqlite;

import static java.util.Objects.requireNonNullElse;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.NullKeyRows;
import io.twinbase.jdbc.Sql;
import io.twinbase.spi.Feed;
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
 * Polls the log that the triggers fill. SQLite has one writer at a time, so the log's order is the
 * order of commits, and a row in it is visible to every reader.
 */
final class SqliteFeed implements Feed {
  private static final Duration POLL = Duration.ofMillis(20);
  // The log's last row that was read, and the schema's version then.
  private static final Pattern TOKEN = Pattern.compile("(\\d{1,18}) (-?\\d{1,10})");
  private static final int PAGE = 5000;
  private static final int FIRST_KEY_COLUMN = 5;

  private final Path file;
  private final Optional<Object> opened;

  private final Sql polling;
  private final Sql engine;
  private final Triggers triggers;
  private final Map<String, Dataset> datasets = new LinkedHashMap<>();
  private final List<FeedEvent> opening = new ArrayList<>();
  private final AtomicLong polls = new AtomicLong();
  private long schemaVersion;
  private volatile long reached;
  private volatile long awaited;
  private volatile boolean closed;

  /**
   * {@code polling} is the feed's own connection; {@code engine} serves calls from the engine's
   * thread.
   */
  SqliteFeed(Path file, Sql polling, Sql engine, Triggers triggers, @Nullable String position) {
    this.file = file;
    this.polling = polling;
    this.engine = engine;
    this.triggers = triggers;
    triggers.datasets().forEach(dataset -> datasets.put(dataset.name(), dataset));
    boolean hadLog =
        engine.number("SELECT count(*) FROM sqlite_schema WHERE name = ?", triggers.logName()) > 0;
    long versionFound = engine.number("PRAGMA schema_version");
    install(engine);
    opened = identity(file);
    long head = head(engine);
    Matcher saved = TOKEN.matcher(requireNonNullElse(position, ""));
    boolean resumable = hadLog && saved.matches() && Long.parseLong(saved.group(1)) <= head;
    reached = resumable ? Long.parseLong(saved.group(1)) : head;
    // Another reader of the same log may have pruned what this one had yet to see.
    long kept =
        engine.number("SELECT count(*) FROM " + triggers.log() + " WHERE seq = " + (reached + 1));
    if (position != null && (!resumable || (reached < head && kept == 0))) {
      opening.add(new FeedEvent.Gap("its table of changes was emptied or replaced"));
      reached = head;
    } else if (resumable && Long.parseLong(saved.group(2)) != versionFound) {
      opening.addAll(doubts());
    }
    opening.add(position(reached));
  }

  private FeedEvent position(long row) {
    return new FeedEvent.Position(row + " " + schemaVersion);
  }

  private static long rowOf(String position) {
    return Long.parseLong(position.substring(0, position.indexOf(' ')));
  }

  /**
   * A column that was dropped and added again leaves no trace but the version, so any change counts
   * for all.
   */
  private List<FeedEvent> doubts() {
    return datasets.keySet().stream().<FeedEvent>map(FeedEvent.Doubt::new).toList();
  }

  private void install(Sql sql) {
    schemaVersion = sql.number("PRAGMA schema_version");
    if (!triggers.plan(sql).isEmpty()) {
      sql.execute("BEGIN IMMEDIATE");
      try {
        triggers.plan(sql).forEach(sql::execute);
        schemaVersion = sql.number("PRAGMA schema_version");
        sql.execute("COMMIT");
      } finally {
        sql.rollback();
      }
    }
  }

  /** A connection would go on reading a file that has been moved away. */
  private static Optional<Object> identity(Path file) {
    try {
      return Optional.ofNullable(Files.readAttributes(file, BasicFileAttributes.class).fileKey());
    } catch (IOException gone) {
      return Optional.empty();
    }
  }

  private long head(Sql sql) {
    return sql.number("SELECT seq FROM sqlite_sequence WHERE name = ?", triggers.logName());
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    List<FeedEvent> events = poll();
    events.forEach(sink);
    if (!events.isEmpty() && events.get(events.size() - 1) instanceof FeedEvent.Position last) {
      reached = rowOf(last.token());
    }
    polls.incrementAndGet();
    if (events.isEmpty()) {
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
          "Start again, and see 'twinbase status'.",
          null);
    }
    if (altered) {
      // A table that was rebuilt has lost its triggers.
      install(polling);
      events.addAll(doubts());
    }
    String page =
        "SELECT seq, tbl, kind, at, "
            + Triggers.keyColumns(Triggers.KEY_COLUMNS)
            + " FROM "
            + triggers.log()
            + " WHERE seq > ? ORDER BY seq LIMIT "
            + PAGE;
    long expected = awaited;
    List<Logged> logged = new ArrayList<>();
    List<Long> read =
        polling.query(
            page,
            List.of(reached),
            row -> {
              Optional<FeedEvent> event = eventOf(row);
              if (event.isPresent()) {
                int code = row.getInt(3);
                logged.add(
                    new Logged(
                        row.getLong(1), code % Triggers.OWN, code >= Triggers.OWN, event.get()));
              }
              return row.getLong(1);
            });
    if (!read.isEmpty()) {
      long end = read.get(read.size() - 1);
      long reach =
          triggers.images().values().stream()
              .mapToLong(table -> table.reach(polling, reached, end))
              .min()
              .orElse(end);
      read = read.stream().filter(seq -> seq <= reach).toList();
      logged.removeIf(each -> each.seq() > reach);
    }
    addWithImages(logged, events);
    long last = read.isEmpty() ? Math.max(reached, expected) : read.get(read.size() - 1);
    if (last - reached > read.size()) {
      events.add(0, new FeedEvent.Gap("rows were deleted from its table of changes"));
    }
    if (altered || last > reached) {
      events.add(position(last));
    }
    return events;
  }

  private record Logged(long seq, int kind, boolean own, FeedEvent event) {}

  /**
   * A change lacks its image if the row was gone by then, or if a doubt follows, as the triggers
   * were others.
   */
  private void addWithImages(List<Logged> logged, List<FeedEvent> events) {
    Map<Long, Value.Struct> images = new HashMap<>();
    if (!logged.isEmpty()) {
      triggers
          .images()
          .values()
          .forEach(
              table ->
                  images.putAll(table.read(polling, reached, logged.get(logged.size() - 1).seq())));
    }
    boolean afterRekeying = false;
    for (Logged each : logged) {
      events.add(each.event());
      if (each.event() instanceof FeedEvent.Change change
          && triggers.images().containsKey(change.dataset())
          && (change.kind() != FeedEvent.Kind.TOUCHED || images.containsKey(each.seq()))) {
        events.add(
            new FeedEvent.Image(
                change,
                afterRekeying || each.kind() == Triggers.INSERTED,
                images.get(each.seq()),
                Long.toString(each.seq()),
                each.own() ? FeedEvent.Author.THIS_SYNC : FeedEvent.Author.APPLICATION));
      }
      afterRekeying = each.kind() == Triggers.REKEYED;
    }
  }

  private Optional<FeedEvent> eventOf(ResultSet row) throws SQLException {
    Dataset dataset = datasets.get(row.getString(2));
    int kind = row.getInt(3) % Triggers.OWN;
    if (dataset == null) {
      return Optional.empty();
    }
    if (kind == Triggers.DOUBT || kind == Triggers.WIPE) {
      return Optional.of(
          kind == Triggers.WIPE
              ? new FeedEvent.Wipe(dataset.name())
              : new FeedEvent.Doubt(dataset.name()));
    }
    List<Value> parts = new ArrayList<>();
    for (Column column : dataset.key()) {
      parts.add(triggers.dialect().readKey(row, FIRST_KEY_COLUMN + parts.size(), column));
    }
    FeedEvent.Kind what =
        switch (kind) {
          case Triggers.DELETED -> FeedEvent.Kind.DELETED;
          case Triggers.REKEYED -> FeedEvent.Kind.REKEYED;
          default -> FeedEvent.Kind.TOUCHED;
        };
    Key key = new Key(parts);
    Instant at = Instant.ofEpochMilli(row.getLong(4));
    return Optional.of(
        key.hasNull()
            ? new FeedEvent.Change(
                dataset.name(), NullKeyRows.placeholder(dataset), FeedEvent.Kind.TOUCHED, at)
            : new FeedEvent.Change(dataset.name(), key, what, at));
  }

  @Override
  public BooleanSupplier barrier() {
    long head = head(engine);
    awaited = head;
    // The poll under way may have missed a change of schema; the one after it cannot.
    long wholePoll = polls.get() + 2;
    return () -> reached >= head && polls.get() >= wholePoll;
  }

  @Override
  public void acknowledge(String position) {
    String absorbed = " FROM " + triggers.log() + " WHERE seq <= " + rowOf(position);
    if (engine.number("SELECT 1" + absorbed + " LIMIT 1") > 0) {
      triggers.images().values().forEach(table -> table.prune(engine, rowOf(position)));
      engine.execute("DELETE" + absorbed);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    polling.close();
  }
}
