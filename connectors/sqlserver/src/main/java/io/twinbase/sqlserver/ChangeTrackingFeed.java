package io.twinbase.sqlserver;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.schema.Dataset;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.PollPacer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Polls Change Tracking. The version, the check of retention and the changes are read in one
 * snapshot, so no clean-up comes between them, and a later read sees all that they name.
 */
final class ChangeTrackingFeed implements ChangeFeed {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration LOOK_EVERY = Duration.ofSeconds(2);
  // The time in a position is that of the changes after it, if nothing better is known.
  private static final Duration SAVE_EVERY = Duration.ofMinutes(1);

  private final ChangeTrackingQueries changeTracking;
  private final SqlServerSchemaChangeDetector schemaChangeDetector;
  private final List<Dataset> datasets;
  private final PollPacer pacer = new PollPacer(POLL);
  private final Queue<FeedEvent> opening = new ArrayDeque<>();
  private ChangeTrackingPosition position;
  private Instant lookedAt = Instant.EPOCH;
  private Instant savedAt = Instant.EPOCH;

  /** It closes the connection. */
  ChangeTrackingFeed(
      ChangeTrackingQueries changeTracking, List<Dataset> datasets, @Nullable String token) {
    this.changeTracking = changeTracking;
    this.datasets = datasets.stream().distinct().toList();
    schemaChangeDetector = new SqlServerSchemaChangeDetector(changeTracking.sql());
    changeTracking.untracked(datasets).stream()
        .map(changeTracking::enabling)
        .forEach(changeTracking.sql()::execute);
    ChangeTrackingQueries.Head head = changeTracking.head();
    Optional<ChangeTrackingPosition> saved =
        ChangeTrackingPosition.parse(token).filter(known -> known.version() <= head.version());
    if (token != null && saved.isEmpty()) {
      opening.add(
          new FeedEvent.HistoryLost(
              "it is behind the saved version, or its changes were captured in another way"));
    }
    position =
        saved.orElseGet(
            () ->
                new ChangeTrackingPosition(
                    head.version(),
                    head.at(),
                    tracked(schemaChangeDetector.of(datasets), changeTracking.windows())));
  }

  private static Map<String, ChangeTrackingPosition.TrackedTable> tracked(
      Map<String, SqlServerSchemaChangeDetector.Structure> existing,
      Map<String, ChangeTrackingQueries.Window> windows) {
    Map<String, ChangeTrackingPosition.TrackedTable> tables = new HashMap<>();
    existing.forEach(
        (name, structure) ->
            Optional.ofNullable(windows.get(name))
                .ifPresent(
                    window ->
                        tables.put(
                            name,
                            new ChangeTrackingPosition.TrackedTable(structure, window.begin()))));
    return tables;
  }

  @Override
  public void pump(Consumer<FeedEvent> sink) {
    pacer.runRound(
        () -> {
          while (!opening.isEmpty()) {
            sink.accept(opening.remove());
          }
          ChangeTrackingQueries.Head head = changeTracking.head();
          if (head.version() != position.version()
              || pacer.isAwaited()
              || lookedAt.plus(LOOK_EVERY).isBefore(head.at())) {
            advance(head, sink);
          } else {
            position = new ChangeTrackingPosition(head.version(), head.at(), position.tables());
          }
          return true;
        });
  }

  private void advance(ChangeTrackingQueries.Head before, Consumer<FeedEvent> sink) {
    Map<String, SqlServerSchemaChangeDetector.Structure> existing =
        schemaChangeDetector.of(datasets);
    if (!changeTracking.windows().keySet().containsAll(existing.keySet())) {
      changeTracking.untracked(datasets).stream()
          .map(changeTracking::enabling)
          .forEach(changeTracking.sql()::execute);
    }
    NavigableMap<Long, Instant> times = times(before);
    ChangeTrackingPosition next;
    changeTracking.sql().begin(changeTracking.dialect().beginSnapshot(List.of()));
    try {
      // A select that names no table would not open the transaction.
      Map<String, ChangeTrackingQueries.Window> windows = changeTracking.windows();
      long version = changeTracking.head().version();
      next = new ChangeTrackingPosition(version, before.at(), tracked(existing, windows));
      if (version < position.version()) {
        sink.accept(new FeedEvent.HistoryLost("it has gone back to an earlier version"));
      } else {
        for (Dataset table : datasets) {
          announce(table, next, windows.get(table.name()), times, sink);
        }
      }
    } finally {
      changeTracking.sql().rollback();
      changeTracking.dialect().afterSnapshot().forEach(changeTracking.sql()::attempt);
    }
    if (next.version() != position.version()
        || !next.tables().equals(position.tables())
        || savedAt.plus(SAVE_EVERY).isBefore(next.at())) {
      sink.accept(new FeedEvent.Position(next.token()));
      savedAt = next.at();
    }
    position = next;
    lookedAt = next.at();
  }

  /**
   * From each version on, the earliest that a change can have been made. Only a backlog is worth
   * asking about.
   */
  private NavigableMap<Long, Instant> times(ChangeTrackingQueries.Head head) {
    NavigableMap<Long, Instant> times =
        head.version() > position.version() && position.at().plus(LOOK_EVERY).isBefore(head.at())
            ? changeTracking.commitTimes(position.version())
            : new TreeMap<>();
    // The view does not say in which zone its times are, so only those that are possible in UTC
    // count.
    if (times.values().stream()
        .anyMatch(
            time ->
                time.isBefore(position.at().minus(LOOK_EVERY))
                    || time.isAfter(head.at().plus(LOOK_EVERY)))) {
      times.clear();
    }
    times.put(Long.MIN_VALUE, position.at());
    return times;
  }

  private void announce(
      Dataset table,
      ChangeTrackingPosition next,
      ChangeTrackingQueries.@Nullable Window window,
      NavigableMap<Long, Instant> times,
      Consumer<FeedEvent> sink) {
    String name = table.name();
    ChangeTrackingPosition.TrackedTable was = position.tables().get(name);
    ChangeTrackingPosition.TrackedTable is = next.tables().get(name);
    if (was == null) {
      if (is != null) {
        sink.accept(new FeedEvent.DatasetInvalidated(name));
      }
    } else if (is == null || window == null || is.structure().id() != was.structure().id()) {
      sink.accept(new FeedEvent.DatasetWiped(name));
    } else if (is.begin() != was.begin()) {
      // A truncate looks just like tracking that was switched off and on. A rescan tells, and
      // pauses at a great loss.
      sink.accept(new FeedEvent.DatasetInvalidated(name));
    } else if (window.least() > position.version()) {
      sink.accept(
          new FeedEvent.HistoryLost(
              "the changes to table " + name + " have outlived CHANGE_RETENTION"));
    } else if (!is.structure().equals(was.structure())) {
      sink.accept(new FeedEvent.DatasetInvalidated(name));
    } else if (next.version() > position.version()) {
      announceRows(table, times, sink);
    }
  }

  private void announceRows(
      Dataset table, NavigableMap<Long, Instant> times, Consumer<FeedEvent> sink) {
    boolean isText =
        table.key().stream()
            .anyMatch(column -> !SqlServerDeclaredType.of(column).collation().isEmpty());
    AtomicBoolean respelled = new AtomicBoolean();
    changeTracking.changes(
        table,
        position.version(),
        trackedChange -> {
          Instant at = requireNonNull(times.floorEntry(trackedChange.version())).getValue();
          // A delete and an insert under one key are shown as an update.
          boolean reused =
              !trackedChange.operation().equals("I")
                  && trackedChange.created() > position.version();
          boolean gone = trackedChange.operation().equals("D");
          if (gone || reused) {
            sink.accept(
                new FeedEvent.Change(
                    table.name(), trackedChange.key(), FeedEvent.Kind.DELETED, at));
          }
          if (!gone) {
            sink.accept(
                new FeedEvent.Change(
                    table.name(), trackedChange.key(), FeedEvent.Kind.TOUCHED, at));
          }
          respelled.compareAndSet(false, reused && isText);
        });
    // To the collation, 'a' and 'A ' may be one key, and only one of the two is listed.
    if (respelled.get()) {
      sink.accept(new FeedEvent.DatasetInvalidated(table.name()));
    }
  }

  @Override
  public BooleanSupplier barrier() {
    return pacer.barrier();
  }

  @Override
  public Duration timestampPrecision() {
    return POLL;
  }

  @Override
  public void close() {
    pacer.close();
    changeTracking.sql().close();
  }
}
