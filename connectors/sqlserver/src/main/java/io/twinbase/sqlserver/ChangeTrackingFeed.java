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
 * A change feed that polls SQL Server's Change Tracking. It reads the version, the retention check
 * and the changes in one snapshot, so no cleanup can run between them, and a later read sees every
 * change that was reported.
 */
final class ChangeTrackingFeed implements ChangeFeed {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration SCHEMA_CHECK_INTERVAL = Duration.ofSeconds(2);
  // The position is saved this often even when idle, because its time is used for later changes
  // whose commit time is unknown.
  private static final Duration SAVE_EVERY = Duration.ofMinutes(1);

  private final ChangeTrackingQueries changeTracking;
  private final SqlServerSchemaChangeDetector schemaChangeDetector;
  private final List<Dataset> datasets;
  private final PollPacer pacer;
  private final Queue<FeedEvent> initialEvents = new ArrayDeque<>();
  private ChangeTrackingPosition position;
  private Instant schemaCheckedAt = Instant.EPOCH;
  private Instant savedAt = Instant.EPOCH;

  /**
   * Creates a feed that takes ownership of the connection of {@code changeTracking}, and closes it.
   */
  ChangeTrackingFeed(
      String store,
      ChangeTrackingQueries changeTracking,
      List<Dataset> datasets,
      @Nullable String token) {
    this.changeTracking = changeTracking;
    pacer = new PollPacer(store, POLL);
    this.datasets = datasets.stream().distinct().toList();
    schemaChangeDetector = new SqlServerSchemaChangeDetector(changeTracking.sql());
    changeTracking.untracked(datasets).stream()
        .map(changeTracking::enableStatement)
        .forEach(changeTracking.sql()::execute);
    ChangeTrackingQueries.Head head = changeTracking.head();
    Optional<ChangeTrackingPosition> saved =
        ChangeTrackingPosition.parse(token).filter(known -> known.version() <= head.version());
    if (token != null && saved.isEmpty()) {
      initialEvents.add(
          new FeedEvent.HistoryLost(
              "its Change Tracking version is older than the saved position, or its 'capture'"
                  + " setting has changed"));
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
  public void awaitEvents(Consumer<FeedEvent> sink) {
    pacer.runRound(
        () -> {
          while (!initialEvents.isEmpty()) {
            sink.accept(initialEvents.remove());
          }
          ChangeTrackingQueries.Head head = changeTracking.head();
          if (head.version() != position.version()
              || pacer.isAwaited()
              || schemaCheckedAt.plus(SCHEMA_CHECK_INTERVAL).isBefore(head.at())) {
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
          .map(changeTracking::enableStatement)
          .forEach(changeTracking.sql()::execute);
    }
    NavigableMap<Long, Instant> times = times(before);
    ChangeTrackingPosition next;
    changeTracking.sql().begin(changeTracking.dialect().beginSnapshot(List.of()));
    try {
      // This query comes first, because a SELECT that names no table would not start the
      // transaction.
      Map<String, ChangeTrackingQueries.Window> windows = changeTracking.windows();
      long version = changeTracking.head().version();
      next = new ChangeTrackingPosition(version, before.at(), tracked(existing, windows));
      if (version < position.version()) {
        sink.accept(new FeedEvent.HistoryLost("its Change Tracking version has gone backwards"));
      } else {
        for (Dataset table : datasets) {
          announce(table, next, windows.get(table.name()), times, sink);
        }
      }
    } finally {
      changeTracking.sql().rollback();
      changeTracking.dialect().afterSnapshot().forEach(changeTracking.sql()::executeQuietly);
    }
    if (next.version() != position.version()
        || !next.tables().equals(position.tables())
        || savedAt.plus(SAVE_EVERY).isBefore(next.at())) {
      sink.accept(new FeedEvent.Position(next.token()));
      savedAt = next.at();
    }
    position = next;
    schemaCheckedAt = next.at();
  }

  /**
   * Maps versions to the earliest time at which a change from that version on can have been made.
   * The server is queried only when there is a backlog.
   */
  private NavigableMap<Long, Instant> times(ChangeTrackingQueries.Head head) {
    NavigableMap<Long, Instant> times =
        head.version() > position.version()
                && position.at().plus(SCHEMA_CHECK_INTERVAL).isBefore(head.at())
            ? changeTracking.commitTimes(position.version())
            : new TreeMap<>();
    // The view's time zone is not documented, so its times are used only if they are all plausible
    // as UTC.
    if (times.values().stream()
        .anyMatch(
            time ->
                time.isBefore(position.at().minus(SCHEMA_CHECK_INTERVAL))
                    || time.isAfter(head.at().plus(SCHEMA_CHECK_INTERVAL)))) {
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
      // A truncate looks the same as tracking that was switched off and on. A reconciliation scan
      // finds out which happened, and pauses the mapping if many rows are gone.
      sink.accept(new FeedEvent.DatasetInvalidated(name));
    } else if (window.least() > position.version()) {
      sink.accept(
          new FeedEvent.HistoryLost(
              "the changes to table "
                  + name
                  + " are older than CHANGE_RETENTION and may have been cleaned up"));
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
    // Change Tracking keeps only the last version of each row, so it cannot say which rows one
    // transaction changed. All changes of a poll count as one transaction.
    String transaction = "after version " + position.version();
    changeTracking.changes(
        table,
        position.version(),
        trackedChange -> {
          Instant at = requireNonNull(times.floorEntry(trackedChange.version())).getValue();
          // Change Tracking reports a delete followed by an insert of the same key as an update.
          boolean reused =
              !trackedChange.operation().equals("I")
                  && trackedChange.created() > position.version();
          boolean gone = trackedChange.operation().equals("D");
          if (gone || reused) {
            sink.accept(
                new FeedEvent.Change(
                    table.name(), trackedChange.key(), FeedEvent.Kind.DELETED, at, transaction));
          }
          if (!gone) {
            sink.accept(
                new FeedEvent.Change(
                    table.name(), trackedChange.key(), FeedEvent.Kind.TOUCHED, at, transaction));
          }
          respelled.compareAndSet(false, reused && isText);
        });
    // The collation may treat 'a' and 'A ' as the same key, and Change Tracking then lists only one
    // of them.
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
