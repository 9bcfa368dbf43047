package io.twinbase.mysql;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.ValueCaster;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.StoreSettings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * Installs three capture triggers on each MySQL or MariaDB table. The triggers run with their
 * definer's privileges, so applications need none on the log table.
 */
final class MysqlTriggerInstaller extends TriggerLogInstaller {
  private static final String NOW_MILLIS =
      "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000";

  MysqlTriggerInstaller(StoreSettings settings, SqlConnection sql, SqlStoreDialect dialect) {
    super(settings, sql, dialect, new MysqlCatalog(sql));
  }

  @Override
  protected List<String> creation() {
    return List.of(
        "CREATE TABLE "
            + dialect.table(logName)
            + " (seq BIGINT AUTO_INCREMENT PRIMARY KEY, tbl VARCHAR(64) NOT NULL, kind INT NOT"
            + " NULL, at BIGINT NOT NULL, "
            + keyColumns(KEY_COLUMNS, " TEXT")
            + ")"
            + dialect.tableOptions());
  }

  @Override
  protected List<Installed> installed() {
    return sql.query(
        "SELECT trigger_name, event_object_table FROM information_schema.triggers WHERE"
            + " trigger_schema = DATABASE() AND INSTR(trigger_name, ?) = 1 ORDER BY 1",
        List.of(prefix),
        row -> new Installed(row.getString(1), row.getString(2)));
  }

  @Override
  protected Map<String, List<String>> triggers(Dataset table, String stem) {
    String rekeyed =
        table.key().stream()
            .map(
                column ->
                    "NOT (CAST("
                        + cell(column, "OLD")
                        + " AS BINARY) <=> CAST("
                        + cell(column, "NEW")
                        + " AS BINARY))")
            .collect(joining(" OR "));
    Map<String, List<String>> triggers = new LinkedHashMap<>();
    new TreeMap<>(
            Map.of(
                "INSERT", logging(table, TOUCHED, "NEW"),
                "UPDATE",
                    "IF "
                        + rekeyed
                        + " THEN "
                        + logging(table, REKEYED, "OLD")
                        + " END IF; "
                        + logging(table, TOUCHED, "NEW"),
                "DELETE", logging(table, DELETED, "OLD")))
        .forEach(
            (event, body) -> {
              String name = stem + "_" + event.toLowerCase(Locale.ROOT);
              triggers.put(
                  name,
                  List.of(
                      "CREATE TRIGGER "
                          + name
                          + " AFTER "
                          + event
                          + " ON "
                          + dialect.table(table.name())
                          + " FOR EACH ROW BEGIN "
                          + body
                          + " END"));
            });
    return triggers;
  }

  private String logging(Dataset table, int kind, String row) {
    return "INSERT INTO "
        + dialect.table(logName)
        + " (tbl, kind, at, "
        + keyColumns(table.key().size(), "")
        + ") VALUES ('"
        + table.name().replace("\\", "\\\\").replace("'", "''")
        + "', "
        + kind
        + ", "
        + NOW_MILLIS
        + ", "
        + table.key().stream().map(column -> cell(column, row)).collect(joining(", "))
        + ");";
  }

  private String cell(Column column, String row) {
    String cell = row + "." + dialect.quote(column.name());
    if (column.type() instanceof ColumnType.Binary) {
      return "TO_BASE64(" + cell + ")";
    } else if (column.declared().startsWith("timestamp")) {
      return "CONVERT_TZ(" + cell + ", @@session.time_zone, '+00:00')";
    }
    return column.type() instanceof ColumnType.Floating
        ? cell + " + 0e0"
        : column.declared().matches("(bit|year).*") ? cell + " + 0" : "CONCAT(" + cell + ")";
  }

  @Override
  protected List<String> removal(Installed trigger) {
    return List.of("DROP TRIGGER IF EXISTS " + dialect.quote(trigger.name()));
  }

  @Override
  protected Map<String, String> states(List<Dataset> tables) {
    Map<String, String> states = new HashMap<>();
    sql.query(
            "SELECT table_name, SUM(CRC32(CONCAT_WS(' ', column_name, column_type, is_nullable,"
                + " column_key, extra))) FROM information_schema.columns WHERE table_schema ="
                + " DATABASE() GROUP BY table_name",
            row -> Map.entry(row.getString(1), row.getString(2)))
        .forEach(table -> states.put(table.getKey(), table.getValue()));
    states.keySet().retainAll(tables.stream().map(Dataset::name).toList());
    sql.query(
            "SELECT event_object_table, created FROM information_schema.triggers WHERE"
                + " trigger_schema = DATABASE() AND INSTR(trigger_name, ?) = 1 ORDER BY"
                + " trigger_name",
            List.of(prefix),
            row -> Map.entry(row.getString(1), row.getString(2)))
        .forEach(
            trigger ->
                states.computeIfPresent(
                    trigger.getKey(), (table, state) -> state + " " + trigger.getValue()));
    return states;
  }

  @Override
  protected Value keyPart(String text, Column column) {
    return ValueCaster.to(
        column.type(),
        new Value.Text(column.type() instanceof ColumnType.Binary ? text.replace("\n", "") : text));
  }

  @Override
  protected boolean seesTruncation() {
    return false;
  }
}
