package io.twinbase.sqlserver;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.QualifiedTableName;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlStoreDialect;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.StoreSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * Three triggers for each table. They run as the user who made them, so applications need no right
 * on the log. A sequence numbers that, as an identity would change what an application reads from
 * {@code @@IDENTITY}.
 *
 * @see <a
 *     href="https://learn.microsoft.com/sql/t-sql/statements/create-trigger-transact-sql">CREATE
 *     TRIGGER</a>
 */
final class SqlServerTriggerInstaller extends TriggerLogInstaller {
  private final SqlServerSchemaChangeDetector schemaChangeDetector;

  private record ListedTrigger(String name, String table, boolean disabled, String modified) {}

  SqlServerTriggerInstaller(StoreSettings settings, SqlConnection sql, SqlStoreDialect dialect) {
    super(settings, sql, dialect, new SqlServerCatalog(sql));
    schemaChangeDetector = new SqlServerSchemaChangeDetector(sql);
  }

  /** In a trigger, a bare name would be looked for in the schema of the trigger's table. */
  private String own(String name) {
    return dialect.table(sql.strings("SELECT SCHEMA_NAME()").get(0), name);
  }

  @Override
  protected List<String> creation() {
    return List.of(
        "DROP SEQUENCE IF EXISTS " + own(logName + "_seq"),
        "CREATE SEQUENCE " + own(logName + "_seq") + " AS bigint START WITH 1",
        "CREATE TABLE "
            + own(logName)
            + " (seq bigint NOT NULL PRIMARY KEY WITH (ALLOW_PAGE_LOCKS = OFF), tbl nvarchar(257)"
            + " NOT NULL, kind int NOT NULL, [at] bigint NOT NULL, "
            + keyColumns(KEY_COLUMNS, " nvarchar(max) NULL")
            + ")",
        // Or one large statement would lock the log, and with it every writer of a mapped table.
        "ALTER TABLE " + own(logName) + " SET (LOCK_ESCALATION = DISABLE)");
  }

  @Override
  protected List<String> destruction() {
    return List.of(
        "DROP TABLE " + own(logName), "DROP SEQUENCE IF EXISTS " + own(logName + "_seq"));
  }

  // Under READ_COMMITTED_SNAPSHOT, the first hint is refused without the second.
  // https://learn.microsoft.com/sql/t-sql/queries/hints-transact-sql-table#readpast
  @Override
  protected String readingHints() {
    return " WITH (READPAST, READCOMMITTEDLOCK)";
  }

  private List<ListedTrigger> list() {
    return sql.query(
        "SELECT name, SCHEMA_NAME(), OBJECT_SCHEMA_NAME(parent_id), OBJECT_NAME(parent_id),"
            + " is_disabled, modify_date FROM sys.triggers WHERE CHARINDEX(?, name) = 1 ORDER BY"
            + " name",
        List.of(prefix),
        row ->
            new ListedTrigger(
                row.getString(1),
                SqlServerCatalog.nameAt(row, 2, 3),
                row.getBoolean(5),
                row.getString(6)));
  }

  @Override
  protected List<Installed> installed() {
    return list().stream()
        .map(trigger -> new Installed(trigger.name(), trigger.table(), !trigger.disabled()))
        .toList();
  }

  @Override
  protected Map<String, List<String>> triggers(Dataset table, String stem) {
    // To the collation, a key that only changes its case is the same.
    String sameKey =
        table.keyNames().stream()
            .map(dialect::quote)
            .map(
                column ->
                    "i."
                        + column
                        + " = r."
                        + column
                        + " AND CAST(i."
                        + column
                        + " AS varbinary(1700)) = CAST(r."
                        + column
                        + " AS varbinary(1700))")
            .collect(joining(" AND "));
    String touched = logging(table, TOUCHED, "inserted r");
    Map<String, List<String>> triggers = new TreeMap<>();
    Map.of(
            "INSERT",
            touched,
            "UPDATE",
            logging(
                    table,
                    REKEYED,
                    "deleted r WHERE NOT EXISTS (SELECT 1 FROM inserted i WHERE " + sameKey + ")")
                + " "
                + touched,
            "DELETE",
            logging(table, DELETED, "deleted r"))
        .forEach(
            (event, body) -> {
              String name = stem + "_" + event.toLowerCase(Locale.ROOT);
              // NEXT VALUE FOR is refused under an application's ROWCOUNT.
              triggers.put(
                  name,
                  List.of(
                      "CREATE TRIGGER "
                          + beside(table.name(), name)
                          + " ON "
                          + dialect.table(table.name())
                          + " WITH EXECUTE AS SELF AFTER "
                          + event
                          + " AS BEGIN SET NOCOUNT ON; SET ROWCOUNT 0; "
                          + body
                          + " END"));
            });
    return triggers;
  }

  /** A trigger lies in its table's schema. */
  private String beside(String table, String trigger) {
    return new QualifiedTableName(QualifiedTableName.parse(table).schema(), trigger)
        .quoted(dialect);
  }

  private String logging(Dataset table, int kind, String rows) {
    return "INSERT INTO "
        + own(logName)
        + " (seq, tbl, kind, [at], "
        + keyColumns(table.key().size(), "")
        + ") SELECT NEXT VALUE FOR "
        + own(logName + "_seq")
        + ", N'"
        + table.name().replace("'", "''")
        + "', "
        + kind
        + ", "
        + SqlServerStore.NOW_MILLIS
        + ", "
        + table.key().stream().map(this::text).collect(joining(", "))
        + " FROM "
        + rows
        + ";";
  }

  /** In these styles, no digit is lost. */
  private String text(Column column) {
    String cell = "r." + dialect.quote(column.name());
    int style =
        column.type() instanceof ColumnType.Floating
            ? 3
            : column.type() instanceof ColumnType.Binary
                    || SqlServerDeclaredType.of(column).is("money", "smallmoney")
                ? 2
                : 0;
    return "CONVERT(nvarchar(max), "
        + SqlServerTypeMapper.selecting(cell, column)
        + ", "
        + style
        + ")";
  }

  @Override
  protected List<String> removal(Installed trigger) {
    return List.of("DROP TRIGGER " + beside(trigger.table(), trigger.name()));
  }

  @Override
  protected Map<String, String> states(List<Dataset> tables) {
    Map<String, String> states = new HashMap<>();
    schemaChangeDetector
        .of(tables)
        .forEach(
            (table, structure) -> states.put(table, structure.id() + " " + structure.digest()));
    list()
        .forEach(
            trigger ->
                states.computeIfPresent(
                    trigger.table(),
                    (table, state) ->
                        state + " " + trigger.modified() + (trigger.disabled() ? " off" : "")));
    return states;
  }

  @Override
  protected Value keyPart(String text, Column column) {
    return column.type().fit(SqlServerTypeMapper.ofText(text, column));
  }

  @Override
  protected boolean seesTruncation() {
    return false;
  }
}
