package io.twinbase.cli;

import io.twinbase.config.Config;
import io.twinbase.engine.Twinbase;
import io.twinbase.engine.report.JsonObjectBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ledger",
    description = "Move the ledger, or share it out for Kafka Connect.",
    subcommands = {LedgerCommand.Move.class, LedgerCommand.Split.class})
final class LedgerCommand {
  @Command(
      name = "move",
      description =
          "Bring the ledger to where the configuration's 'ledger' says. The sync must be stopped.")
  static final class Move extends Subcommand {
    @Option(
        names = "--from",
        paramLabel = "PLACE",
        description =
            "Its folder, from that of the configuration, or its URL (default: "
                + Config.FOLDER
                + ").")
    private String from = Config.FOLDER;

    @Override
    public Integer call() {
      new Twinbase(config()).ledger().moveFrom(from);
      report(
          () -> JsonObjectBuilder.object().with("moved", true).done(),
          () -> "The ledger has been moved. The old one is no longer used, and can be deleted.");
      return ExitStatus.OK;
    }
  }

  @Command(
      name = "split",
      description =
          "Share the ledger out among the partitions of a topic. The sync must be stopped.")
  static final class Split extends Subcommand {
    @Parameters(paramLabel = "N", description = "How many partitions, or 0 to make it whole again.")
    private int partitions;

    @Override
    public Integer call() {
      new Twinbase(config()).ledger().split(partitions);
      report(
          () -> JsonObjectBuilder.object().with("partitions", partitions).done(),
          () ->
              partitions == 0
                  ? "The ledger is whole."
                  : "The ledger has " + partitions + " partition(s), and the topic needs as many.");
      return ExitStatus.OK;
    }
  }
}
