package io.twinbase.jdbc;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.core.value.Values;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Json;
import io.twinbase.spi.PollPacer;
import io.twinbase.spi.ReinsertDetector;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A change feed that polls the log table that triggers fill. Log rows become visible in any order,
 * so the feed never skips a row by its sequence number. Each row stays in the table until the
 * engine acknowledges it, and any rows that remain at startup are reported.
 */
final class TriggerLogFeed implements ChangeFeed {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration SCHEMA_CHECK_INTERVAL = Duration.ofSeconds(2);
  private static final Duration KEY_SCAN_INTERVAL = Duration.ofMinutes(1);
  private static final Pattern TOKEN =
      Pattern.compile("triggers (\\d{1,18}) (\\{.*)", Pattern.DOTALL);
  private static final int PAGE = 5000;
  private static final int ROWS_PER_SELECT = 500;
  private static final int FIRST_KEY_COLUMN = 4;

  private final TriggerLogInstaller log;
  private final SqlConnection engine;
  private final List<Dataset> datasets;

  private final String from;
  private final PollPacer pacer;
  private final Set<Long> reported = ConcurrentHashMap.newKeySet();
  private final NavigableMap<Long, List<Long>> byRound = new ConcurrentSkipListMap<>();
  private final List<FeedEvent> pending = new ArrayList<>();
  private Map<String, String> states = new HashMap<>();
  private Instant schemaCheckedAt = Instant.now();
  private long round;

  /**
   * Names the changes that are being read. The log does not record transactions, but a round that
   * reads the whole log ends with a whole transaction.
   */
  private String transaction = "round 0";

  /**
   * Creates a feed that owns and closes the connection of {@code log}. The connection {@code
   * engine} serves calls from the engine's thread.
   */
  TriggerLogFeed(
      String store,
      TriggerLogInstaller log,
      SqlConnection engine,
      List<Dataset> datasets,
      @Nullable String position) {
    this.log = log;
    this.engine = engine;
    this.datasets = datasets;
    pacer = new PollPacer(store, POLL);

    from = " FROM " + log.dialect.table(log.logName) + log.readingHints();
    Matcher saved = TOKEN.matcher(requireNonNullElse(position, ""));
    if (saved.matches() && log.exists()) {
      round = Long.parseLong(saved.group(1));
      ((Value.Struct) Json.parse(saved.group(2).getBytes(UTF_8)))
          .fields()
          .forEach((table, state) -> states.put(table, Values.text(state)));
      detectSchemaChanges();
    } else if (position != null) {
      pending.add(
          new FeedEvent.HistoryLost(
              "its change log table was removed, or its 'capture' setting has changed"));
    }
    install();
    pending.add(position());
  }

  private void install() {
    log.plan(datasets).forEach(log.sql::execute);
    states = log.states(datasets);
  }

  /**
   * Queues an event for each table whose structure or triggers have changed, and returns whether
   * there was any. Such a table may have been without its triggers for a while.
   */
  private boolean detectSchemaChanges() {
    schemaCheckedAt = Instant.now();
    Map<String, String> now = log.states(datasets);
    List<String> changed =
        datasets.stream()
            .map(Dataset::name)
            .filter(table -> !Objects.equals(now.get(table), states.get(table)))
            .toList();
    changed.forEach(
        table ->
            pending.add(
                now.containsKey(table)
                    ? new FeedEvent.DatasetInvalidated(table)
                    : new FeedEvent.DatasetWiped(table)));
    return !changed.isEmpty();
  }

  private FeedEvent position() {
    Map<String, Value> saved = new TreeMap<>();
    states.forEach((table, state) -> saved.put(table, new Value.Text(state)));
    return new FeedEvent.Position(
        "triggers " + ++round + " " + Json.compact(new Value.Struct(saved)));
  }

  @Override
  public void awaitEvents(Consumer<FeedEvent> sink) {
    pacer.runRound(
        () -> {
          if ((pacer.isAwaited()
                  || schemaCheckedAt.plus(SCHEMA_CHECK_INTERVAL).isBefore(Instant.now()))
              && detectSchemaChanges()) {
            install();
          }
          Set<Long> known = Set.copyOf(reported);
          int limit = known.size() + PAGE;
          List<Long> listed =
              log.sql.query(
                  log.dialect.first(limit, "SELECT seq" + from + " ORDER BY seq"),
                  row -> row.getLong(1));
          List<Long> fresh = listed.stream().filter(seq -> !known.contains(seq)).toList();
          for (String where : inChunks(fresh)) {
            log.sql
                .query(
                    "SELECT tbl, kind, "
                        + log.dialect.quote("at")
                        + ", "
                        + TriggerLogInstaller.keyColumns(TriggerLogInstaller.KEY_COLUMNS, "")
                        + from
                        + where
                        + " ORDER BY seq",
                    this::eventOf)
                .forEach(event -> event.ifPresent(pending::add));
          }
          if (!pending.isEmpty() || !fresh.isEmpty()) {
            flagReinsertions();
            pending.add(position());
            reported.addAll(fresh);
            byRound.put(round, fresh);
            pending.forEach(sink);
            pending.clear();
          }
          boolean isWholeLog = listed.size() < limit;
          if (isWholeLog && !fresh.isEmpty()) {
            transaction = "round " + round;
          }
          return isWholeLog;
        });
  }

  /**
   * Flags keys that were deleted and inserted again in one transaction. The log does not record
   * transactions. However, the triggers of one statement, such as MySQL's {@code REPLACE}, record
   * the same time, so the changes of one millisecond count as a transaction.
   */
  private void flagReinsertions() {
    for (int start = 0, end = 1; start < pending.size(); end++) {
      if (end == pending.size()
          || !(pending.get(start) instanceof FeedEvent.Change first
              && pending.get(end) instanceof FeedEvent.Change next
              && first.at().equals(next.at()))) {
        ReinsertDetector.flag(pending.subList(start, end));
        start = end;
      }
    }
  }

  private static List<String> inChunks(List<Long> rows) {
    return SqlStatementSizer.chunks(rows, ROWS_PER_SELECT).stream()
        .map(
            chunk ->
                chunk.stream().map(String::valueOf).collect(joining(", ", " WHERE seq IN (", ")")))
        .toList();
  }

  private Optional<FeedEvent> eventOf(ResultSet row) throws SQLException {
    String table = row.getString(1);
    Dataset dataset =
        datasets.stream().filter(each -> each.name().equals(table)).findFirst().orElse(null);
    int kind = row.getInt(2);
    if (dataset == null || kind == TriggerLogInstaller.WIPE) {
      return Optional.ofNullable(dataset).map(wiped -> new FeedEvent.DatasetWiped(table));
    }
    List<Value> parts = new ArrayList<>();
    for (Column column : dataset.key()) {
      String text = row.getString(FIRST_KEY_COLUMN + parts.size());
      try {
        parts.add(text == null ? NULL : log.keyPart(text, column));
      } catch (ValueMismatchException retyped) {
        return Optional.of(new FeedEvent.DatasetInvalidated(table));
      }
    }
    FeedEvent.Kind what =
        kind == TriggerLogInstaller.DELETED
            ? FeedEvent.Kind.DELETED
            : kind == TriggerLogInstaller.REKEYED ? FeedEvent.Kind.REKEYED : FeedEvent.Kind.TOUCHED;
    return parts.contains(NULL)
        ? Optional.empty()
        : Optional.of(
            new FeedEvent.Change(
                table, new Key(parts), what, Instant.ofEpochMilli(row.getLong(3)), transaction));
  }

  @Override
  public BooleanSupplier barrier() {
    return pacer.barrier();
  }

  @Override
  public Optional<ScanPolicy> scanPolicy() {
    return log.seesTruncation()
        ? Optional.empty()
        : Optional.of(new ScanPolicy(KEY_SCAN_INTERVAL, Set.of()));
  }

  @Override
  public void acknowledge(String position) {
    Map<Long, List<Long>> acknowledged =
        byRound.headMap(Long.parseLong(position.split(" ", 3)[1]), true);
    List<Long> rows = acknowledged.values().stream().flatMap(List::stream).toList();
    // Delete row by row. A list may be planned as a scan, which waits for the rows of open
    // transactions.
    engine.updateEach(
        "DELETE FROM " + log.dialect.table(log.logName) + " WHERE seq = ?",
        rows.stream().map(List::of).toList());
    rows.forEach(reported::remove);
    acknowledged.clear();
  }

  @Override
  public void close() {
    pacer.close();
    log.sql.close();
  }
}
