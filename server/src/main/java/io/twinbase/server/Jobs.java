package io.twinbase.server;

import static io.twinbase.core.value.Value.Null.NULL;

import io.javalin.http.HttpStatus;
import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.engine.sync.Threads;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Runs jobs, and remembers the latest. */
final class Jobs implements AutoCloseable {
  private static final int MOST_RUNNING = 32;
  private static final int MOST_KEPT = 1000;
  private static final int PATIENCE_SECONDS = 5;

  private final ExecutorService threads =
      Executors.newCachedThreadPool(task -> Threads.daemon("job", task));
  private final Map<String, Job> jobs = new LinkedHashMap<>();

  void addTo(Routes routes) {
    routes.get(
        "/api/jobs/{id}", call -> call.reply(find(call.http().pathParam("id")).json().done()));
  }

  private synchronized Job find(String id) {
    return Optional.ofNullable(jobs.get(id))
        .orElseThrow(
            () ->
                Subjects.missing(
                    "such job", "Only the last " + MOST_KEPT + " since the start are kept."));
  }

  /**
   * There is room for {@code urgent} ones beyond the rest, so that a pause gets past those that
   * wait for a copy.
   */
  Job start(Guard.Caller caller, String action, boolean urgent, Runnable work) {
    return startWithResult(
        caller,
        action,
        urgent,
        () -> {
          work.run();
          return NULL;
        });
  }

  /** Like {@link #start}, for work whose outcome the caller needs. */
  synchronized Job startWithResult(
      Guard.Caller caller, String action, boolean urgent, Supplier<Value> work) {
    if (jobs.values().stream().filter(Job::isRunning).count()
        >= (urgent ? 2L : 1L) * MOST_RUNNING) {
      throw new Rejection(
          HttpStatus.TOO_MANY_REQUESTS,
          "Too many requests are waiting for the sync.",
          "Try again once some have ended.");
    }
    if (jobs.size() >= MOST_KEPT) {
      jobs.values().stream()
          .filter(job -> !job.isRunning())
          .findFirst()
          .ifPresent(oldest -> jobs.remove(oldest.id()));
    }
    Job job =
        new Job(
            UUID.randomUUID().toString(),
            action,
            caller.name(),
            Instant.now(),
            CompletableFuture.supplyAsync(() -> outcome(work), threads));
    jobs.put(job.id(), job);
    return job;
  }

  private static Job.Ending outcome(Supplier<Value> work) {
    try {
      Value result = work.get();
      return new Job.Ending(Instant.now(), Optional.empty(), result);
    } catch (Problem problem) {
      return new Job.Ending(Instant.now(), Optional.of(problem), NULL);
    } catch (RuntimeException | OutOfMemoryError fault) {
      return new Job.Ending(Instant.now(), Optional.of(Routes.unexpected(fault)), NULL);
    }
  }

  /** With the outcome if that comes soon, and otherwise with where to ask for it. */
  void reply(Call call, Job job) {
    job.ending()
        .thenApply(Job.Ending::problem)
        .completeOnTimeout(Optional.empty(), PATIENCE_SECONDS, TimeUnit.SECONDS)
        .join()
        .ifPresent(
            problem -> {
              throw problem;
            });
    if (job.isRunning() || job.ending().join().problem().isPresent()) {
      accept(call, job);
    } else {
      call.reply(job.json().done());
    }
  }

  static void accept(Call call, Job job) {
    call.http().status(HttpStatus.ACCEPTED).header("Location", "/api/jobs/" + job.id());
    call.reply(job.json().done());
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
