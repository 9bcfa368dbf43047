package io.twinbase.cli;

import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What {@code init} makes of two stores.
 *
 * @param skipped what got no mapping, and why
 */
record Proposal(
    String name,
    Sides<StoreUrl> urls,
    Sides<String> stores,
    Map<String, Sides<Place>> mappings,
    List<String> skipped) {
  private static final int LONGEST_NAME = 30;

  static Proposal of(Sides<StoreUrl> urls, Sides<Store> open) {
    // Of two SQL stores, the one that has the tables goes first and gives the records their
    // columns.
    Side source =
        Stream.of(Side.values())
            .filter(
                side -> open.get(side) instanceof TableStore && !open.get(side).names().isEmpty())
            .findFirst()
            .orElseThrow(
                () ->
                    Problem.setup(
                        "Neither store has any tables to map.",
                        "One URL must name a SQL database that holds your tables; check its path or"
                            + " database name."));
    TableStore tables = (TableStore) open.get(source);
    boolean bothSql = open.get(source.other()) instanceof TableStore;
    String name = nameOf(urls.get(source));
    String other = bothSql ? nameOf(urls.get(source.other())) : "docs";
    Sides<String> stores = Sides.of(source, name, other.equals(name) ? other + "2" : other);

    Map<String, Sides<Place>> mappings = new LinkedHashMap<>();
    List<String> skipped = new ArrayList<>();
    List<String> names = tables.names();
    for (String table : names) {
      Sides<Place> places = Sides.from(side -> new Place(stores.get(side), table));
      if (tables.describe(table).filter(described -> !described.key().isEmpty()).isPresent()) {
        mappings.put(
            table, bothSql ? new Sides<>(places.get(source), places.get(source.other())) : places);
      } else {
        skipped.add(places.get(source) + " has no primary key");
      }
    }
    open.get(source.other()).names().stream()
        .filter(dataset -> !names.contains(dataset))
        .forEach(
            dataset ->
                skipped.add(
                    stores.get(source.other()) + "." + dataset + " has no table in " + name));
    if (mappings.isEmpty()) {
      throw Problem.setup(
          "No table has a primary key, so no rows can be told apart.",
          "Add one to each table that is to be synced.");
    }
    return new Proposal(name, urls, stores, mappings, skipped);
  }

  /** The database's or the file's own name. */
  private static String nameOf(StoreUrl url) {
    String last =
        url.address()
            .replaceFirst("\\?.*", "")
            .replaceFirst(".*/", "")
            .replaceFirst("\\.[^.]*$", "");
    String name = last.replaceAll("[^A-Za-z0-9_-]+", "_").replaceFirst("^[_-]+", "");
    return name.isEmpty() ? "db" : name.substring(0, Math.min(name.length(), LONGEST_NAME));
  }
}
