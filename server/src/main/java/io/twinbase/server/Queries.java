package io.twinbase.server;

import static io.twinbase.engine.report.JsonObject.object;

import io.twinbase.engine.Runner;
import io.twinbase.engine.report.ConflictReports;
import io.twinbase.engine.report.InvalidReports;
import io.twinbase.engine.report.JsonReports;
import io.twinbase.engine.report.ParkedReports;
import io.twinbase.engine.report.Status;
import java.util.List;
import java.util.function.Function;

/** The calls that change nothing. */
final class Queries {
  private static final int MOST_HISTORIES = 100;

  private final Runner runner;
  private final Subjects subjects;
  private final History history;
  // Each visit opens connections of its own, and may hold a record of any size.
  private final Gate stores = new Gate(2);
  // Each holds the keys of all parked records, and the ledger's latest entries.
  private final Gate parking = new Gate(4);

  Queries(Runner runner, History history) {
    this.runner = runner;
    this.history = history;
    subjects = new Subjects(runner);
  }

  void addTo(Routes routes) {
    routes.get(
        "/api/caller",
        call ->
            call.reply(
                object()
                    .with("name", call.caller().name())
                    .with("read_only", call.caller().readOnly())
                    .done()));
    routes.get(
        "/api/status",
        call ->
            call.reply(
                JsonReports.fieldsOf(subjects.status())
                    .with("stalled_ms", runner.traffic().stalled().toMillis())
                    .done()));
    routes.get("/api/history", this::history);
    routes.get("/api/mappings/{name}", call -> call.reply(JsonReports.of(subjects.mapping(call))));
    routes.get(
        "/api/mappings/{name}/outline",
        stores.before(
            call ->
                call.reply(
                    JsonReports.of(runner.twinbase().outline(subjects.mapping(call).name())))));
    routes.get("/api/mappings/{name}/record", stores.before(this::record));
    routes.get("/api/conflicts", this::conflicts);
    routes.get(
        "/api/conflicts.csv",
        call ->
            runner.twinbase().conflicts(log -> Spreadsheet.conflicts(call, log.all(filter(call)))));
    routes.get("/api/conflicts/{id}", call -> call.reply(JsonReports.of(subjects.conflict(call))));
    routes.get(
        "/api/parked",
        parking.before(
            call ->
                call.reply(parked(call, parked -> parked.page(call.range())), JsonReports::of)));
    routes.get(
        "/api/invalid",
        call -> call.reply(invalid(call, invalid -> invalid.page(call.range())), JsonReports::of));
    routes.get(
        "/api/invalid.csv",
        call -> invalid(call, invalid -> Spreadsheet.invalid(call, invalid.all())));
    routes.get(
        "/api/parked.csv",
        parking.before(call -> parked(call, parked -> Spreadsheet.parked(call, parked.all()))));
    routes.get(
        "/api/parked/{id}",
        parking.before(call -> call.reply(JsonReports.of(subjects.parked(call)))));
  }

  private <T> T parked(Call call, Function<ParkedReports, T> reading) {
    return runner.twinbase().parked(subjects.mappingOrAll(call.query("mapping")), reading);
  }

  private <T> T invalid(Call call, Function<InvalidReports, T> reading) {
    return runner.twinbase().invalid(subjects.mappingOrAll(call.query("mapping")), reading);
  }

  private void history(Call call) {
    List<String> names = call.http().queryParams("mapping");
    if (names.isEmpty() || names.size() > MOST_HISTORIES) {
      throw Rejection.malformed("Give 'mapping' from once to " + MOST_HISTORIES + " times.");
    }
    Status status = subjects.status();
    call.reply(
        history.json(
            names.stream().map(name -> Subjects.mapping(name, status)).toList(),
            call.number("points", History.POINTS, 1, History.POINTS)));
  }

  private void record(Call call) {
    String key = call.query("key").orElseThrow(() -> Rejection.malformed("'key' is missing."));
    call.reply(JsonReports.of(runner.twinbase().lookUp(subjects.mapping(call).name(), key)));
  }

  private void conflicts(Call call) {
    boolean newestFirst = call.choice("order", "oldest", "newest").equals("newest");
    call.reply(
        runner.twinbase().conflicts(log -> log.page(filter(call), newestFirst, call.range())),
        JsonReports::of);
  }

  /** The log keeps the conflicts of a mapping that has been removed, so any name will do. */
  private static ConflictReports.Filter filter(Call call) {
    String state = call.choice("state", "all", "open", "settled");
    return new ConflictReports.Filter(
        call.query("mapping").orElse(null), state.equals("all") ? null : state.equals("open"));
  }
}
