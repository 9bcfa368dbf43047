package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.Difference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(name = "verify", description = "Read both sides in full and list what differs.")
final class VerifyCommand extends Subcommand {
  private static final int LISTED = 10_000;

  private final List<Difference> listed = new ArrayList<>();
  private long found;
  private long recorded;

  @Override
  public Integer call() {
    Map<String, Long> counts = new Twinbase(config()).verify(this::take);
    long records = counts.values().stream().mapToLong(Long::longValue).sum();
    report(
        () ->
            Documents.object()
                .with("records", records)
                .with("difference_count", found)
                .with("recorded_count", recorded)
                .with("differences", Documents.array(listed, Documents::of))
                .done(),
        () ->
            listed.stream().map(difference -> Texts.of(difference) + "\n").collect(joining())
                + (found == 0 ? "No differences" : Texts.count(found, "difference"))
                + " in "
                + Texts.count(records, "record")
                + " of "
                + Texts.count(counts.size(), "mapping")
                + (found > LISTED ? "; the first " + LISTED + " are listed." : ".")
                + (recorded == 0
                    ? ""
                    : "\nNot counted: "
                        + Texts.count(recorded, "field")
                        + " that a default or trigger set in answer to a copy or to another"
                        + " answer."));
    return Exit.needsPerson(found > 0);
  }

  private void take(Difference difference) {
    if (difference.recorded()) {
      recorded++;
    } else if (++found <= LISTED) {
      listed.add(difference);
    }
  }
}
