package io.twinbase.server;

import static io.twinbase.core.value.Value.Null.NULL;

import io.javalin.http.HttpStatus;
import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Runner;
import io.twinbase.engine.TrashActions;
import io.twinbase.engine.report.Page;
import io.twinbase.engine.report.Since;
import io.twinbase.engine.report.TrashReport;
import io.twinbase.engine.report.TrashReports;
import io.twinbase.engine.sync.Request;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The calls that list, show, restore and purge the items of the trash. */
final class TrashCalls {
  private static final int MOST_IDS = 500;

  private final Runner runner;
  private final Jobs jobs;
  private final Subjects subjects;
  // An item may hold a record of any size, with all the rows that a cascade took along.
  private final Gate contents = new Gate(2);
  // A restore would count the items that a concurrent purge erases as restored, and vice versa.
  private final Object oneAction = new Object();

  TrashCalls(Runner runner, Jobs jobs) {
    this.runner = runner;
    this.jobs = jobs;
    subjects = new Subjects(runner);
  }

  void addTo(Routes routes) {
    routes.get("/api/trash", this::list);
    routes.get("/api/trash/{id}", contents.before(this::show));
    routes.post("/api/trash/restore", this::restore);
    routes.post("/api/trash/purge", this::purge);
  }

  private void list(Call call) {
    Page.Range range = call.range();
    String mapping = call.query("mapping").map(this::knownMapping).orElse(null);
    Instant since = call.query("since").map(TrashCalls::time).orElse(Instant.EPOCH);
    Page<TrashReport> page =
        runner
            .twinbase()
            .trash(
                trash ->
                    // The ledger lacks a mapping that has yet to start.
                    mapping == null || trash.hasMapping(mapping)
                        ? trash.page(new TrashReports.Filter(mapping, since), range)
                        : new Page<TrashReport>(List.of(), 0));
    call.reply(page, TrashReport::toJson);
  }

  private void show(Call call) {
    call.reply(
        TrashReport.toJson(
            Optional.of(call.http().pathParam("id"))
                .filter(id -> id.matches("\\d{1,18}"))
                .flatMap(id -> runner.twinbase().trash(trash -> trash.get(Long.parseLong(id))))
                .orElseThrow(() -> missing("such item"))));
  }

  private void restore(Call call) {
    Call.Body body = body(call, "ids", "mapping", "since");
    Set<String> given = body.object().fields().keySet();
    if (given.equals(Set.of("ids"))) {
      List<Long> ids = knownIds(body);
      start(call, new Request.Restore(ids), actions -> actions.restore(ids).toJson());
    } else if (given.equals(Set.of("mapping", "since"))) {
      Instant since = time(body.text("since").orElseThrow());
      String mapping = knownMapping(body);
      start(
          call,
          new Request.RestoreSince(mapping, since),
          actions -> actions.restoreSince(mapping, since).toJson());
    } else {
      throw Rejection.malformed("Give either 'ids', or both 'mapping' and 'since'.");
    }
  }

  /** A purge cannot be undone, so an empty body does not stand for the whole trash. */
  private void purge(Call call) {
    Call.Body body = body(call, "all", "mapping", "key");
    Set<String> given = body.object().fields().keySet();
    if (!(given.equals(Set.of("all")) && body.flag("all"))
        && !given.equals(Set.of("mapping"))
        && !given.equals(Set.of("mapping", "key"))) {
      throw Rejection.malformed("Give either 'all' as true, or 'mapping' with or without 'key'.");
    }
    String key = body.text("key").orElse(null);
    String mapping = given.contains("all") ? null : knownMapping(body);
    start(call, new Request.Purge(mapping, key), actions -> actions.purge(mapping, key).toJson());
  }

  /** Ignoring a null field or a query parameter would make the call cover more than was meant. */
  private static Call.Body body(Call call, String... known) {
    Call.Body body = call.body(known);
    if (body.object().fields().containsValue(NULL)) {
      throw Rejection.malformed("No field of the body may be null.");
    } else if (!call.http().queryParamMap().isEmpty()) {
      throw Rejection.malformed("This call takes its arguments in the body, not in the query.");
    }
    return body;
  }

  private void start(Call call, Request request, Function<TrashActions, Value> action) {
    TrashActions actions =
        runner.twinbase().trashActions(each -> runner.submit(each, call.caller().name()));
    jobs.reply(
        call,
        jobs.startWithResult(
            call.caller(),
            request.describe(),
            false,
            () -> {
              synchronized (oneAction) {
                return action.apply(actions);
              }
            }));
  }

  private List<Long> knownIds(Call.Body body) {
    if (!(body.object().find("ids") instanceof Value.Array given)
        || given.elements().isEmpty()
        || given.elements().size() > MOST_IDS
        || !given.elements().stream().allMatch(Value.Int.class::isInstance)) {
      throw Rejection.malformed("'ids' must be a list of 1 to " + MOST_IDS + " whole numbers.");
    }
    List<Long> ids = given.elements().stream().map(id -> ((Value.Int) id).value()).toList();
    Optional<Long> unknown =
        runner
            .twinbase()
            .trash(trash -> ids.stream().filter(id -> trash.find(id).isEmpty()).findFirst());
    if (unknown.isPresent()) {
      throw missing("item " + unknown.get());
    }
    return ids;
  }

  private String knownMapping(Call.Body body) {
    return knownMapping(body.text("mapping").orElseThrow());
  }

  /** The trash keeps the items of a mapping that has been removed from the configuration. */
  private String knownMapping(String name) {
    return runner.twinbase().trash(trash -> trash.hasMapping(name))
        ? name
        : subjects.mapping(name).name();
  }

  private static Instant time(String typed) {
    try {
      return Since.parse(typed, Instant.now());
    } catch (Problem problem) {
      throw new Rejection(HttpStatus.BAD_REQUEST, problem.reason(), problem.fix());
    }
  }

  private static Rejection missing(String item) {
    return Subjects.missing(
        item + " in the trash",
        "It may have been restored or purged, or have expired. /api/trash lists the items.");
  }
}
