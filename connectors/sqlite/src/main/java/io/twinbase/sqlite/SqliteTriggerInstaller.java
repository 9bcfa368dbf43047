package io.twinbase.sqlite;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Installs and removes SQLite's capture triggers and their log table. The triggers record each
 * changed key in the application's own transaction.
 */
final class SqliteTriggerInstaller {
  static final int KEY_COLUMNS = 16;
  // The codes in the log's `kind` column. They are stored, so they must not change.
  static final int TOUCHED = 0;
  static final int DELETED = 1;
  static final int REKEYED = 2;
  static final int INVALIDATED = 3;
  static final int WIPE = 4;

  // Only a table with a journal logs these two codes.
  static final int INSERTED = 5;
  static final int UNIQUE_CONFLICT = 6;

  /**
   * Added to the code of a change that this sync made itself; see {@link
   * SqliteJournalOwnWriteMarker}.
   */
  static final int OWN = 100;

  private static final String NOW_MILLIS =
      "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)";

  private final SqlStoreDialect dialect;
  private final String logName;
  private final List<Dataset> datasets;
  private final Map<String, SqliteJournalRowImageTable> images = new LinkedHashMap<>();

  SqliteTriggerInstaller(
      String writer,
      SqlStoreDialect dialect,
      List<Dataset> datasets,
      Map<String, List<Column>> imaged) {
    this.dialect = dialect;
    this.datasets = datasets;
    logName = JdbcStore.PREFIX + writer + "_changes";
    datasets.stream()
        .filter(dataset -> imaged.containsKey(dataset.name()))
        .forEach(
            dataset ->
                images.put(
                    dataset.name(),
                    new SqliteJournalRowImageTable(
                        logName, dialect, dataset, requireNonNull(imaged.get(dataset.name())))));
  }

  /** Returns the image tables, by the name of the table whose rows they hold. */
  Map<String, SqliteJournalRowImageTable> images() {
    return images;
  }

  /** The quoted name of the log table. */
  String log() {
    return dialect.quote(logName);
  }

  String logName() {
    return logName;
  }

  List<Dataset> datasets() {
    return datasets;
  }

  SqlStoreDialect dialect() {
    return dialect;
  }

  /**
   * Returns the statements that turn the existing triggers into the needed ones. A table whose
   * triggers must be created may have changed unnoticed, so the statements also log an
   * invalidation, or a wipe if the table is empty.
   *
   * @param sql null if the database does not exist yet
   */
  List<String> plan(@Nullable SqlConnection sql) {
    Map<String, String> existing = new TreeMap<>();
    List<String> statements = new ArrayList<>();
    if (sql != null) {
      sql.query(
              "SELECT name, sql FROM sqlite_schema WHERE instr(name, ?) = 1",
              List.of(logName),
              row -> Map.entry(row.getString(1), row.getString(2)))
          .forEach(object -> existing.put(object.getKey(), object.getValue()));
    }
    // A new log counts from 1 again, so old image tables must go: their numbers would collide.
    boolean isNew = existing.remove(logName) == null;
    if (isNew) {
      statements.add(
          "CREATE TABLE "
              + log()
              + " (seq INTEGER PRIMARY KEY AUTOINCREMENT, tbl TEXT NOT NULL, kind INTEGER NOT NULL,"
              + " at INTEGER NOT NULL, "
              + keyColumns(KEY_COLUMNS)
              + ")");
    }
    existing.keySet().removeIf(name -> !name.startsWith(logName + ":"));
    List<String> creations = new ArrayList<>();
    for (Dataset dataset : datasets) {
      Optional<Table> table =
          sql == null ? Optional.empty() : new SqliteCatalog(sql).describe(dataset.name());
      List<String> lacking = new ArrayList<>();
      Optional.ofNullable(images.get(dataset.name()))
          .filter(image -> isNew || existing.remove(image.name()) == null)
          .ifPresent(image -> lacking.add(image.creation()));
      if (table.isPresent()) {
        needed(dataset, table.get().unique())
            .forEach(
                (name, statement) -> {
                  if (!existing.remove(name, statement)) {
                    lacking.add(statement);
                  }
                });
      }
      creations.addAll(lacking);
      if (!lacking.isEmpty()) {
        creations.add(
            "INSERT INTO %s (tbl, kind, at) SELECT %s, CASE WHEN EXISTS (SELECT 1 FROM %s) THEN %d ELSE %d END, 0"
                .formatted(
                    log(),
                    literal(dataset.name()),
                    dialect.quote(dataset.name()),
                    INVALIDATED,
                    WIPE));
      }
    }
    existing.forEach(
        (stale, made) ->
            statements.add(
                (made.startsWith("CREATE TABLE") ? "DROP TABLE " : "DROP TRIGGER ")
                    + dialect.quote(stale)));
    statements.addAll(creations);
    return statements;
  }

  /**
   * Drops the triggers and then their tables. In the other order, the application's writes would
   * fail in between.
   */
  List<String> remove(SqlConnection sql) {
    List<String> removed = new ArrayList<>();
    for (String type : List.of("trigger", "table")) {
      for (String name :
          sql.strings(
              "SELECT name FROM sqlite_schema WHERE type = ? AND instr(name, ?) = 1",
              type,
              logName + ":")) {
        sql.execute("DROP " + type + " " + dialect.quote(name));
        removed.add(type + " " + name);
      }
    }
    if (new SqliteCatalog(sql).describe(logName).isPresent()) {
      sql.execute("DROP TABLE " + log());
      removed.add("table " + logName);
    }
    return removed;
  }

  private Map<String, String> needed(Dataset table, List<List<String>> unique) {
    String rekeyed =
        table.keyNames().stream()
            .map(dialect::quote)
            .map(column -> "OLD." + column + " IS NOT NEW." + column + " COLLATE BINARY")
            .collect(joining(" OR "));
    Map<String, String> bodies = new LinkedHashMap<>();
    SqliteJournalRowImageTable image = images.get(table.name());
    String copying = image == null ? "" : image.copying();
    boolean displaces = image != null && !unique.isEmpty();
    bodies.put(
        "AFTER INSERT",
        (displaces ? displaced(table, "") : "")
            + logging(table, image == null ? TOUCHED : INSERTED, "NEW.", "")
            + copying);
    bodies.put(
        "AFTER UPDATE",
        (displaces ? displaced(table, " AND NOT (" + hasKey(table, "OLD.") + ")") : "")
            + logging(table, REKEYED, "OLD.", " WHERE " + rekeyed)
            + logging(table, TOUCHED, "NEW.", "")
            + copying);
    bodies.put("AFTER DELETE", logging(table, DELETED, "OLD.", ""));
    if (!unique.isEmpty()) {
      // OR REPLACE deletes the rows that conflict on a unique index, and fires no trigger for them.
      String inTheWay =
          unique.stream()
              .map(
                  index ->
                      logging(
                          table,
                          image == null ? TOUCHED : UNIQUE_CONFLICT,
                          "t.",
                          " FROM "
                              + dialect.quote(table.name())
                              + " t WHERE "
                              + index.stream()
                                  .map(dialect::quote)
                                  .map(column -> "t." + column + " = NEW." + column)
                                  .collect(joining(" AND "))))
              .collect(joining());
      bodies.put("BEFORE INSERT", inTheWay);
      bodies.put("BEFORE UPDATE", inTheWay);
    }
    Map<String, String> triggers = new LinkedHashMap<>();
    bodies.forEach(
        (event, body) -> {
          String name =
              logName + ":" + table.name() + ":" + event.toLowerCase(Locale.ROOT).replace(' ', '_');
          triggers.put(
              name,
              "CREATE TRIGGER "
                  + dialect.quote(name)
                  + " "
                  + event
                  + " ON "
                  + dialect.quote(table.name())
                  + " BEGIN "
                  + body
                  + "END");
        });
    return triggers;
  }

  /**
   * Returns the trigger statement that logs a delete for each conflicting row that the {@code
   * BEFORE} trigger just logged and that no longer exists.
   */
  private String displaced(Dataset table, String more) {
    String key = keyColumns(table.key().size());
    return "INSERT INTO %1$s (tbl, kind, at, %2$s) SELECT DISTINCT tbl, %3$d, %4$s, %2$s FROM %1$s l WHERE seq > coalesce((SELECT seq FROM %1$s WHERE kind <> %5$d ORDER BY seq DESC LIMIT 1), 0) AND tbl = %6$s AND NOT EXISTS (SELECT 1 FROM %7$s t WHERE %8$s)%9$s; "
        .formatted(
            log(),
            key,
            DELETED,
            NOW_MILLIS,
            UNIQUE_CONFLICT,
            literal(table.name()),
            dialect.quote(table.name()),
            hasKey(table, "t."),
            more);
  }

  private String hasKey(Dataset table, String row) {
    return IntStream.range(0, table.key().size())
        .mapToObj(i -> row + dialect.quote(table.keyNames().get(i)) + " = l.k" + (i + 1))
        .collect(joining(" AND "));
  }

  private String logging(Dataset table, int kind, String row, String rest) {
    String key =
        table.keyNames().stream().map(column -> row + dialect.quote(column)).collect(joining(", "));
    return "INSERT INTO "
        + log()
        + " (tbl, kind, at, "
        + keyColumns(table.key().size())
        + ") SELECT "
        + literal(table.name())
        + ", "
        + kind
        + ", "
        + NOW_MILLIS
        + ", "
        + key
        + rest
        + "; ";
  }

  static String keyColumns(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(i -> "k" + i).collect(joining(", "));
  }

  private static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
