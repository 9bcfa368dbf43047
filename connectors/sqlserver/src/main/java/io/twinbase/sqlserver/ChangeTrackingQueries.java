package io.twinbase.sqlserver;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Key;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlRowReader;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Holds the SQL that enables and queries Change Tracking.
 *
 * @see <a
 *     href="https://learn.microsoft.com/sql/relational-databases/track-changes/work-with-change-tracking-sql-server">Work
 *     with change tracking</a>
 */
record ChangeTrackingQueries(SqlConnection sql, SqlServerDialect dialect) {
  record Head(long version, Instant at) {}

  /**
   * The versions that are kept for a table. Its changes are complete for a reader at version {@code
   * least} or later.
   */
  record Window(long begin, long least) {}

  /** The last change to a row. {@code created} is the version of the row's last insert. */
  record TrackedChange(Key key, long version, long created, String operation) {}

  boolean isOn() {
    return sql.number(
            "SELECT count(*) FROM sys.change_tracking_databases WHERE database_id = DB_ID()")
        > 0;
  }

  /** Returns the window of each tracked table, by table name. */
  Map<String, Window> windows() {
    Map<String, Window> windows = new HashMap<>();
    // https://learn.microsoft.com/sql/relational-databases/system-catalog-views/change-tracking-catalog-views-sys-change-tracking-tables
    sql.stream(
        "SELECT SCHEMA_NAME(), OBJECT_SCHEMA_NAME(object_id), OBJECT_NAME(object_id),"
            + " begin_version, CHANGE_TRACKING_MIN_VALID_VERSION(object_id) FROM"
            + " sys.change_tracking_tables",
        List.of(),
        row ->
            Map.entry(
                SqlServerCatalog.nameAt(row, 1, 2), new Window(row.getLong(4), row.getLong(5))),
        table -> windows.put(table.getKey(), table.getValue()));
    return windows;
  }

  /** Returns the tables that exist but are not tracked yet. */
  List<String> untracked(List<Dataset> tables) {
    Set<String> tracked = windows().keySet();
    return tables.stream()
        .map(Dataset::name)
        .distinct()
        .filter(
            name -> !tracked.contains(name) && new SqlServerCatalog(sql).describe(name).isPresent())
        .toList();
  }

  String enableStatement(String table) {
    return "ALTER TABLE " + dialect.table(table) + " ENABLE CHANGE_TRACKING";
  }

  Head head() {
    return sql.query(
            "SELECT CHANGE_TRACKING_CURRENT_VERSION(), " + SqlServerStore.NOW_MILLIS,
            row -> new Head(row.getLong(1), Instant.ofEpochMilli(row.getLong(2))))
        .get(0);
  }

  // The version must be a bare parameter, and each row is listed once.
  // https://learn.microsoft.com/sql/relational-databases/system-functions/changetable-transact-sql
  void changes(Dataset table, long after, Consumer<TrackedChange> sink) {
    int width = table.key().size();
    sql.stream(
        table.key().stream().map(dialect::selectExpression).collect(joining(", ", "SELECT ", ""))
            + ", SYS_CHANGE_VERSION, SYS_CHANGE_CREATION_VERSION, SYS_CHANGE_OPERATION FROM"
            + " CHANGETABLE(CHANGES "
            + dialect.table(table.name())
            + ", ?) AS c ORDER BY SYS_CHANGE_VERSION",
        List.of(after),
        row ->
            new TrackedChange(
                SqlRowReader.key(row, table.key(), dialect),
                row.getLong(width + 1),
                row.getLong(width + 2),
                row.getString(width + 3)),
        sink);
  }

  /**
   * Returns the first version committed in each second, with its commit time. A user without VIEW
   * SERVER STATE sees only the commits up to the last checkpoint, or none.
   *
   * @see <a
   *     href="https://learn.microsoft.com/sql/relational-databases/system-dynamic-management-views/change-tracking-sys-dm-tran-commit-table">The
   *     view</a>
   */
  NavigableMap<Long, Instant> commitTimes(long after) {
    NavigableMap<Long, Instant> times = new TreeMap<>();
    try {
      sql.stream(
          "SELECT min(commit_ts), min(made), made / 1000 FROM (SELECT commit_ts,"
              + " DATEDIFF_BIG(millisecond, '19700101', commit_time) AS made FROM"
              + " sys.dm_tran_commit_table WHERE commit_ts > ?) AS c GROUP BY made / 1000",
          List.of(after),
          row -> Map.entry(row.getLong(1), Instant.ofEpochMilli(row.getLong(2))),
          second -> times.put(second.getKey(), second.getValue()));
    } catch (Problem denied) {
      if (denied.kind() != Problem.Kind.SETUP) {
        throw denied;
      }
    }
    return times;
  }
}
