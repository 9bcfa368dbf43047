package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.InvalidReport;
import io.twinbase.engine.report.JsonObject;
import io.twinbase.engine.report.JsonReports;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
    name = "invalid",
    description = "List the values that do not convert to their column's type, such as bad dates.")
final class InvalidCommand extends Subcommand {
  @Override
  public Integer call() {
    List<InvalidReport> invalid =
        new Twinbase(config()).invalid(null, reports -> reports.all().toList());
    report(
        () -> JsonObject.array(invalid, JsonReports::of),
        () ->
            invalid.isEmpty()
                ? "No invalid values."
                : invalid.stream().map(Texts::of).collect(joining("\n"))
                    + "\nEach leaves this list once it is corrected.");
    return Exit.needsPerson(!invalid.isEmpty());
  }
}
