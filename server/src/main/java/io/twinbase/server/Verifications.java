package io.twinbase.server;

import static io.twinbase.core.value.Value.Null.NULL;

import io.javalin.http.HttpStatus;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Runner;
import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.JsonObject;
import io.twinbase.engine.report.JsonReports;
import io.twinbase.engine.report.Page;
import io.twinbase.engine.report.Verification;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one verification at a time, and keeps the last. */
final class Verifications {
  private final Runner runner;
  private final Jobs jobs;
  private volatile @Nullable Run last;
  // What each mapping's last verification found, so that a look at one hides nothing of another.
  private final Map<String, Long> differing = new ConcurrentSkipListMap<>();

  private record Run(Job job, @Nullable String mapping, boolean repair, Verification found) {}

  Verifications(Runner runner, Jobs jobs) {
    this.runner = runner;
    this.jobs = jobs;
  }

  void addTo(Routes routes) {
    routes.get("/api/verify", this::report);
    routes.post(
        "/api/verify",
        call -> {
          Call.Body body = call.body("mapping", "repair");
          Jobs.accept(
              call,
              start(
                  call.caller(),
                  new Subjects(runner).mappingOrAll(body.text("mapping")),
                  body.flag("repair")));
        });
  }

  private synchronized Job start(Guard.Caller caller, @Nullable String mapping, boolean repair) {
    if (Optional.ofNullable(last).filter(run -> run.job().isRunning()).isPresent()) {
      throw new Rejection(HttpStatus.CONFLICT, "A verification is under way.", "Wait for its end.");
    }
    Verification found = new Verification();
    Twinbase twinbase = runner.twinbase();
    Job job =
        jobs.start(
            caller,
            repair ? "verify and repair" : "verify",
            false,
            () -> {
              if (repair) {
                twinbase.repair(
                    Stream.ofNullable(mapping).toList(),
                    found,
                    request -> runner.submit(request, caller.name()));
              } else {
                twinbase.verify(Stream.ofNullable(mapping).toList(), found);
              }
              differing.keySet().removeIf(name -> mapping == null || name.equals(mapping));
              differing.putAll(found.foundByMapping());
            });
    last = new Run(job, mapping, repair, found);
    return job;
  }

  private void report(Call call) {
    Run run = last;
    Page.Range range = call.range();
    if (run == null) {
      call.reply(NULL);
      return;
    }
    Value.Struct job = (Value.Struct) run.job().json().done();
    boolean done = new Value.Text("done").equals(job.find("state"));
    call.reply(
        JsonObject.object()
            .with("job", job)
            .with("mapping", run.mapping())
            .with("repair", run.repair())
            .with("compared", run.found().records())
            .with(
                "differing",
                JsonObject.array(
                    differing.entrySet(),
                    each ->
                        JsonObject.object()
                            .with("mapping", each.getKey())
                            .with("count", each.getValue())
                            .done()))
            .with("result", done ? JsonReports.of(run.found(), range) : NULL)
            .done());
  }
}
