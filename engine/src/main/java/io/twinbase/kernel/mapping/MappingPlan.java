package io.twinbase.kernel.mapping;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.journal.JournalDefinition;
import io.twinbase.ledger.MappingLayout;
import io.twinbase.records.Endpoint;
import io.twinbase.records.identity.RecordKeyResolver;
import io.twinbase.spi.StoreUsage;
import io.twinbase.spi.TableStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One mapping with its two ends.
 *
 * @param missing the tables that a start has to create, parents first
 * @param dependencyGroup the same for all mappings whose writes may depend on each other
 */
public record MappingPlan(
    Mapping mapping,
    MappingLayout layout,
    RecordKeyResolver keyResolver,
    PerSide<Endpoint> endpoints,
    List<TableBlueprint> missing,
    String dependencyGroup,
    List<JournalDefinition> journals) {
  /** The side on which tables can be missing: a mirror's, or else the one that has tables. */
  public Side createdSide() {
    return endpoints.second().store() instanceof TableStore ? SECOND : FIRST;
  }

  /** Whether a side has no table for its records yet. */
  public boolean lacks(Side side) {
    return side == createdSide()
        && missing.stream()
            .anyMatch(made -> made.table().name().equals(endpoints.get(side).dataset().name()));
  }

  public Stream<String> stores() {
    return Stream.concat(
            Stream.of(Side.values()).map(mapping::store),
            journals.stream().map(journal -> journal.table().store()))
        .distinct();
  }

  public StoreUsage usage(String store) {
    Optional<Side> side = mapping.sideOf(store);
    Stream<Dataset> appended =
        journals.stream()
            .filter(journal -> journal.table().store().equals(store))
            .map(journal -> journal.blueprint().table().dataset());
    return new StoreUsage(
        side.filter(mapping::sends).map(its -> endpoints.get(its).watched()).orElse(List.of()),
        Stream.concat(
                side.filter(mapping::receives).stream()
                    .flatMap(its -> endpoints.get(its).written().stream()),
                appended)
            .toList(),
        imaged(journals.stream(), store));
  }

  /** By dataset of a store, the columns whose every value some journals need. */
  public static Map<String, List<Column>> imaged(Stream<JournalDefinition> journals, String store) {
    Map<String, List<Column>> columns = new LinkedHashMap<>();
    journals
        .filter(journal -> journal.source().store().equals(store))
        .forEach(
            journal ->
                columns.merge(
                    journal.source().dataset(),
                    journal.projection().imageColumns(),
                    (some, more) ->
                        Stream.concat(some.stream(), more.stream()).distinct().toList()));
    return columns;
  }
}
