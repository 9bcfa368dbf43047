package io.twinbase.postgres;

import static java.util.Objects.requireNonNullElseGet;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Row;
import io.twinbase.jdbc.SqlConnection;
import io.twinbase.jdbc.SqlWriteHooks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's write hooks, which refuse values that the server would alter, advance sequences, and
 * record this sync's commits for the change feed.
 */
final class PostgresWriteHooks implements SqlWriteHooks {
  private final PostgresSequenceAdvancer sequenceAdvancer = new PostgresSequenceAdvancer();
  private @Nullable OwnCommitTracker commits;

  /** Starts recording commits, and returns the tracker that holds them. */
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
