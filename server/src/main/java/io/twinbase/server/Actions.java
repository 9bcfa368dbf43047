package io.twinbase.server;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import io.twinbase.engine.Runner;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.report.ConflictReports;
import io.twinbase.engine.report.Page;
import io.twinbase.engine.report.Status;
import io.twinbase.engine.sync.Request;
import io.twinbase.spi.Json;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The calls that make a request of the engine, as the commands do. */
final class Actions {
  private final Runner runner;
  private final Subjects subjects;
  private final Jobs jobs;

  Actions(Runner runner, Jobs jobs) {
    this.runner = runner;
    this.jobs = jobs;
    subjects = new Subjects(runner);
  }

  void addTo(Routes routes) {
    plain(routes, "/api/sync", call -> new Request.Sync());
    plain(routes, "/api/pause", call -> new Request.Pause(null));
    add(routes, "/api/resume", call -> resume(call, null));
    plain(
        routes,
        "/api/mappings/{name}/pause",
        call -> new Request.Pause(subjects.mapping(call).name()));
    add(routes, "/api/mappings/{name}/resume", call -> resume(call, subjects.mapping(call).name()));
    add(
        routes,
        "/api/mappings/{name}/migrate",
        call -> new Request.Migrate(subjects.mapping(call).name(), mode(call.body("mode"))));
    add(routes, "/api/switch", this::switchOver);
    add(routes, "/api/conflicts/resolve", this::resolveAll);
    add(routes, "/api/conflicts/{id}/resolve", this::resolve);
    plain(routes, "/api/parked/retry", call -> new Request.Retry(null));
    plain(routes, "/api/parked/{id}/retry", call -> new Request.Retry(subjects.parked(call).id()));
    plain(
        routes,
        "/api/parked/{id}/discard",
        call -> new Request.Discard(subjects.parked(call).id()));
  }

  /** A body that was meant to narrow the call must not be ignored. */
  private void plain(Routes routes, String path, Function<Call, Request> asked) {
    add(
        routes,
        path,
        call -> {
          call.body();
          return asked.apply(call);
        });
  }

  private void add(Routes routes, String path, Function<Call, Request> asked) {
    routes.post(
        path,
        call -> {
          Request request = asked.apply(call);
          jobs.reply(
              call,
              jobs.start(
                  call.caller(),
                  request.describe(),
                  request.isUrgent(),
                  () -> runner.submit(request, call.caller().name())));
        });
  }

  private Request resume(Call call, @Nullable String mapping) {
    Call.Body body = call.body("accept_deletes", "restore", "prefer");
    List<Request> chosen = new ArrayList<>();
    body.text("prefer")
        .ifPresent(store -> chosen.add(new Request.Restart(mapping, subjects.store(store))));
    if (body.flag("accept_deletes")) {
      chosen.add(new Request.Resume(mapping, Request.Choice.ACCEPT_DELETES));
    }
    if (body.flag("restore")) {
      chosen.add(new Request.Resume(mapping, Request.Choice.RESTORE));
    }
    if (chosen.size() > 1) {
      throw Rejection.malformed("Give only one of accept_deletes, restore and prefer.");
    }
    return chosen.isEmpty() ? new Request.Resume(mapping, Request.Choice.NONE) : chosen.get(0);
  }

  private static Request.Mode mode(Call.Body body) {
    String given = body.text("mode").orElse(Request.Mode.DIRECT.toString());
    return Stream.of(Request.Mode.values())
        .filter(mode -> mode.toString().equals(given))
        .findFirst()
        .orElseThrow(
            () ->
                Rejection.malformed(
                    "'mode' must be one of " + List.of(Request.Mode.values()) + "."));
  }

  private Request switchOver(Call call) {
    Call.Body body = call.body("mappings", "back");
    if (!(body.object().find("mappings") instanceof Value.Array names)
        || names.elements().isEmpty()) {
      throw Rejection.malformed("'mappings' must be a list of names.");
    }
    Status status = subjects.status();
    return new Request.Switch(
        names.elements().stream()
            .map(name -> Subjects.mapping(Values.text(name), status).name())
            .toList(),
        body.flag("back"));
  }

  private Request resolveAll(Call call) {
    Call.Body body = call.body("take", "mapping", "through");
    // Nobody has seen the conflicts that are found from now on.
    long newest =
        runner
            .twinbase()
            .conflicts(log -> log.page(ConflictReports.Filter.ALL, true, new Page.Range(0, 1)))
            .items()
            .stream()
            .mapToLong(ConflictReport::id)
            .max()
            .orElse(0);
    return new Request.Prefer(
        subjects.mappingOrAll(body.text("mapping")),
        subjects.store(
            body.text("take").orElseThrow(() -> Rejection.malformed("'take' must name a store."))),
        body.number("through").orElse(newest));
  }

  private Request resolve(Call call) {
    Call.Body body = call.body("take", "value", "keep_both");
    Optional<String> store = body.text("take");
    Value value = body.object().find("value");
    boolean keepsBoth = body.flag("keep_both");
    if (Collections.frequency(List.of(store.isPresent(), value != null, keepsBoth), true) != 1) {
      throw Rejection.malformed("Give either 'take', 'value' or 'keep_both'.");
    }
    long id = subjects.conflict(call).id();
    if (keepsBoth) {
      return new Request.KeepBoth(id);
    }
    return value == null
        ? new Request.Resolve(id, subjects.store(store.orElseThrow()))
        : new Request.ResolveWith(id, Json.compact(value));
  }
}
