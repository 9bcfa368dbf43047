package io.twinbase.sqlite;

import io.twinbase.jdbc.Sql;
import io.twinbase.jdbc.WriteHooks;
import java.util.List;

/**
 * Flags the rows that this sync's own transaction adds to the table of changes, for a journal's
 * origin. SQLite has one writer at a time, so they are all the rows that follow its beginning.
 */
final class OwnChanges implements WriteHooks {
  private final Triggers triggers;
  private long before = Long.MAX_VALUE;

  OwnChanges(Triggers triggers) {
    this.triggers = triggers;
  }

  void begin(Sql sql) {
    before = sql.number("SELECT seq FROM sqlite_sequence WHERE name = ?", triggers.logName());
  }

  @Override
  public void committing(Sql sql, long batch) {
    sql.update(
        "UPDATE " + triggers.log() + " SET kind = kind + " + Triggers.OWN + " WHERE seq > ?",
        List.of(before));
  }
}
