package io.twinbase.sqlite;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.spi.ReadSizeLimiter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The table into which triggers copy each changed row of a table that has a journal. Each copy is
 * keyed by the change's sequence number in the log. The columns have no types, so they keep each
 * value as it is.
 */
record SqliteJournalRowImageTable(
    String logName, SqlStoreDialect dialect, Dataset source, List<Column> columns) {
  /**
   * Returns the table's name. It includes a hash of the column names, so different columns get a
   * new table.
   */
  String name() {
    return logName
        + ":"
        + source.name()
        + ":images_"
        + Integer.toHexString(columns.stream().map(Column::name).toList().hashCode());
  }

  String creation() {
    return "CREATE TABLE "
        + dialect.quote(name())
        + " (seq INTEGER PRIMARY KEY, "
        + SqliteTriggerInstaller.keyColumns(columns.size())
        + ")";
  }

  /**
   * Returns the trigger statement that copies a row. It reads the row again, because another
   * trigger may have changed the row since {@code NEW} was computed.
   */
  String copying() {
    return "INSERT INTO "
        + dialect.quote(name())
        + " SELECT last_insert_rowid(), "
        + columns.stream().map(column -> "t." + dialect.quote(column.name())).collect(joining(", "))
        + " FROM "
        + dialect.quote(source.name())
        + " t WHERE "
        + source.keyNames().stream()
            .map(dialect::quote)
            .map(column -> "t." + column + " = NEW." + column)
            .collect(joining(" AND "))
        + " LIMIT 1; ";
  }

  /** Returns the sequence number, at most {@code through}, at which the images fill a batch. */
  long endOfBatch(SqlConnection sql, long after, long through) {
    String bytes = "total(n) OVER (ORDER BY seq)";
    String sizes =
        "SELECT seq, (SELECT total(column1) FROM (VALUES %s)) AS n FROM %s WHERE seq > ? AND seq <= ?"
            .formatted(
                SqliteTriggerInstaller.keyColumns(columns.size())
                    .replaceAll("k\\d+", "(octet_length($0))"),
                dialect.quote(name()));
    return sql
        .query(
            "SELECT seq FROM (SELECT seq, "
                + bytes
                + " AS bytes FROM ("
                + sizes
                + ")) WHERE bytes > ? LIMIT 1",
            List.of(after, through, (long) ReadSizeLimiter.BATCH_BYTES),
            row -> row.getLong(1))
        .stream()
        .findFirst()
        .orElse(through);
  }

  /** Returns the images in a range of the log, by sequence number. */
  Map<Long, Value.Struct> read(SqlConnection sql, long after, long through) {
    Map<Long, Value.Struct> images = new HashMap<>();
    sql.query(
            "SELECT * FROM " + dialect.quote(name()) + " WHERE seq > ? AND seq <= ?",
            List.of(after, through),
            row -> {
              Map<String, Value> values = new LinkedHashMap<>();
              for (Column column : columns) {
                values.put(column.name(), dialect.readKey(row, values.size() + 2, column));
              }
              return Map.entry(row.getLong(1), new Value.Struct(values));
            })
        .forEach(image -> images.put(image.getKey(), image.getValue()));
    return images;
  }

  void prune(SqlConnection sql, long through) {
    sql.update("DELETE FROM " + dialect.quote(name()) + " WHERE seq <= ?", List.of(through));
  }
}
