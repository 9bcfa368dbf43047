package io.twinbase.mysql;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import io.twinbase.jdbc.SqlConnection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sets each session variable that could change what Twinbase reads or writes, overriding the
 * server's settings, {@code init_connect} and the URL. Setting these variables needs no privilege.
 *
 * <p>Variables that only affect the meaning of the user's own SQL are left alone, so that a trigger
 * or a {@code where} gives Twinbase the same result as the application. Examples are {@code
 * auto_increment_increment}, {@code div_precision_increment} and {@code block_encryption_mode}.
 */
final class MysqlSessionSettings {
  private static final String UNLIMITED = "18446744073709551615";

  /**
   * The settings that every supported server has. They are applied first, because looking up the
   * other variables depends on them.
   */
  private static final List<String> EVERYWHERE =
      List.of(
          // Strict mode keeps values from being truncated. Zero dates stay writable, and a key of 0
          // stays 0.
          "sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
          "time_zone = '+00:00'",
          "autocommit = 1",
          "completion_type = 'NO_CHAIN'",
          "sql_select_limit = " + UNLIMITED,
          "max_join_size = " + UNLIMITED,
          "sql_big_selects = 1",
          "sql_safe_updates = 0",
          "sql_auto_is_null = 0",
          "foreign_key_checks = 1",
          "unique_checks = 1",
          // The catalog parses definitions, and expects quoted names in them.
          "sql_quote_show_create = 1",
          // A key scan pages by sort order, so the server must sort by whole keys, which can have
          // 3,072 bytes.
          "max_sort_length = CAST(GREATEST(@@max_sort_length, 8192) AS UNSIGNED)",
          "group_concat_max_len = CAST(GREATEST(@@group_concat_max_len, 1048576) AS UNSIGNED)",
          "innodb_lock_wait_timeout = 1",
          "lock_wait_timeout = 5");

  /** The settings that exist in only one of the two products, or only in some versions. */
  private static final Map<String, String> WHERE_KNOWN =
      Map.ofEntries(
          entry("max_statement_time", "0"),
          entry("max_execution_time", "0"),
          entry("idle_transaction_timeout", "0"),
          entry("idle_readonly_transaction_timeout", "0"),
          entry("idle_write_transaction_timeout", "0"),
          entry("check_constraint_checks", "1"),
          entry("sql_if_exists", "0"),
          entry("system_versioning_asof", "DEFAULT"),
          // Keep only this flag, which is the default and determines what "utf8" means in stored
          // definitions.
          entry(
              "old_mode", "IF(FIND_IN_SET('UTF8_IS_UTF8MB3', @@old_mode), 'UTF8_IS_UTF8MB3', '')"),
          // The binlog has a generated invisible key as a column, so the catalog must list it too.
          entry("show_gipk_in_create_table_and_information_schema", "1"),
          // A read must come from the table itself, and not from a copy that can lag.
          entry("query_cache_type", "0"),
          entry("use_secondary_engine", "'OFF'"),
          entry("wsrep_dirty_reads", "0"));

  private MysqlSessionSettings() {}

  /**
   * Applies the settings. {@code collation} is the connection's collation, if the URL names one.
   */
  static void apply(SqlConnection sql, @Nullable String collation) {
    sql.executeAll(
        List.of(
            "SET NAMES utf8mb4" + (collation == null ? "" : " COLLATE " + collation),
            "SET " + String.join(", ", EVERYWHERE),
            // This level takes no gap locks, so an application's inserts never wait for Twinbase.
            "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE"));
    String assignments =
        MysqlVariableReader.show(sql, "SESSION VARIABLES", WHERE_KNOWN.keySet()).keySet().stream()
            .sorted()
            .map(name -> name + " = " + WHERE_KNOWN.get(name))
            .collect(joining(", "));
    if (!assignments.isEmpty()) {
      sql.execute("SET " + assignments);
    }
  }
}
