package io.twinbase.postgres;

import static java.util.Objects.requireNonNullElseGet;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlWriteHooks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Refuses values that the server would guess at, moves sequences on, and notes our commits for the
 * feed.
 */
final class PostgresWriteHooks implements SqlWriteHooks {
  private final PostgresSequenceAdvancer sequenceAdvancer = new PostgresSequenceAdvancer();
  private @Nullable OwnCommitTracker commits;

  /** From now on, commits are noted here. */
  OwnCommitTracker noteCommits() {
    commits = requireNonNullElseGet(commits, OwnCommitTracker::new);
    return commits;
  }

  @Override
  public void validate(SqlConnection sql, Table table, List<Row> rows) {
    PostgresLossyValueChecker.refuseIfLossy(sql, table, rows);
  }

  @Override
  public void inserted(SqlConnection sql, Table table, List<Row> rows) {
    if (!rows.isEmpty()) {
      sequenceAdvancer.advancePast(sql, table, rows);
    }
  }

  @Override
  public void committing(SqlConnection sql, long batch) {
    if (commits != null) {
      commits.note(sql, batch);
    }
  }
}
