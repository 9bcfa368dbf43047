package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.ParkedReport;
import io.twinbase.engine.sync.Request;
import java.util.List;
import picocli.CommandLine.Command;

@Command(name = "parked", description = "List the records that a side cannot take, and why.")
final class ParkedCommand extends Subcommand {
  @Override
  public Integer call() {
    List<ParkedReport> parked = new Twinbase(config()).parked();
    report(
        () -> Documents.array(parked, Documents::of),
        () ->
            parked.isEmpty()
                ? "No parked records."
                : parked.stream().map(Texts::of).collect(joining("\n"))
                    + "\n"
                    + "A record moves on once it is corrected. After mending a table instead:"
                    + " twinbase parked retry");
    return Exit.needsPerson(!parked.isEmpty());
  }

  @Command(name = "retry", description = "Try every parked record again.")
  int retry() {
    return perform(config(), new Request.Sync(null));
  }
}
