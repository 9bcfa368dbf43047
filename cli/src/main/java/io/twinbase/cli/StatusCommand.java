package io.twinbase.cli;

import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.JsonReportFormatter;
import io.twinbase.engine.report.Status;
import picocli.CommandLine.Command;

@Command(
    name = "status",
    description = "Show each mapping's state, lag, open conflicts and parked records.")
final class StatusCommand extends Subcommand {
  @Override
  public Integer call() {
    Status status = new Twinbase(config()).inspect();
    report(() -> JsonReportFormatter.of(status), () -> TextReportFormatter.of(status));
    if (status.fault() != null) {
      throw status.fault();
    }

    return ExitStatus.of(status);
  }
}
