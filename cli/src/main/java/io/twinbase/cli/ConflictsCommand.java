package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.ConflictReport;
import io.twinbase.engine.sync.Request;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "conflicts", description = "List conflicts, open and settled, with both values.")
final class ConflictsCommand extends Subcommand {
  @Override
  public Integer call() {
    List<ConflictReport> conflicts = new Twinbase(config()).conflicts();
    report(
        () -> Documents.array(conflicts, Documents::of),
        () ->
            conflicts.isEmpty()
                ? "No conflicts."
                : conflicts.stream().map(Texts::of).collect(joining("\n"))
                    + "\n"
                    + "To put one store's value in place: twinbase conflicts resolve ID --take"
                    + " STORE");
    return Exit.needsPerson(conflicts.stream().anyMatch(ConflictReport::open));
  }

  @Command(
      name = "resolve",
      description = "Put one store's value in place, in an open or a settled conflict.")
  int resolve(
      @Parameters(paramLabel = "ID", description = "The conflict's number.") long id,
      @Option(
              names = "--take",
              paramLabel = "STORE",
              required = true,
              description = "The store whose value is right.")
          String store) {
    return perform(config(), new Request.Resolve(id, store));
  }
}
