package io.twinbase.postgres;

import static java.util.stream.Collectors.joining;

import io.twinbase.core.Problem;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.value.Value;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.TriggerLogInstaller;
import io.twinbase.spi.StoreSettings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Installs capture triggers on PostgreSQL tables. Each table has a trigger function that runs with
 * its owner's privileges, so applications need none on the log table.
 */
final class PostgresTriggerInstaller extends TriggerLogInstaller {
  // The state includes relfilenode, which changes when a partition is truncated, and each trigger's
  // xmin, which changes when the trigger is disabled and enabled again.
  private static final String STATE =
      """
      SELECT md5(concat(
        ARRAY(SELECT (oid, relfilenode) FROM pg_class WHERE oid = ANY (ARRAY(%1$s)) ORDER BY oid),
        ARRAY(SELECT (attnum, attname, atttypid, atttypmod, attnotnull) FROM pg_attribute
          WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT oid FROM pg_constraint WHERE conrelid = c.oid ORDER BY oid),
        ARRAY(SELECT (oid, xmin) FROM pg_trigger WHERE tgrelid = c.oid AND starts_with(tgname, ?) ORDER BY oid),
        (SELECT array_agg(xmin ORDER BY oid) FROM pg_trigger
          WHERE tgrelid = ANY (ARRAY(%1$s)) AND tgrelid <> c.oid AND starts_with(tgname, ?))))
      FROM pg_class c WHERE c.oid = to_regclass(?)\
      """
          .formatted(PostgresCatalog.FAMILY.formatted("c.oid"));

  // An ordinary trigger does not fire in a session with session_replication_role = replica, which
  // restores, bulk loads and subscriptions use. Only a table's owner can change that.
  private static final String NOT_ALWAYS =
      """
      SELECT tgname, format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', tgrelid::regclass, tgname)
      FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
      WHERE starts_with(tgname, ?) AND tgenabled <> 'A' AND pg_has_role(relowner, 'USAGE') ORDER BY tgparentid, 2\
      """;

  // Selects the table or partitions whose triggers miss changes, and which this user cannot
  // correct.
  private static final String MISSING =
      """
      SELECT c.oid::regclass::text, EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid),
        relowner::regrole::text, quote_ident(current_user)
      FROM pg_class c WHERE c.oid IN (%s) AND NOT pg_has_role(relowner, 'USAGE') AND (
        EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND starts_with(tgname, ?) AND tgenabled IN ('D', 'R'))
        OR EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid)) ORDER BY 1\
      """
          .formatted(PostgresCatalog.FAMILY.formatted("to_regclass(?)"));

  private final String store;
  private final boolean uncheckedText;

  PostgresTriggerInstaller(StoreSettings settings, SqlConnection sql, PostgresDialect dialect) {
    super(settings, sql, dialect, new PostgresCatalog(settings.name(), sql));
    store = settings.name();
    uncheckedText = dialect.hasUncheckedText();
  }

  /** Why triggers would miss changes to a table that this user does not own. */
  Optional<Problem> whyIncomplete(String table) {
    return sql
        .query(
            MISSING,
            List.of(dialect.table(table), prefix),
            row ->
                Problem.setup(
                    "The triggers on table "
                        + store
                        + "."
                        + row.getString(1)
                        + (row.getBoolean(2)
                            ? " would not fire for the changes of its subscription"
                            : " are disabled")
                        + ", and only the table's owner can correct that.",
                    (row.getBoolean(2) ? "Remove 'capture: triggers'" : "Enable the triggers")
                        + ", or as an administrator, run: GRANT "
                        + row.getString(3)
                        + " TO "
                        + row.getString(4)
                        + ";"))
        .stream()
        .findFirst();
  }

  /** In a SQL_ASCII database, escapes the key columns so that every byte can be read. */
  @Override
  protected String readingHints() {
    return uncheckedText
        ? " AS stored (seq, tbl, kind, at, "
            + keyColumns(KEY_COLUMNS, "_stored")
            + IntStream.rangeClosed(1, KEY_COLUMNS)
                .mapToObj(
                    i -> SqlAsciiDatabaseTextReader.escaping("k" + i + "_stored") + " AS k" + i)
                .collect(joining(", ", "), LATERAL (SELECT ", ") AS escaped"))
        : "";
  }

  @Override
  protected List<String> creation() {
    return List.of(
        "CREATE TABLE "
            + dialect.table(logName)
            + " (seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, tbl text NOT NULL, kind"
            + " integer NOT NULL, at bigint NOT NULL, "
            + keyColumns(KEY_COLUMNS, " text")
            + ")");
  }

  @Override
  protected List<Installed> installed() {
    return sql.query(
        "SELECT tgname, "
            + PostgresTableName.selecting("c")
            + " FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE starts_with(tgname, ?) AND"
            + " tgparentid = 0 ORDER BY 1",
        List.of(prefix),
        row -> new Installed(row.getString(1), PostgresTableName.read(row, 2).toString()));
  }

  @Override
  protected Map<String, List<String>> triggers(Dataset table, String stem) {
    String body =
        "BEGIN IF TG_OP = 'TRUNCATE' THEN "
            + logging(table, WIPE, "")
            + " ELSIF TG_OP = 'DELETE' THEN "
            + logging(table, DELETED, "OLD")
            + " ELSE IF TG_OP = 'UPDATE' AND ("
            + key(table, "OLD")
            + ") IS DISTINCT FROM ("
            + key(table, "NEW")
            + ") THEN "
            + logging(table, REKEYED, "OLD")
            + " END IF; "
            + logging(table, TOUCHED, "NEW")
            + " END IF; RETURN NULL; END";
    String function =
        "CREATE OR REPLACE FUNCTION "
            + stem
            + "() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog,"
            + " pg_temp SET TimeZone = 'UTC' SET DateStyle = ISO SET IntervalStyle = iso_8601 SET"
            + " extra_float_digits = 3 SET bytea_output = hex SET lc_monetary FROM CURRENT AS "
            + literal(body);
    String on = " ON " + dialect.table(table.name());
    Map<String, List<String>> triggers = new LinkedHashMap<>();
    triggers.put(
        stem,
        List.of(
            function,
            "CREATE TRIGGER "
                + stem
                + " AFTER INSERT OR UPDATE OR DELETE"
                + on
                + " FOR EACH ROW EXECUTE FUNCTION "
                + stem
                + "()"));
    triggers.put(
        stem + "_t",
        List.of(
            "CREATE TRIGGER "
                + stem
                + "_t AFTER TRUNCATE"
                + on
                + " EXECUTE FUNCTION "
                + stem
                + "()"));
    if (sql.number(
            "SELECT count(*) FROM pg_class WHERE oid = to_regclass(?) AND pg_has_role(relowner,"
                + " 'USAGE')",
            dialect.table(table.name()))
        > 0) {
      String enabling = "ALTER TABLE " + dialect.table(table.name()) + " ENABLE ALWAYS TRIGGER ";
      triggers.replaceAll(
          (name, statements) ->
              Stream.concat(statements.stream(), Stream.of(enabling + name)).toList());
    }
    return triggers;
  }

  private String logging(Dataset table, int kind, String row) {
    String schema =
        sql.strings(
                "SELECT coalesce((SELECT nspname FROM pg_namespace n JOIN pg_class c ON"
                    + " relnamespace = n.oid WHERE c.oid = to_regclass(?)), current_schema())",
                dialect.table(logName))
            .get(0);
    return "INSERT INTO "
        + new PostgresTableName(schema, logName).sql()
        + " (tbl, kind, at"
        + (row.isEmpty() ? "" : ", " + keyColumns(table.key().size(), ""))
        + ") VALUES ("
        + literal(table.name())
        + ", "
        + kind
        + ", extract(epoch FROM clock_timestamp()) * 1000"
        + (row.isEmpty() ? "" : ", " + key(table, row))
        + ");";
  }

  /**
   * Returns the SQL for a row's key as text. Unlike a cast, {@code format} prints a value as a
   * select does.
   */
  private String key(Dataset table, String row) {
    return table.keyNames().stream()
        .map(column -> row + "." + dialect.quote(column))
        .map(cell -> "CASE WHEN " + cell + " IS NOT NULL THEN format('%s', " + cell + ") END")
        .map(cell -> "(" + cell + ")")
        .collect(joining(", "));
  }

  private static String literal(String text) {
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  @Override
  protected List<String> removal(Installed trigger) {
    return List.of(
        "DROP TRIGGER " + dialect.quote(trigger.name()) + " ON " + dialect.table(trigger.table()));
  }

  /**
   * Drops unused functions, and corrects the remaining triggers in place, so that no change happens
   * while a table is without its triggers.
   */
  @Override
  protected List<String> cleanupStatements(Set<String> staying) {
    return Stream.concat(
            unusedFunctions(staying).stream(),
            sql
                .query(
                    NOT_ALWAYS,
                    List.of(prefix),
                    row -> Map.entry(row.getString(1), row.getString(2)))
                .stream()
                .filter(trigger -> staying.contains(trigger.getKey()))
                .map(Map.Entry::getValue))
        .toList();
  }

  private List<String> unusedFunctions(Set<String> staying) {
    return sql
        .strings(
            "SELECT proname FROM pg_proc WHERE starts_with(proname, ?) AND"
                + " pg_function_is_visible(oid) ORDER BY 1",
            prefix)
        .stream()
        .filter(function -> !staying.contains(function))
        .map(function -> "DROP FUNCTION " + dialect.quote(function))
        .toList();
  }

  @Override
  protected Map<String, String> states(List<Dataset> tables) {
    Map<String, String> states = new HashMap<>();
    tables.forEach(
        table ->
            sql.strings(STATE, prefix, prefix, dialect.table(table.name()))
                .forEach(state -> states.put(table.name(), state)));
    return states;
  }

  @Override
  protected Value keyPart(String text, Column column) {
    return uncheckedText
        ? SqlAsciiDatabaseTextReader.readEscaped(text, column)
        : PostgresLiteralCodec.read(text, column);
  }

  @Override
  protected boolean seesTruncation() {
    return true;
  }
}
