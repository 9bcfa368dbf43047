package io.twinbase.cli;

import static java.util.stream.Collectors.joining;

import io.twinbase.config.Naming;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.value.Value;
import io.twinbase.engine.Connectors;
import io.twinbase.engine.report.JsonObject;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    description =
        "Write the configuration from what two stores hold: a mapping for each table or"
            + " collection.")
final class InitCommand extends Subcommand {
  @Parameters(
      index = "0",
      paramLabel = "URL",
      description = "One store, such as sqlite:shop.db or mysql://USER:PASSWORD@HOST/DATABASE.")
  private String firstUrl = "";

  @Parameters(
      index = "1",
      paramLabel = "OTHER_URL",
      description = "The other, such as folder:docs or mongodb://HOST/DATABASE.")
  private String secondUrl = "";

  @Option(names = "--nest", description = "Embed the rows that a parent owns in its document.")
  private boolean nest;

  @Option(
      names = "--naming",
      paramLabel = "STYLE",
      description =
          "The style of the names that are derived for the other side: camelCase or snake_case.")
  private @Nullable String naming;

  @Override
  public Integer call() {
    Naming style = naming == null ? Naming.AS_IS : Naming.choices().get(naming);
    if (style == null) {
      throw Problem.setup(
          "'" + naming + "' is not a style of names.",
          "Write --naming camelCase or --naming snake_case.");
    }
    NewConfiguration configuration = new NewConfiguration(main().file);
    List<StoreUrl> urls = NewConfiguration.urls(List.of(firstUrl, secondUrl));
    Proposal proposal;
    try (Store first = open(urls.get(0));
        Store second = open(urls.get(1))) {
      proposal =
          new Proposal(
              new Sides<>(urls.get(0), urls.get(1)),
              new Sides<>(first, second),
              new MappingProposer.Options(nest, style));
    }
    proposal.notes.addAll(configuration.earlierSyncs());
    List<String> notes =
        Stream.concat(
                proposal.skipped.stream().map(line -> "Left out: " + line), proposal.notes.stream())
            .toList();
    configuration.write(
        proposal.syncName,
        List.of(proposal.stores.first(), proposal.stores.second()),
        urls,
        proposal.details,
        proposal.mappings,
        notes);
    Set<String> mappings = proposal.mappings.value().fields().keySet();
    report(
        () ->
            JsonObject.object()
                .with("file", main().file.toString())
                .with("mappings", JsonObject.array(mappings, Value.Text::new))
                .with("skipped", JsonObject.array(proposal.skipped, Value.Text::new))
                .with("notes", JsonObject.array(proposal.notes, Value.Text::new))
                .done(),
        () ->
            notes.stream().map(line -> Texts.printable(line) + "\n").collect(joining())
                + "Wrote "
                + main().file
                + " with "
                + Texts.count(mappings.size(), "mapping")
                + ". Next: twinbase check, then twinbase sync.");
    return Exit.IN_STEP;
  }

  private static Store open(StoreUrl url) {
    return Connectors.open(
        new StoreSettings(url.scheme(), url, Path.of("").toAbsolutePath(), "init"));
  }
}
