package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.config.Config;
import io.twinbase.config.Shape;
import io.twinbase.config.Wildcard;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.schema.Table;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns the wildcards of a configuration into mappings. */
public final class Wildcards {
  private Wildcards() {}

  /** With the mappings that the ledger has of them. */
  public static Config known(Config config, Ledger ledger, Set<String> unfit) {
    List<String> names =
        ledger.mappings().all().values().stream()
            .filter(state -> state.task() != Mappings.Task.REMOVED || unfit.contains(state.name()))
            .map(Mappings.State::name)
            .toList();
    return expand(config, wildcard -> names.stream().flatMap(name -> wildcard.stem(name).stream()));
  }

  /** Whether one has a table with a primary key, or else documents to make a table for. */
  static boolean canStart(Config.MappingSpec spec, Stores stores) {
    Side side = stores.catalogs().containsKey(spec.place(FIRST).store()) ? FIRST : SECOND;
    Place table = spec.place(side);
    Place other = spec.place(side.other());
    Optional<Table> found =
        stores.all().get(table.store()) instanceof TableStore tables
            ? Stores.at(table.store(), () -> tables.describe(table.dataset()))
            : Optional.empty();
    return found
        .map(described -> !described.key().isEmpty())
        .orElseGet(
            () ->
                stores.all().get(other.store()) instanceof DocumentStore documents
                    && Stores.at(
                        other.store(),
                        () ->
                            !documents
                                .scan(Surveys.untyped(other.dataset()), null)
                                .next(1)
                                .isEmpty()));
  }

  /** With those too whose names the stores have. */
  static Config found(Config config, Stores stores, Ledger ledger) {
    return expand(
        known(config, ledger, Set.of()),
        wildcard -> Stream.of(Side.values()).flatMap(side -> stems(wildcard, side, stores)));
  }

  private static Stream<String> stems(Wildcard wildcard, Side side, Stores stores) {
    Config.MappingSpec pattern = wildcard.pattern();
    Store store = stores.all().get(pattern.place(side).store());
    Store other = stores.all().get(pattern.place(side.other()).store());
    if (store == null
        || other == null
        || (side == SECOND
            && (pattern.oneWay()
                || (store instanceof TableStore && other instanceof TableStore)))) {
      return Stream.empty();
    }
    return Stores.at(pattern.place(side).store(), store::names).stream()
        .flatMap(name -> wildcard.stem(side, name).stream());
  }

  private static Config expand(Config config, Function<Wildcard, Stream<String>> stems) {
    Set<String> names =
        config.mappings().stream()
            .map(spec -> spec.name().text())
            .collect(Collectors.toCollection(HashSet::new));
    Set<Place> taken =
        config.mappings().stream()
            .flatMap(Wildcards::places)
            .collect(Collectors.toCollection(HashSet::new));
    List<Config.MappingSpec> more = new ArrayList<>();
    for (Wildcard wildcard : config.wildcards()) {
      stems
          .apply(wildcard)
          .sorted()
          .map(wildcard::mapping)
          .filter(spec -> places(spec).noneMatch(taken::contains) && names.add(spec.name().text()))
          .forEach(
              spec -> {
                more.add(spec);
                places(spec).forEach(taken::add);
              });
    }
    return config.with(more);
  }

  private static Stream<Place> places(Config.MappingSpec spec) {
    Stream<Place> mapped =
        Stream.of(Side.values())
            .map(spec::place)
            .flatMap(
                place ->
                    Stream.concat(
                        Stream.of(place),
                        spec.shape().tables().map(table -> new Place(place.store(), table))));
    return Stream.concat(
        mapped,
        spec.shape()
            .journals()
            .map(Shape.Journaled::place)
            .map(journal -> new Place(journal.store(), journal.dataset().text())));
  }
}
