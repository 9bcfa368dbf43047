package io.twinbase.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description = {
      "Demonstrate two-way replication between SQLite and JSON files. Needs no server.",
      "Creates a sample shop in the folder twinbase-demo, replacing the one from an earlier demo."
    })
final class DemoCommand extends Subcommand {
  @Option(
      names = "--serve",
      description = "Keep running with simulated traffic, and serve the control room (the web UI).")
  private boolean serve;

  /** For {@code twinbase-archive-classes}. */
  @Option(names = "--load-connectors", hidden = true)
  private boolean loadsConnectors;

  @Mixin private ControlRoomLauncher listenOption = new ControlRoomLauncher();

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    if (loadsConnectors) {
      ConnectorClassPreloader.loadAll();
    }
    DemoStoreEditor shop = new DemoStoreEditor(Path.of("twinbase-demo"));
    if (!serve) {
      return ExitStatus.needsAttention(!new DemoScript(shop, out()).play());
    }
    try (DemoTrafficGenerator traffic = new DemoTrafficGenerator(shop)) {
      run(
          shop.configuration(),
          listenOption,
          url -> {
            traffic.start();
            out()
                .println(
                    "Open "
                        + url
                        + " in a browser. The demo keeps editing both sides, and has created two"
                        + " conflicts and two parked records for you to resolve.\n"
                        + "Press Ctrl-C to stop.");
          });
    }
    return ExitStatus.OK;
  }
}
