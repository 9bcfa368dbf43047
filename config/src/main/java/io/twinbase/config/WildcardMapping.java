package io.twinbase.config;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** A mapping with a star in each place. It stands for one mapping for each name that fits. */
public record WildcardMapping(Config.MappingSpec pattern) {
  static final String STAR = "*";

  /**
   * Returns the text that the star matches in the name of a table or collection, if the name
   * matches and is not excluded.
   */
  public Optional<String> stem(Side side, String dataset) {
    String[] ends = pattern.place(side).dataset().split(Pattern.quote(STAR), 2);
    boolean fits =
        dataset.length() > ends[0].length() + ends[1].length()
            && dataset.startsWith(ends[0])
            && dataset.endsWith(ends[1]);
    return fits
        ? Optional.of(dataset.substring(ends[0].length(), dataset.length() - ends[1].length()))
            .filter(this::takes)
        : Optional.empty();
  }

  /** Returns the text that the star matched for a mapping that this wildcard produced. */
  public Optional<String> stem(String mapping) {
    String prefix = pattern.name().text() + ".";
    return Optional.of(mapping)
        .filter(name -> name.startsWith(prefix))
        .map(name -> name.substring(prefix.length()))
        .filter(this::takes);
  }

  private boolean takes(String stem) {
    return pattern.tableSpec().excluded().stream()
        .map(LocatedConfigText::text)
        .noneMatch(
            excluded ->
                excluded.equals(datasetOf(FIRST, stem))
                    || excluded.equals(datasetOf(SECOND, stem)));
  }

  private String datasetOf(Side side, String stem) {
    return pattern.place(side).dataset().replace(STAR, stem);
  }

  public Config.MappingSpec mapping(String stem) {
    TableSpec tableSpec = pattern.tableSpec();
    return new Config.MappingSpec(
        pattern.name().withText(pattern.name().text() + "." + stem),
        PerSide.from(
            side ->
                new Config.PlaceSpec(
                    pattern.place(side).store(),
                    pattern.places().get(side).dataset().withText(datasetOf(side, stem)))),
        pattern.oneWay(),
        new TableSpec(
            List.of(),
            TableSpec.UnlistedColumns.MAPPED,
            List.of(),
            List.of(),
            tableSpec.rows(),
            tableSpec.merging(),
            Optional.ofNullable(tableSpec.journal())
                .map(
                    journal ->
                        new Config.PlaceSpec(
                            journal.store(),
                            journal
                                .dataset()
                                .withText(journal.dataset().text().replace(STAR, stem))))
                .orElse(null),
            tableSpec.naming(),
            List.of()),
        null,
        pattern.id(),
        pattern.evolves(),
        pattern.deletes(),
        Set.of(),
        STAR + pattern.evolves());
  }
}
