package io.twinbase.server;

import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.engine.report.JsonObjectBuilder;
import io.twinbase.engine.report.JsonReportFormatter;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A background job that a caller started, for work that may take too long for one request. */
record ApiJob(
    String id, String action, String actor, Instant startedAt, CompletableFuture<Ending> ending) {
  /**
   * The outcome of a job. {@code problem} is present if the job failed, and {@code result} is NULL
   * unless the work returns a value.
   */
  record Ending(Instant at, Optional<Problem> problem, Value result) {}

  boolean isRunning() {
    return !ending.isDone();
  }

  JsonObjectBuilder json() {
    Optional<Ending> end = Optional.ofNullable(ending.getNow(null));
    Optional<Problem> problem = end.flatMap(Ending::problem);
    return JsonObjectBuilder.object()
        .with("id", id)
        .with("action", action)
        .with("actor", actor)
        .with("state", end.isEmpty() ? "running" : problem.isEmpty() ? "done" : "failed")
        .with("started_at", startedAt)
        .with("ended_at", end.map(Ending::at).orElse(null))
        .with("problem", problem.map(JsonReportFormatter::of).orElse(null))
        .with("result", end.map(Ending::result).orElse(null));
  }
}
