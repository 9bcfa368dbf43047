package io.twinbase.cli;

import io.twinbase.engine.Runner;
import io.twinbase.engine.Twinbase;
import picocli.CommandLine.Command;

@Command(name = "run", description = "Keep the sides in step until stopped.")
final class RunCommand extends Subcommand {
  @Override
  public Integer call() {
    work(new Twinbase(config()), Runner::run);
    return Exit.IN_STEP;
  }
}
