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
 * Installs three change-capture triggers on each table. They run as the user who created them, so
 * applications need no permission on the log table. A sequence numbers the log's rows, because an
 * identity column would change what an application reads from {@code @@IDENTITY}.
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

  /**
   * Qualifies a name with Twinbase's default schema, because a trigger would resolve a bare name in
   * the schema of its table.
   */
  private String inOwnSchema(String name) {
    return dialect.table(sql.strings("SELECT SCHEMA_NAME()").get(0), name);
  }

  @Override
  protected List<String> creation() {
    return List.of(
        "DROP SEQUENCE IF EXISTS " + inOwnSchema(logName + "_seq"),
        "CREATE SEQUENCE " + inOwnSchema(logName + "_seq") + " AS bigint START WITH 1",
        "CREATE TABLE "
            + inOwnSchema(logName)
            + " (seq bigint NOT NULL PRIMARY KEY WITH (ALLOW_PAGE_LOCKS = OFF), tbl nvarchar(257)"
            + " NOT NULL, kind int NOT NULL, [at] bigint NOT NULL, "
            + keyColumns(KEY_COLUMNS, " nvarchar(max) NULL")
            + ")",
        // Otherwise one large statement could lock the whole log table, and block every writer of a
        // mapped table.
        "ALTER TABLE " + inOwnSchema(logName) + " SET (LOCK_ESCALATION = DISABLE)");
  }

  @Override
  protected List<String> destruction() {
    return List.of(
        "DROP TABLE " + inOwnSchema(logName),
        "DROP SEQUENCE IF EXISTS " + inOwnSchema(logName + "_seq"));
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
    // Compare the bytes too, because the collation may treat a key that only changes its case as
    // unchanged.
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
              // The trigger resets ROWCOUNT, because NEXT VALUE FOR fails if the application has
              // set it.
              triggers.put(
                  name,
                  List.of(
                      "CREATE TRIGGER "
                          + inTableSchema(table.name(), name)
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

  /**
   * Qualifies a trigger's name with its table's schema, which is where SQL Server keeps the
   * trigger.
   */
  private String inTableSchema(String table, String trigger) {
    return new QualifiedTableName(QualifiedTableName.parse(table).schema(), trigger)
        .quoted(dialect);
  }

  private String logging(Dataset table, int kind, String rows) {
    return "INSERT INTO "
        + inOwnSchema(logName)
        + " (seq, tbl, kind, [at], "
        + keyColumns(table.key().size(), "")
        + ") SELECT NEXT VALUE FOR "
        + inOwnSchema(logName + "_seq")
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

  /** Returns SQL for a key column as text, in a CONVERT style that loses no digits. */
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
    return List.of("DROP TRIGGER " + inTableSchema(trigger.table(), trigger.name()));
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
