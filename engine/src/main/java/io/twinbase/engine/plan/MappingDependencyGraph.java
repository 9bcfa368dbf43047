package io.twinbase.engine.plan;

import static java.util.Objects.requireNonNull;

import io.twinbase.config.BoundMapping;
import io.twinbase.core.DependencySorter;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Groups and orders mappings by the tables that they share and the foreign keys between their
 * tables.
 */
final class MappingDependencyGraph {
  private final Map<BoundMapping, List<BoundMapping>> parents = new LinkedHashMap<>();
  private final Map<BoundMapping, String> names = new HashMap<>();

  MappingDependencyGraph(Collection<BoundMapping> all) {
    Map<Place, List<BoundMapping>> owners = new HashMap<>();
    all.forEach(
        bound ->
            places(bound, table -> Stream.of(table.name()))
                .forEach(
                    place ->
                        owners.computeIfAbsent(place, unused -> new ArrayList<>()).add(bound)));
    Map<BoundMapping, Set<BoundMapping>> relatives = new HashMap<>();
    all.forEach(bound -> relatives.put(bound, new LinkedHashSet<>()));
    for (BoundMapping bound : all) {
      List<BoundMapping> its =
          places(bound, table -> table.foreignKeys().stream().map(ForeignKey::parent))
              .flatMap(place -> owners.getOrDefault(place, List.of()).stream())
              .toList();
      parents.put(bound, its);
      Stream.concat(
              its.stream(),
              places(bound, table -> Stream.of(table.name()))
                  .map(place -> requireNonNull(owners.get(place)).get(0)))
          .forEach(
              other -> {
                requireNonNull(relatives.get(bound)).add(other);
                requireNonNull(relatives.get(other)).add(bound);
              });
    }
    DependencySorter.cycles(all, bound -> requireNonNull(relatives.get(bound)))
        .forEach(
            family -> family.forEach(member -> names.put(member, family.get(0).mapping().name())));
  }

  private static Stream<Place> places(BoundMapping bound, Function<Table, Stream<String>> names) {
    return Stream.of(Side.values())
        .flatMap(
            side ->
                bound.tables(side).stream()
                    .flatMap(names)
                    .map(name -> new Place(bound.mapping().store(side), name)));
  }

  List<BoundMapping> parentsFirst() {
    return DependencySorter.dependenciesFirst(
        parents.keySet(), bound -> requireNonNull(parents.get(bound)));
  }

  /**
   * Returns a name for the mapping's group, which is the same for all mappings that are related
   * directly or indirectly.
   */
  String of(BoundMapping bound) {
    return requireNonNull(names.get(bound));
  }
}
