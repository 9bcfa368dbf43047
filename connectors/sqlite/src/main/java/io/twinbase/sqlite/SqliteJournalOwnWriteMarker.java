package io.twinbase.sqlite;

import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlWriteHooks;
import java.util.List;

/**
 * Flags the log rows that this sync's own transaction adds, so that a journal can show each
 * change's origin. SQLite has one writer at a time, so every row added since the transaction began
 * belongs to that transaction.
 */
final class SqliteJournalOwnWriteMarker implements SqlWriteHooks {
  private final SqliteTriggerInstaller triggerInstaller;
  private long before = Long.MAX_VALUE;

  SqliteJournalOwnWriteMarker(SqliteTriggerInstaller triggerInstaller) {
    this.triggerInstaller = triggerInstaller;
  }

  void begin(SqlConnection sql) {
    before =
        sql.number("SELECT seq FROM sqlite_sequence WHERE name = ?", triggerInstaller.logName());
  }

  @Override
  public void committing(SqlConnection sql, long batch) {
    sql.update(
        "UPDATE "
            + triggerInstaller.log()
            + " SET kind = kind + "
            + SqliteTriggerInstaller.OWN
            + " WHERE seq > ?",
        List.of(before));
  }
}
