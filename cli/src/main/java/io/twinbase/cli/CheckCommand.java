package io.twinbase.cli;

import static io.twinbase.core.CountFormatter.count;
import static java.util.stream.Collectors.joining;

import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.JsonObjectBuilder;
import io.twinbase.engine.report.JsonReportFormatter;
import io.twinbase.engine.report.PreflightReport;
import io.twinbase.hub.OfflineClientService;
import io.twinbase.server.Gateway;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    description =
        "Validate the configuration, and test each store's connection, privileges and server"
            + " settings. Changes nothing.")
final class CheckCommand extends Subcommand {
  @Option(
      names = "--sql",
      description =
          "Print the setup statements that 'sync' or 'run' would execute in each store, without"
              + " executing them.")
  private boolean sql;

  @Mixin private ControlRoomLauncher listenOption = new ControlRoomLauncher();

  @Override
  public Integer call() {
    PreflightReport preflight = check();
    report(() -> json(preflight), () -> text(preflight));
    return preflight.problems().stream().mapToInt(ExitStatus::of).max().orElse(ExitStatus.OK);
  }

  private PreflightReport check() {
    try {
      Config config = config();
      listenOption.listener(config);
      PreflightReport mappings = new Twinbase(config).check();
      return new PreflightReport(
          Stream.of(
                  mappings.problems(),
                  OfflineClientService.check(config),
                  Gateway.check(new Twinbase(config)))
              .flatMap(List::stream)
              .toList(),
          mappings.setup(),
          mappings.changes(),
          mappings.warnings(),
          mappings.partialFlows());
    } catch (Problem problem) {
      return new PreflightReport(List.of(problem), Map.of(), List.of(), List.of(), List.of());
    }
  }

  private Value json(PreflightReport preflight) {
    JsonObjectBuilder report =
        JsonObjectBuilder.object()
            .with("ok", preflight.problems().isEmpty())
            .with(
                "problems", JsonObjectBuilder.array(preflight.problems(), JsonReportFormatter::of))
            .with(
                "warnings", JsonObjectBuilder.array(preflight.warnings(), JsonReportFormatter::of))
            .with(
                "changes",
                JsonObjectBuilder.array(
                    preflight.changes(),
                    change ->
                        JsonObjectBuilder.object()
                            .with("mapping", change.mapping())
                            .with("effect", change.effect())
                            .done()))
            .with(
                "partial_flows",
                JsonObjectBuilder.array(
                    preflight.partialFlows(),
                    flow ->
                        JsonObjectBuilder.object()
                            .with("from_store", flow.fromStore())
                            .with("to_store", flow.toStore())
                            .with("because", flow.reason())
                            .done()));
    if (sql) {
      JsonObjectBuilder statements = JsonObjectBuilder.object();
      preflight
          .setup()
          .forEach(
              (store, setup) ->
                  statements.with(
                      store, JsonObjectBuilder.array(setup.statements(), Value.Text::new)));
      report.with("sql", statements.done());
    }
    return report.done();
  }

  private String text(PreflightReport preflight) {
    if (!preflight.problems().isEmpty()) {
      return preflight.problems().stream().map(TextReportFormatter::of).collect(joining("\n"));
    }
    if (!sql) {
      return (preflight.warnings().isEmpty()
              ? "No problems found."
              : "Twinbase can start, but there "
                  + (preflight.warnings().size() == 1 ? "is " : "are ")
                  + count(preflight.warnings().size(), "warning")
                  + ".")
          + preflight.warnings().stream()
              .map(warning -> "\nWarning: " + TextReportFormatter.of(warning))
              .collect(joining())
          + preflight.changes().stream()
              .map(
                  change ->
                      "\n"
                          + TextReportFormatter.printable(
                              change.mapping() + ": " + change.effect()))
              .collect(joining())
          + preflight.partialFlows().stream()
              .map(
                  flow ->
                      TextReportFormatter.partialFlow(
                          flow.fromStore(), flow.toStore(), flow.reason()))
              .collect(joining());
    }
    return preflight.setup().entrySet().stream()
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
