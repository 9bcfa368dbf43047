package io.twinbase.postgres;

import static java.util.stream.Collectors.joining;

import io.twinbase.jdbc.JdbcStore;
import io.twinbase.jdbc.SqlConnection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The settings that every session of Twinbase sets, so that no default of the server, the database
 * or the role changes what the session reads or writes.
 *
 * <p>Some settings are left alone on purpose, because they are part of what the application's data
 * means. {@code search_path} finds the tables. {@code lc_monetary} decides where the decimal point
 * of a stored {@code money} value lies. {@code default_text_search_config}, {@code lc_numeric} and
 * {@code lc_time} matter only to the application's own triggers and defaults.
 */
final class PostgresSessionSettings {
  /** A setting and its value. {@code since} is the first major version that has the setting. */
  private record Setting(String name, String value, int since) {
    Setting(String name, String value) {
      this(name, value, 0);
    }
  }

  private static final List<Setting> SETTINGS =
      List.of(
          // These two come first, or a short time-out could cancel the statements that follow.
          new Setting("statement_timeout", "0"),
          new Setting("transaction_timeout", "0", 17),
          new Setting("idle_session_timeout", "0", 14),
          new Setting(
              "idle_in_transaction_session_timeout",
              Long.toString(JdbcStore.IDLE_TRANSACTION_TIMEOUT.toMillis())),
          new Setting("lock_timeout", "10s"),
          // A rejected record must not end the session.
          new Setting("exit_on_error", "off"),
          new Setting("client_min_messages", "error"),
          // Values are read as text, by selects and from the WAL, so both must print them alike.
          new Setting("TimeZone", "UTC"),
          new Setting("DateStyle", "ISO, MDY"),
          new Setting("IntervalStyle", "iso_8601"),
          new Setting("extra_float_digits", "3"),
          new Setting("bytea_output", "hex"),
          new Setting("quote_all_identifiers", "off"),
          // These settings change how a value or a mapping's condition is parsed.
          new Setting("timezone_abbreviations", "Default"),
          new Setting("standard_conforming_strings", "on"),
          new Setting("backslash_quote", "safe_encoding"),
          new Setting("array_nulls", "on"),
          new Setting("transform_null_equals", "off"),
          new Setting("xmloption", "content"),
          new Setting("xmlbinary", "base64"),
          // A row that a query left out would look deleted.
          new Setting("row_security", "off"),
          new Setting("gin_fuzzy_search_limit", "0"),
          new Setting("constraint_exclusion", "partition"),
          new Setting("default_transaction_isolation", "read committed"),
          new Setting("default_transaction_read_only", "off"),
          new Setting("default_transaction_deferrable", "off"),
          // A plan made for an empty table is kept while the table grows, and would scan the table
          // for every batch. With sequential scans disabled, any scan that remains looks so costly
          // that the server would JIT-compile it, so JIT is disabled too.
          new Setting("enable_seqscan", "off"),
          new Setting("jit", "off"));

  // Turns off asynchronous commit, because a commit that a crash undid would look like a restored
  // backup. Stronger levels are kept.
  private static final String DURABLE =
      "SELECT set_config('synchronous_commit', 'local', false) WHERE"
          + " current_setting('synchronous_commit') = 'off'";

  // A replica's session skips foreign keys and triggers. Preflight reports a user who may not
  // change this setting.
  private static final String AS_ORIGIN =
      "SELECT set_config('session_replication_role', 'origin', false) WHERE"
          + " current_setting('session_replication_role') = 'replica'";

  private static final Pattern STARTUP_SETTING =
      Pattern.compile("(?:^|\\s)(?:-c\\s*|--)([\\w-]+)=((?:\\\\.|\\S)*)");

  private PostgresSessionSettings() {}

  static void apply(SqlConnection sql) {
    int version = PostgresConnectionFactory.majorVersion(sql);
    sql.execute(
        SETTINGS.stream()
            .filter(setting -> setting.since() <= version)
            .map(setting -> "SET " + setting.name() + " = '" + setting.value() + "'; ")
            .collect(joining("", "", DURABLE)));
    sql.executeQuietly(AS_ORIGIN);
  }

  /**
   * Returns the first setting in a connection's {@code options} that {@link #apply} would override.
   */
  static Optional<String> firstOverridden(String options) {
    return STARTUP_SETTING
        .matcher(options)
        .results()
        .filter(
            given ->
                isOverridden(given.group(1).replace('-', '_'), given.group(2).replace("\\", "")))
        .map(given -> given.group(1))
        .findFirst();
  }

  private static boolean isOverridden(String name, String value) {
    return (name + "=" + value)
            .matches("(?i)synchronous_commit=(off|false|no|0)|session_replication_role=replica")
        || SETTINGS.stream()
            .anyMatch(
                setting ->
                    setting.name().equalsIgnoreCase(name)
                        && !setting.value().equalsIgnoreCase(value));
  }
}
