package io.twinbase.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "run",
    description =
        "Keep the sides in step until stopped, take up edits to the configuration, and serve the"
            + " control room.")
final class RunCommand extends Subcommand {
  @Mixin private ControlRoomOption controlRoomOption = new ControlRoomOption();

  @Override
  public Integer call() {
    run(main().file, controlRoomOption, url -> {});
    return ExitStatus.OK;
  }
}
