package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.config.Starter;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Connectors;
import io.twinbase.engine.PrivateFiles;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    description = "Write the configuration from what two stores hold: a mapping for each table.")
final class InitCommand extends Subcommand {
  private static final String SECRETS = ".twinbase-secrets";

  @Parameters(
      arity = "2",
      paramLabel = "URL",
      description =
          "Such as sqlite:shop.db, folder:docs, mysql://USER:PASSWORD@HOST/DATABASE or"
              + " mongodb://HOST/DATABASE.")
  private List<String> given = List.of();

  @Override
  public Integer call() {
    Path file = main().file;
    if (Files.exists(file)) {
      throw Problem.setup(file + " exists already.", "Move it away, or name another file with -c.");
    }
    Path directory = file.toAbsolutePath().normalize().resolveSibling("");
    List<StoreUrl> urls =
        given.stream()
            .map(
                text ->
                    Connectors.parse(
                        text,
                        (reason, fix) ->
                            Problem.setup(
                                "Argument " + (given.indexOf(text) + 1) + ": " + reason, fix)))
            .toList();
    Proposal proposal;
    try (Store first = open(urls.get(0));
        Store second = open(urls.get(1))) {
      proposal = Proposal.of(new Sides<>(urls.get(0), urls.get(1)), new Sides<>(first, second));
    }
    try {
      Files.createDirectories(directory);
      List<Starter.StoreLine> stores = new ArrayList<>();
      for (Side side : Side.values()) {
        stores.add(storeLine(directory, proposal, side));
      }
      Files.writeString(
          file,
          Starter.write(proposal.name(), stores, proposal.mappings(), proposal.skipped()),
          StandardOpenOption.CREATE_NEW);
    } catch (IOException e) {
      throw Problem.setup(
          "Cannot write " + e.getMessage() + ".",
          "Choose a folder that this user may write to, with -c.",
          e);
    }
    report(
        () ->
            Documents.object()
                .with("file", file.toString())
                .with("mappings", Documents.array(proposal.mappings().keySet(), Value.Text::new))
                .with("skipped", Documents.array(proposal.skipped(), Value.Text::new))
                .done(),
        () ->
            proposal.skipped().stream().map(line -> "Left out: " + line + "\n").collect(joining())
                + "Wrote "
                + file
                + " with "
                + Texts.count(proposal.mappings().size(), "mapping")
                + ". Next: twinbase check, then twinbase sync.");
    return Exit.IN_STEP;
  }

  private static Store open(StoreUrl url) {
    return Connectors.open(
        new StoreSettings(url.scheme(), url, Path.of("").toAbsolutePath(), "init"));
  }

  /** A password goes into a private file of its own, so that the configuration can be shared. */
  private static Starter.StoreLine storeLine(Path directory, Proposal proposal, Side side)
      throws IOException {
    StoreUrl url = proposal.urls().get(side);
    String store = proposal.stores().get(side);
    if (!url.isServer()) {
      Path path = Path.of(url.address());
      String fromFile =
          (path.isAbsolute() || path.startsWith("~")
                  ? path
                  : directory.relativize(path.toAbsolutePath().normalize()))
              .toString();
      return new Starter.StoreLine(
          store, url.scheme() + ":" + (fromFile.isEmpty() ? "." : fromFile), null);
    }
    if (url.password() == null) {
      return new Starter.StoreLine(store, url.toString(), null);
    }
    Path secrets = PrivateFiles.folder(directory.resolve(SECRETS));
    Path secret =
        Files.writeString(
            Files.createTempFile(secrets, store + "-", ".password"), url.password() + "\n");
    return new Starter.StoreLine(store, url.toString(), directory.relativize(secret).toString());
  }
}
