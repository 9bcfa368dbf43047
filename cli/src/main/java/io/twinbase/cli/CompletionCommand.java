package io.twinbase.cli;

import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description = "Print the script that completes commands in bash and zsh.")
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    out().print(AutoComplete.bash("twinbase", new CommandLine(new Main())));
    out().flush();
    return ExitStatus.OK;
  }
}
