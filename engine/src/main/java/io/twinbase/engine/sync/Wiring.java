package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.SECOND;

import io.twinbase.config.Binder;
import io.twinbase.config.Bound;
import io.twinbase.config.Config;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.engine.endpoint.DocumentEndpoint;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.endpoint.TableEndpoint;
import io.twinbase.engine.endpoint.TableForm;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Usage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A configuration's mappings, checked against the open stores and joined to them. Making it changes
 * nothing.
 */
public final class Wiring {
  private final Stores stores;
  private final List<Wired> mappings;
  private final Map<Place, Optional<Table>> described = new LinkedHashMap<>();

  /**
   * One mapping with its two ends.
   *
   * @param missing the table of its second side, if a start has to create that
   */
  public record Wired(Mapping mapping, Sides<Endpoint> endpoints, @Nullable Table missing) {}

  /**
   * Binds each mapping whose stores are open, handing its problem to {@code failed} if it cannot.
   */
  public Wiring(Config config, Stores stores, Consumer<Problem> failed) {
    this.stores = stores;
    List<Bound> bound = new ArrayList<>();
    for (Config.MappingSpec spec : config.mappings()) {
      try {
        if (stores.all().keySet().containsAll(spec.stores())) {
          bound.add(Binder.bind(spec, stores.catalogs()));
        }
      } catch (Problem problem) {
        failed.accept(problem);
      }
    }
    mappings = parentsFirst(bound).stream().map(each -> wire(each, bound)).toList();
    stores
        .catalogs()
        .forEach(
            (name, catalog) ->
                usage(name)
                    .watched()
                    .forEach(
                        table ->
                            described.put(
                                new Place(name, table.name()), catalog.describe(table.name()))));
  }

  /** In an order that foreign keys accept, as far as they have no cycle. */
  public List<Wired> mappings() {
    return mappings;
  }

  public Usage usage(String store) {
    List<Dataset> watched = new ArrayList<>();
    List<Dataset> written = new ArrayList<>();
    for (Wired wired : mappings) {
      wired
          .mapping()
          .sideOf(store)
          .ifPresent(
              side -> {
                watched.addAll(
                    wired.mapping().sends(side)
                        ? wired.endpoints().get(side).watched()
                        : List.of());
                written.addAll(
                    wired.mapping().receives(side)
                        ? wired.endpoints().get(side).written()
                        : List.of());
              });
    }
    return new Usage(watched.stream().distinct().toList(), written.stream().distinct().toList());
  }

  /** The tables that a start has to create in a store. */
  public List<Table> missing(String store) {
    return mappings.stream()
        .filter(wired -> wired.mapping().store(SECOND).equals(store))
        .flatMap(wired -> Stream.ofNullable(wired.missing()))
        .toList();
  }

  /** All that stands in the way of a start, in every store. */
  public List<Problem> problems() {
    List<Problem> problems = new ArrayList<>();
    stores.all().forEach((name, store) -> problems.addAll(store.check(usage(name))));
    Map<Place, Wired> collections = new HashMap<>();
    for (Wired wired : mappings) {
      Side side = wired.mapping().columnSide().other();
      Place place = wired.mapping().places().get(side);
      Wired earlier =
          stores.get(place.store()) instanceof DocumentStore
              ? collections.putIfAbsent(place, wired)
              : null;
      if (earlier != null && !canShareDocuments(earlier.mapping(), wired.mapping())) {
        problems.add(
            Problem.setup(
                "Mappings "
                    + earlier.mapping().name()
                    + " and "
                    + wired.mapping().name()
                    + " both use "
                    + place
                    + ", so their records would mix.",
                "Give each a collection of its own."));
      }
    }
    return problems;
  }

  /** A collection may relay records between two SQL stores, or feed several tables. */
  private static boolean canShareDocuments(Mapping a, Mapping b) {
    boolean relays = !a.store(a.columnSide()).equals(b.store(b.columnSide()));
    boolean onlyRead = !a.sends(a.columnSide()) && !b.sends(b.columnSide());
    return (relays || onlyRead)
        && a.root().table().dataset().key().equals(b.root().table().dataset().key());
  }

  /** Whether a watched table is no longer as it was when the mappings were bound. */
  boolean isOutdated(Place table) {
    Catalog catalog = stores.catalogs().get(table.store());
    return catalog != null && !catalog.describe(table.dataset()).equals(described.get(table));
  }

  private Wired wire(Bound bound, List<Bound> all) {
    Bound.Mirror mirror = bound.mirror();
    return new Wired(
        bound.mapping(),
        Sides.from(side -> endpoint(bound, side, all)),
        mirror == null || mirror.exists() ? null : mirror.table());
  }

  private Endpoint endpoint(Bound bound, Side side, List<Bound> all) {
    String name = bound.mapping().store(side);
    Store store = stores.get(name);
    if (store instanceof TableStore tables) {
      Set<String> sent = new HashSet<>();
      all.forEach(
          other ->
              other
                  .mapping()
                  .sideOf(name)
                  .filter(other.mapping()::sends)
                  .ifPresent(its -> other.tables(its).forEach(table -> sent.add(table.name()))));
      return new TableEndpoint(
          tables, new TableForm(bound.mapping(), bound.mirror(side)), side, sent);
    }
    return new DocumentEndpoint((DocumentStore) store, bound.mapping(), side);
  }

  private static Set<Bound> parentsFirst(List<Bound> all) {
    Map<Place, List<Bound>> owners = new HashMap<>();
    for (Bound bound : all) {
      for (Side side : Side.values()) {
        bound
            .tables(side)
            .forEach(
                table ->
                    owners
                        .computeIfAbsent(
                            new Place(bound.mapping().store(side), table.name()),
                            unused -> new ArrayList<>())
                        .add(bound));
      }
    }
    Set<Bound> ordered = new LinkedHashSet<>();
    Set<Bound> visited = new HashSet<>();
    all.forEach(bound -> visit(bound, owners, visited, ordered));
    return ordered;
  }

  private static void visit(
      Bound bound, Map<Place, List<Bound>> owners, Set<Bound> visited, Set<Bound> ordered) {
    if (visited.add(bound)) {
      for (Side side : Side.values()) {
        bound.tables(side).stream()
            .flatMap(table -> table.foreignKeys().stream())
            .flatMap(
                key ->
                    owners
                        .getOrDefault(
                            new Place(bound.mapping().store(side), key.parent()), List.of())
                        .stream())
            .forEach(parent -> visit(parent, owners, visited, ordered));
      }
      ordered.add(bound);
    }
  }
}
