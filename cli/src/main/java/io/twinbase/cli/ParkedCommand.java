package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.JsonObjectBuilder;
import io.twinbase.engine.report.JsonReportFormatter;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.request.UserRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "parked",
    description = {
      "List parked records and the reason for each, or retry or discard them.",
      "A record is parked (set aside, as in a dead-letter queue) when it cannot be read or written."
          + " Other records keep replicating."
    })
final class ParkedCommand extends Subcommand {
  @Override
  public Integer call() {
    List<ParkedReport> parked = new Twinbase(config()).parked();
    report(
        () -> JsonObjectBuilder.array(parked, JsonReportFormatter::of),
        () ->
            parked.isEmpty()
                ? "No parked records."
                : parked.stream().map(TextReportFormatter::of).collect(joining("\n"))
                    + "\n"
                    + "Correct a record in its store, and it replicates automatically. If you fix"
                    + " the table instead, such as a constraint or a trigger, run 'twinbase parked"
                    + " retry'.");
    return ExitStatus.needsAttention(!parked.isEmpty());
  }

  @Command(name = "retry", description = "Retry one parked record, or all of them.")
  int retry(
      @Parameters(
              paramLabel = "ID",
              arity = "0..1",
              description = "The ID after # in 'twinbase parked'. Default: all parked records.")
          @Nullable String id) {
    return perform(config(), new UserRequest.Retry(id));
  }

  @Command(
      name = "discard",
      description =
          "Discard a parked record's pending change. Neither store is modified, and the conflict"
              + " log keeps the discarded change. If the record is being restored and has been"
              + " edited too, only the restore is discarded.")
  int discard(
      @Parameters(paramLabel = "ID", description = "The ID after # in 'twinbase parked'.")
          String id) {
    return perform(
        config(),
        new UserRequest.Discard(id),
        status ->
            "Discarded the change. Run 'twinbase verify' to see where the record's two sides"
                + " differ."
                + (status.isInStep() ? "" : "\n" + TextReportFormatter.summary(status)));
  }
}
