package io.twinbase.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import picocli.CommandLine.Command;

@Command(
    name = "demo",
    description = "Show a two-way sync on a small shop, with no server, in ./twinbase-demo.")
final class DemoCommand extends Subcommand {
  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    return Exit.needsPerson(!new Demo(new DemoShop(Path.of("twinbase-demo")), out()).play());
  }
}
