package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.Checkup;
import io.twinbase.engine.report.JsonObject;
import io.twinbase.engine.report.JsonReports;
import io.twinbase.hub.Hub;
import io.twinbase.server.Gateway;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "check", description = "Test access, settings and mappings, and change nothing.")
final class CheckCommand extends Subcommand {
  @Option(names = "--sql", description = "Print the statements that a start would run.")
  private boolean sql;

  @Mixin private Serving serving = new Serving();

  @Override
  public Integer call() {
    Checkup checkup = check();
    report(() -> json(checkup), () -> text(checkup));
    return checkup.problems().stream().mapToInt(Exit::of).max().orElse(Exit.IN_STEP);
  }

  private Checkup check() {
    try {
      Config config = config();
      serving.door(config);
      Checkup mappings = new Twinbase(config).check();
      return new Checkup(
          Stream.of(mappings.problems(), Hub.check(config), Gateway.check(new Twinbase(config)))
              .flatMap(List::stream)
              .toList(),
          mappings.setup(),
          mappings.changes(),
          mappings.warnings());
    } catch (Problem problem) {
      return new Checkup(List.of(problem), Map.of(), List.of(), List.of());
    }
  }

  private Value json(Checkup checkup) {
    JsonObject report =
        JsonObject.object()
            .with("ok", checkup.problems().isEmpty())
            .with("problems", JsonObject.array(checkup.problems(), JsonReports::of))
            .with("warnings", JsonObject.array(checkup.warnings(), JsonReports::of))
            .with(
                "changes",
                JsonObject.array(
                    checkup.changes(),
                    change ->
                        JsonObject.object()
                            .with("mapping", change.mapping())
                            .with("effect", change.effect())
                            .done()));
    if (sql) {
      JsonObject statements = JsonObject.object();
      checkup
          .setup()
          .forEach(
              (store, setup) ->
                  statements.with(store, JsonObject.array(setup.statements(), Value.Text::new)));
      report.with("sql", statements.done());
    }
    return report.done();
  }

  private String text(Checkup checkup) {
    if (!checkup.problems().isEmpty()) {
      return checkup.problems().stream().map(Texts::of).collect(joining("\n"));
    }
    if (!sql) {
      return "No faults found."
          + checkup.warnings().stream()
              .map(warning -> "\nWarning: " + Texts.of(warning))
              .collect(joining())
          + checkup.changes().stream()
              .map(change -> "\n" + Texts.printable(change.mapping() + ": " + change.effect()))
              .collect(joining());
    }
    return checkup.setup().entrySet().stream()
        .map(
            store ->
                "-- "
                    + store.getKey()
                    + (store.getValue().statements().isEmpty()
                        ? ": nothing to create"
                        : "\n" + store.getValue().script()))
        .collect(joining("\n"));
  }
}
