package io.twinbase.cli;

import io.twinbase.config.Config;
import io.twinbase.config.StarterConfigWriter;
import io.twinbase.config.YamlMapBuilder;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.engine.ConnectorRegistry;
import io.twinbase.engine.plan.StoreReadinessCheck;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreSettings;
import io.twinbase.spi.StoreUrl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Checks the mappings that {@code init} proposes with the code that {@code check} runs, so that the
 * two commands cannot disagree.
 *
 * @param name the name of the sync
 */
record MappingProposalChecker(String name, PerSide<String> stores, PerSide<StoreUrl> urls) {
  StoreReadinessCheck.Obstacles check(YamlMapBuilder mappings) {
    try {
      Path draft = Files.createTempFile("twinbase-init", ".yaml");
      try {
        return check(Files.writeString(draft, textOf(mappings)));
      } finally {
        Files.delete(draft);
      }
    } catch (IOException e) {
      throw Problem.setup(
          "Cannot write a temporary file: " + e.getMessage() + ".",
          "Make the system's temporary folder writable.",
          e);
    }
  }

  /**
   * Returns the draft configuration. It has only the schemes of the URLs, so that no password is
   * written to the temporary file.
   */
  private String textOf(YamlMapBuilder mappings) {
    YamlMapBuilder schemes = new YamlMapBuilder();
    for (Side side : Side.values()) {
      schemes.with(stores.get(side), urls.get(side).scheme() + ":");
    }
    return StarterConfigWriter.write(name, schemes, mappings, List.of());
  }

  private StoreReadinessCheck.Obstacles check(Path draft) {
    Config config = Config.load(draft);
    try (OpenStores open = new OpenStores(config, (unused, store) -> open(store.name()));
        Ledger none = Ledger.view(Path.of(draft + ".db"))) {
      StoreReadinessCheck.Obstacles found = StoreReadinessCheck.obstacles(config, open, none);
      Map<String, Problem> located = new LinkedHashMap<>(found.ofMappings());
      located.replaceAll((mapping, problem) -> withoutLine(problem, draft));
      return new StoreReadinessCheck.Obstacles(located, found.ofStores());
    }
  }

  private Store open(String store) {
    StoreUrl url = store.equals(stores.first()) ? urls.first() : urls.second();
    return ConnectorRegistry.open(
        new StoreSettings(store, url, Path.of("").toAbsolutePath(), name));
  }

  private static Problem withoutLine(Problem problem, Path draft) {
    return problem.withReason(
        problem.reason().replaceFirst(Pattern.quote(draft.toString()) + ":\\d+: ", ""));
  }
}
