package io.twinbase.standin.sql;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Emulates SQL Server's Change Tracking on H2, as Microsoft's manual describes it. A trigger
 * records each table's changes, and they get their versions once they are seen to be committed.
 */
public final class ChangeTracking extends ColumnAwareH2Trigger {
  private static final String KEY =
      "SELECT '\"' || REPLACE(column_id, '\"', '\"\"') || '\"' FROM sys.index_columns x JOIN"
          + " sys.indexes i ON i.index_id = x.index_id AND i.object_id = x.object_id WHERE"
          + " is_primary_key AND i.object_id = ? ORDER BY key_ordinal";

  private List<Integer> places = List.of();

  /** Called by H2. */
  public ChangeTracking() {}

  public static void start(Connection h2, long id) throws SQLException {
    String table =
        TestDoubleJdbcQueries.one(
            h2,
            "SELECT QUOTE_IDENT(home) || '.' || QUOTE_IDENT(name) FROM standin.objects WHERE id ="
                + " ?",
            String.class,
            id);
    TestDoubleJdbcQueries.run(
        h2,
        "CREATE TABLE sys.changes_"
            + id
            + " AS SELECT "
            + String.join(", ", TestDoubleJdbcQueries.column(h2, KEY, String.class, id))
            + " FROM "
            + table
            + " WITH NO DATA");
    TestDoubleJdbcQueries.run(
        h2,
        "ALTER TABLE sys.changes_"
            + id
            + " ADD (operation CHAR, made TIMESTAMP(3), version BIGINT)");
    TestDoubleJdbcQueries.run(h2, "CREATE INDEX ON sys.changes_" + id + " (version)");
    TestDoubleJdbcQueries.run(
        h2,
        "CREATE TRIGGER tracking_"
            + id
            + " AFTER INSERT, UPDATE, DELETE ON "
            + table
            + " FOR EACH ROW CALL '"
            + ChangeTracking.class.getName()
            + "'");
    TestDoubleJdbcQueries.run(
        h2,
        "INSERT INTO sys.change_tracking_tables SELECT ?, version, version FROM sys.databases",
        id);
  }

  @Override
  public void fire(Connection h2, Object @Nullable [] before, Object @Nullable [] after)
      throws SQLException {
    long id = Long.parseLong(name.substring("tracking_".length()));
    if (places.isEmpty()) {
      List<String> quoted =
          columns(h2).stream().map(column -> '"' + column.replace("\"", "\"\"") + '"').toList();
      places =
          TestDoubleJdbcQueries.column(h2, KEY, String.class, id).stream()
              .map(quoted::indexOf)
              .toList();
    }
    boolean updates = before != null && after != null && Arrays.deepEquals(key(before), key(after));
    if (before != null && !updates) {
      note(h2, id, before, "D");
    }
    if (after != null) {
      note(h2, id, after, updates ? "U" : "I");
    }
  }

  private Object[] key(Object[] row) {
    return places.stream().map(place -> row[place]).toArray();
  }

  private void note(Connection h2, long id, Object[] row, String operation) throws SQLException {
    TestDoubleJdbcQueries.run(
        h2,
        "INSERT INTO sys.changes_"
            + id
            + " VALUES ("
            + "?, ".repeat(places.size())
            + "'"
            + operation
            + "', CAST(CURRENT_TIMESTAMP(3) AT TIME ZONE 'UTC' AS TIMESTAMP(3)), NULL)",
        key(row));
  }

  public static void numberCommits(Connection h2) throws SQLException {
    for (long id :
        TestDoubleJdbcQueries.column(
            h2, "SELECT object_id FROM sys.change_tracking_tables", Long.class)) {
      String unnumbered =
          "SELECT _ROWID_ FROM sys.changes_" + id + " WHERE version IS NULL ORDER BY 1";
      if (TestDoubleJdbcQueries.one(h2, unnumbered + " FETCH FIRST ROW ONLY", Long.class) != null) {
        long version =
            requireNonNull(
                TestDoubleJdbcQueries.one(
                    h2, "SELECT version FROM sys.databases FOR UPDATE", Long.class));
        for (long row : TestDoubleJdbcQueries.column(h2, unnumbered, Long.class)) {
          TestDoubleJdbcQueries.run(
              h2,
              "INSERT INTO sys.dm_tran_commit_table SELECT version, made FROM FINAL TABLE (UPDATE"
                  + " sys.changes_"
                  + id
                  + " SET version = ? WHERE _ROWID_ = ?)",
              ++version,
              row);
        }
        TestDoubleJdbcQueries.run(h2, "UPDATE sys.databases SET version = ?", version);
      }
    }
  }

  public static @Nullable Long currentVersion(Connection h2) throws SQLException {
    return TestDoubleJdbcQueries.one(
        h2, "SELECT version FROM sys.databases WHERE tracks", Long.class);
  }

  public static @Nullable Long minValidVersion(Connection h2, long id) throws SQLException {
    return TestDoubleJdbcQueries.one(
        h2,
        "SELECT min_valid_version FROM sys.change_tracking_tables WHERE object_id = ?",
        Long.class,
        id);
  }

  /** Returns the H2 subquery that replaces {@code CHANGETABLE(CHANGES table, ?)}. */
  static String changes(Connection h2, String idOfTable) {
    try {
      long id = requireNonNull(TestDoubleJdbcQueries.one(h2, "VALUES " + idOfTable, Long.class));
      String key = String.join(", ", TestDoubleJdbcQueries.column(h2, KEY, String.class, id));
      return
"""
(SELECT %1$s, latest AS SYS_CHANGE_VERSION, inserted AS SYS_CHANGE_CREATION_VERSION,
  CASE WHEN latest = deleted THEN 'D' WHEN earliest = first_inserted THEN 'I' ELSE 'U' END AS SYS_CHANGE_OPERATION
FROM (SELECT %1$s, max(version) AS latest, min(version) AS earliest, max(CASE operation WHEN 'I' THEN version END) AS inserted,
  min(CASE operation WHEN 'I' THEN version END) AS first_inserted, max(CASE operation WHEN 'D' THEN version END) AS deleted
  FROM sys.changes_%2$d WHERE version > ? GROUP BY %1$s))
"""
          .formatted(key, id);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
