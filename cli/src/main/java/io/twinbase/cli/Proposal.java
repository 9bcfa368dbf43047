package io.twinbase.cli;

import static io.twinbase.core.mapping.Side.FIRST;
import static java.util.stream.Collectors.joining;

import io.twinbase.config.FieldSurvey;
import io.twinbase.config.Ownership;
import io.twinbase.config.Section;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Value;
import io.twinbase.engine.sync.Inspection;
import io.twinbase.engine.sync.Surveys;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Explorable;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreUrl;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What {@code init} makes of two stores. */
final class Proposal {
  private static final String RESERVED = " has a star or '${' in its name";

  /** The name of the sync. */
  final String syncName;

  final Sides<String> stores;
  final Section mappings = new Section();

  /** What got no mapping, and why. */
  final List<String> skipped = new ArrayList<>();

  /** By store, what stands beside its URL. */
  final Map<String, Value.Struct> details = new HashMap<>();

  final List<String> notes = new ArrayList<>();

  /** The name of the store that has the tables. */
  private final String name;

  private final Sides<Store> open;
  private final Side source;
  private final ProposalCheck check;

  Proposal(Sides<StoreUrl> urls, Sides<Store> open, boolean nest) {
    this.open = open;
    // Of two SQL stores, the one that has the tables goes first and gives the records their
    // columns.
    source =
        Stream.of(Side.values())
            .filter(side -> open.get(side) instanceof TableStore)
            .min(
                Comparator.comparing((Side side) -> !(open.get(side) instanceof Explorable))
                    .thenComparing(side -> open.get(side).names().isEmpty()))
            .orElseThrow(
                () ->
                    Problem.setup(
                        "Neither store holds tables.", "One URL must name a SQL database."));
    boolean bothSql = open.get(source.other()) instanceof TableStore;
    if (nest && bothSql) {
      throw Problem.setup(
          "A table cannot hold embedded rows.", "Leave out --nest, or name a store of documents.");
    }
    name =
        open.get(source) instanceof Explorable
            ? urls.get(source).scheme()
            : NewConfiguration.nameOf(urls.get(source).address());
    String other = bothSql ? NewConfiguration.nameOf(urls.get(source.other()).address()) : "docs";
    stores = Sides.of(source, name, other.equals(name) ? other + "2" : other);
    // The stores cannot say which names are taken, as another sync may not have started yet.
    syncName = NewConfiguration.syncName(name, UUID.randomUUID());
    check = new ProposalCheck(syncName, stores, urls);
    if (open.get(source) instanceof Explorable explorable) {
      mapGuesses(explorable, nest);
    } else {
      mapAll((TableStore) open.get(source), nest);
    }
  }

  /** One way, as nothing may be written back by a guess. */
  private void mapGuesses(Explorable store, boolean nest) {
    if (nest) {
      throw Problem.setup(
          "Rows cannot be nested by a guess.", "Leave out --nest, and add 'embed' to the file.");
    }
    Explorable.Findings found = store.explore();
    if (found.tables().isEmpty()) {
      throw Problem.setup(
          "Store " + name + " holds nothing that looks like rows.",
          "Check that its URL leads to the right database.");
    }
    details.put(name, found.keys());
    notes.addAll(found.notes());
    notes.add(
        "The mappings are one-way. Once a view is right, 'between' carries corrections back.");
    found
        .tables()
        .forEach(
            table ->
                mappings.with(
                    table,
                    new Section()
                        .with("from", name + "." + table)
                        .with("to", stores.get(source.other()) + "." + table)));
  }

  /** Each table is first judged by itself, so that a child that fails does not cost its parent. */
  private void mapAll(TableStore tables, boolean nest) {
    Sides<Map<String, String>> unsupported =
        Sides.from(side -> new TreeMap<>(open.get(side).unsupported()));
    for (Side side : List.of(source, source.other())) {
      unsupported
          .get(side)
          .forEach((dataset, kind) -> skipped.add(place(side, dataset) + " is " + kind));
    }
    List<String> names = tables.names();
    List<Table> described =
        names.stream().flatMap(table -> tables.describe(table).stream()).toList();
    described.forEach(table -> mapTable(table, unsupported.get(source.other())));
    mapCollections(names, unsupported.get(source));

    dropRefused(names);
    if (mappings.isEmpty()) {
      throw nothingToMap();
    } else if (nest) {
      nest(described.stream().filter(table -> mappings.has(table.name())).toList());
    }
  }

  private void mapTable(Table table, Map<String, String> unsupportedOpposite) {
    String place = place(source, table.name());
    String counterpart = counterpartOf(table.name());
    if (table.key().isEmpty()) {
      skipped.add(place + " has no primary key");
    } else if (hasReservedCharacters(table.name())) {
      skipped.add(place + RESERVED);
    } else if (unsupportedOpposite.containsKey(counterpart)) {
      skipped.add(
          place
              + ": "
              + place(source.other(), counterpart)
              + " is "
              + unsupportedOpposite.get(counterpart));
    } else {
      mappings.with(table.name(), between(table.name(), counterpart));
    }
  }

  private void mapCollections(List<String> tables, Map<String, String> unsupportedOpposite) {
    List<String> taken = tables.stream().map(this::counterpartOf).toList();
    Store other = open.get(source.other());
    for (String dataset : other.names().stream().filter(Predicate.not(taken::contains)).toList()) {
      String place = place(source.other(), dataset);
      if (unsupportedOpposite.containsKey(dataset)) {
        skipped.add(
            place + ": " + place(source, dataset) + " is " + unsupportedOpposite.get(dataset));
      } else if (!(other instanceof DocumentStore documents)
          || taken.stream().anyMatch(dataset::equalsIgnoreCase)) {
        skipped.add(place + " has no table in " + name);
      } else if (hasReservedCharacters(dataset)) {
        skipped.add(place + RESERVED);
      } else if (documents.scan(Surveys.untyped(dataset), null).next(1).isEmpty()) {
        skipped.add(place + " has no table, and no documents to make one for");
      } else {
        mapCollection(documents, dataset);
      }
    }
  }

  /** The configuration would read a star as a wildcard, and the other form as a reference. */
  private static boolean hasReservedCharacters(String name) {
    return name.contains("*") || name.contains("${");
  }

  /** Leaves out the mappings that {@code check} would refuse, and notes what the stores lack. */
  private void dropRefused(List<String> tables) {
    if (mappings.isEmpty()) {
      return;
    }
    Inspection.Obstacles obstacles = check.judge(mappings);
    obstacles
        .ofMappings()
        .forEach(
            (mapping, problem) -> {
              mappings.remove(mapping);
              skipped.add(
                  place(tables.contains(mapping) ? source : source.other(), mapping)
                      + ": "
                      + problem.getMessage());
            });
    obstacles.ofStores().stream()
        .map(problem -> "Fix this before the first sync: " + problem.getMessage())
        .distinct()
        .forEach(notes::add);
  }

  private Problem nothingToMap() {
    return skipped.isEmpty()
        ? Problem.setup(
            "Neither store has any tables or documents to map.",
            "Check the path or the database name in each URL.")
        : Problem.setup(
            "Nothing can be mapped:"
                + skipped.stream().map(line -> "\n  " + Texts.printable(line)).collect(joining()),
            "Correct each table that is to be synced, and run init again.");
  }

  /** A parent whose nested mapping would be refused keeps its flat one, and so do its children. */
  private void nest(List<Table> tables) {
    Ownership ownership = new Ownership(tables);
    Section nested = new Section();
    for (Table table : tables) {
      Section embeds = ownership.embeds(table.name());
      if (!ownership.isOwned(table.name()) && !embeds.isEmpty()) {
        nested.with(
            table.name(), between(table.name(), counterpartOf(table.name())).with("embed", embeds));
      }
    }
    Map<String, Problem> refused = nested.isEmpty() ? Map.of() : check.judge(nested).ofMappings();
    if (refused.isEmpty()) {
      tables.stream().map(Table::name).filter(ownership::isOwned).forEach(mappings::remove);
      nested.value().fields().forEach(mappings::with);
    } else {
      refused.forEach(
          (table, problem) ->
              notes.add(
                  "Nothing is embedded in " + place(source, table) + ": " + problem.getMessage()));
      nest(tables.stream().filter(table -> !refused.containsKey(table.name())).toList());
    }
  }

  private String place(Side side, String dataset) {
    return stores.get(side) + "." + dataset;
  }

  private String counterpartOf(String table) {
    return open.get(source.other()) instanceof DocumentStore documents
        ? documents.nameFor(table)
        : table;
  }

  /** The first sync makes its table. A field whose name no column can have is given one here. */
  private void mapCollection(DocumentStore documents, String collection) {
    FieldSurvey survey = new FieldSurvey(documents.spelling());
    Surveys.each(
        documents,
        Surveys.untyped(collection),
        document -> survey.addAll(document, field -> !field.equals(DocumentStore.ID)));
    Section fields = new Section();
    survey.renames(List.of(DocumentStore.ID)).forEach(fields::with);
    Section mapping = between(collection, collection).flag("evolve");
    mappings.with(
        collection, fields.isEmpty() ? mapping : mapping.flag("others").with("fields", fields));
  }

  private Section between(String table, String other) {
    Side first = open.get(source.other()) instanceof TableStore ? source : FIRST;
    return new Section()
        .with(
            "between",
            Stream.of(first, first.other())
                .map(side -> stores.get(side) + "." + (side == source ? table : other))
                .toList());
  }
}
