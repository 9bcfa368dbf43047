package io.twinbase.engine.sync;

import static io.twinbase.core.mapping.Side.FIRST;
import static java.util.Objects.requireNonNull;

import io.twinbase.config.Binder;
import io.twinbase.config.Bound;
import io.twinbase.config.Config;
import io.twinbase.config.Word;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.MaskKey;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.schema.Blueprint;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.engine.endpoint.CascadeRules;
import io.twinbase.engine.endpoint.DocumentEndpoint;
import io.twinbase.engine.endpoint.Endpoint;
import io.twinbase.engine.endpoint.Identities;
import io.twinbase.engine.endpoint.Pointers;
import io.twinbase.engine.endpoint.TableEndpoint;
import io.twinbase.engine.endpoint.TableForm;
import io.twinbase.engine.endpoint.ZeroDatePolicy;
import io.twinbase.engine.journal.JournalForm;
import io.twinbase.engine.ledger.Layout;
import io.twinbase.engine.ledger.Ledger;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.spi.Authority;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Json;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Usage;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A configuration's mappings, checked against the stores and joined to them. Making it changes
 * nothing.
 */
public final class Wiring {
  private final Config written;
  private final Config config;
  private final Ledger ledger;
  private final Map<String, Mappings.State> states;
  private final Map<String, List<Blueprint>> drafts = new HashMap<>();
  private final Map<List<String>, Pointers> pointers = new HashMap<>();

  private final Map<String, SchemaTracker> trackers = new HashMap<>();

  private final Stores stores;
  private final Map<String, Problem> unfit = new LinkedHashMap<>();
  private final Map<String, Boolean> refused = new HashMap<>();
  private final ObjectIdCheck objectIds;
  private final List<Wired> all;
  private @Nullable MaskKey maskKey;

  /** Leaves out the mappings of a store that could not be opened. */
  public Wiring(Config written, Stores stores, Ledger ledger) {
    this.written = written;
    this.stores = stores;
    this.ledger = ledger;
    states = ledger.mappings().all();
    List<Config.MappingSpec> implied =
        Wildcards.found(written, stores, ledger).mappings().stream()
            .filter(Config.MappingSpec::isImplied)
            .toList();

    config =
        written.with(
            implied.stream()
                .filter(spec -> hasStarted(spec) || Wildcards.canStart(spec, stores))
                .toList());
    Map<Bound, Config.MappingSpec> bound = new LinkedHashMap<>();
    for (Config.MappingSpec spec : config.mappings()) {
      if (spec.stores().stream().allMatch(stores::has)) {
        // By its key alone, an unfit mapping still hears when its records are edited, deleted or
        // wiped.
        bindWhole(spec).or(() -> bindBare(spec)).ifPresent(each -> bound.put(each, spec));
      }
    }
    Families families = new Families(bound.keySet());
    objectIds = new ObjectIdCheck(stores, bound.keySet().stream().map(Bound::mapping).toList());
    bound.forEach(
        (each, spec) ->
            objectIds
                .problemOf(each.mapping(), spec)
                .ifPresent(problem -> setAside(spec, problem)));
    all =
        families.parentsFirst().stream()
            .map(
                each ->
                    wire(each, requireNonNull(bound.get(each)), families.of(each), bound.keySet()))
            .toList();
    SharedPlaces.refuse(
        mappings().stream().map(Wired::mapping).toList(),
        store -> stores.get(store) instanceof DocumentStore,
        unfit::put);
  }

  /** With the mappings that its wildcards stand for. */
  public Config config() {
    return config;
  }

  private boolean hasStarted(Config.MappingSpec spec) {
    return Optional.ofNullable(states.get(spec.name().text()))
        .filter(state -> state.task() != Mappings.Task.REMOVED)
        .isPresent();
  }

  /** Whether a wildcard has come to stand for a mapping that can start. */
  boolean hasGrown() {
    Set<String> present =
        config.mappings().stream().map(spec -> spec.name().text()).collect(Collectors.toSet());
    return !written.wildcards().isEmpty()
        && Wildcards.found(written, stores, ledger).mappings().stream()
            .anyMatch(
                spec -> !present.contains(spec.name().text()) && Wildcards.canStart(spec, stores));
  }

  private Optional<Bound> bindBare(Config.MappingSpec spec) {
    return List.of().equals(drafts.get(spec.name().text()))
            && trackers.containsKey(spec.name().text())
        ? bind(spec.bare()).filter(bare -> missing(bare).isEmpty())
        : Optional.empty();
  }

  private Wired wire(
      Bound bound, Config.MappingSpec spec, String family, Collection<Bound> others) {
    Mapping mapping = bound.mapping();
    Side documents = mapping.columnSide().other();
    Pointers shared =
        pointers.computeIfAbsent(
            List.of(mapping.store(mapping.columnSide()), mapping.store(documents)),
            unused ->
                new Pointers(
                    table ->
                        ledger.aliases(
                            new Place(mapping.store(mapping.columnSide()), table),
                            mapping.store(documents))));
    Identities identities =
        new Identities(
            mapping,
            ledger.aliases(mapping),
            key -> entry(mapping, key),
            stores.get(mapping.store(documents)) instanceof DocumentStore store
                ? store.spelling()
                : null,
            shared);
    shared.add(identities);
    Layout layout =
        Layout.of(
            mapping,
            spec.signature(),
            objectIds.tablesWithObjectIds(mapping),
            new ZeroDateRule(config, stores).affectedSide(mapping).orElse(null));
    return new Wired(
        mapping,
        layout,
        identities,
        Sides.from(side -> endpoint(bound, identities, side, others)),
        missing(bound),
        family,
        journals(spec, bound, identities));
  }

  private List<JournalForm> journals(Config.MappingSpec spec, Bound bound, Identities identities) {
    if (unfit.containsKey(spec.name().text())) {
      return List.of();
    }
    try {
      return spec.shape()
          .journals()
          .map(
              journal ->
                  JournalForm.bind(
                      journal,
                      identities,
                      bound.mirror() != null,
                      stores.get(spec.place(FIRST).store()),
                      stores.catalogs().get(journal.place().store())))
          .toList();
    } catch (Problem problem) {
      setAside(spec, problem);
      return List.of();
    }
  }

  /** A store's own problem is no mapping's. */
  private void setAside(Config.MappingSpec spec, Problem problem) {
    if (problem.store().isPresent()) {
      throw problem;
    }
    unfit.putIfAbsent(spec.name().text(), problem);
  }

  /** Those of the mappings that fit, and whose tables are in a store. */
  List<JournalForm> journalsIn(String store) {
    return mappings().stream()
        .flatMap(wired -> wired.journals().stream())
        .filter(journal -> journal.table().store().equals(store))
        .toList();
  }

  private Entry entry(Mapping mapping, Key key) {
    if (!states.containsKey(mapping.name()) && ledger.isWorkedOn()) {
      states.putAll(ledger.mappings().all());
    }
    return Optional.ofNullable(states.get(mapping.name()))
        .map(state -> ledger.records().get(state.id(), key))
        .orElse(Entry.NONE);
  }

  /** What is known of the tables of a mapping that has been bound. */
  public SchemaTracker tracker(String mapping) {
    return requireNonNull(trackers.get(mapping));
  }

  private Optional<Bound> bindWhole(Config.MappingSpec spec) {
    try {
      drafts.computeIfAbsent(
          spec.name().text(), name -> Creations.draft(spec, stores, states.get(name)));
      SchemaTracker tracker = new SchemaTracker(spec, stores, ledger, states, config);
      trackers.put(spec.name().text(), tracker);
      tracker.doubt().ifPresent(Stores::fail);
      Optional<Bound> bound = bind(spec);
      bound.map(Bound::mapping).ifPresent(tracker::requireOthersStated);
      return bound;
    } catch (Problem problem) {
      setAside(spec, problem);
      return Optional.empty();
    }
  }

  /** Whether a mapping waits for its user to say which column is which. */
  boolean doubtsColumns(String mapping) {
    return trackers.containsKey(mapping) && tracker(mapping).doubt().isPresent();
  }

  /** The names under which a mapping's records have the columns of a table. */
  List<String> recordNames(String mapping, Table table) {
    return trackers.containsKey(mapping)
        ? tracker(mapping).recordNames(table)
        : table.columnNames();
  }

  private Optional<Bound> bind(Config.MappingSpec spec) {
    try {
      SchemaTracker tracker = tracker(spec.name().text());
      Bound bound =
          Binder.bind(spec, tracker.catalogs(), this::maskKey, Json.SYNTAX, tracker.isEdited());
      Stream.of(Side.values())
          .filter(bound.mapping()::sends)
          .flatMap(side -> stores.tablesOf(spec, side))
          .forEach(
              table ->
                  stores.catalog(table).whyUnwatchable(table.dataset()).ifPresent(Stores::fail));
      return Optional.of(bound);
    } catch (Problem problem) {
      setAside(spec, problem);
      return Optional.empty();
    }
  }

  private MaskKey maskKey() {
    if (maskKey == null) {
      Word given = written.maskKey();
      maskKey = new MaskKey(given == null ? ledger.maskKeyStore().maskKey() : given.text());
    }
    return maskKey;
  }

  private List<Blueprint> missing(Bound bound) {
    Bound.Mirror mirror = bound.mirror();
    return mirror == null
        ? drafts.getOrDefault(bound.mapping().name(), List.of())
        : mirror.exists() ? List.of() : List.of(mirror.blueprint());
  }

  /** Those that fit, in an order that foreign keys accept as far as they have no cycle. */
  public List<Wired> mappings() {
    return all.stream().filter(each -> !unfit.containsKey(each.mapping().name())).toList();
  }

  /** Throws the reason if it does not fit. */
  public Wired require(String mapping) {
    Optional.ofNullable(unfit.get(config.mapping(mapping).name().text())).ifPresent(Stores::fail);
    return all.stream()
        .filter(each -> each.mapping().name().equals(mapping))
        .findFirst()
        .orElseThrow();
  }

  /** The same, and what is left of those that do not fit. */
  List<Wired> watchable() {
    return all.stream().filter(each -> refused.getOrDefault(each.mapping().name(), true)).toList();
  }

  /** By mapping, why it does not fit its tables. */
  public Map<String, Problem> unfit() {
    return unfit;
  }

  /** Why a mapping cannot be worked on now. */
  Optional<Problem> obstacle(Config.MappingSpec spec) {
    return stores
        .outage(spec.stores())
        .or(() -> Optional.ofNullable(unfit.get(spec.name().text())));
  }

  public Usage usage(String store) {
    return new Usage(
        watchable().stream()
            .flatMap(wired -> wired.usage(store).watched().stream())
            .distinct()
            .toList(),
        mappings().stream()
            .flatMap(wired -> wired.usage(store).written().stream())
            .distinct()
            .toList(),
        Wired.imaged(watchable().stream().flatMap(wired -> wired.journals().stream()), store));
  }

  boolean followsFeeds() {
    return !ledger.isPartition();
  }

  /**
   * What a store itself has to do of a usage. Its changes may come by way of the relay, or of
   * somebody's topics.
   */
  public Usage asked(String store, Usage usage) {
    return !followsFeeds() || stores.isFedByTopics(store)
        ? new Usage(List.of(), usage.written())
        : usage;
  }

  /**
   * Sets aside a mapping that a store will not serve. Its changes are still marked if they are
   * {@code watchable}.
   */
  void refuse(String mapping, Problem problem, boolean watchable) {
    unfit.putIfAbsent(mapping, problem);
    refused.merge(mapping, watchable, Boolean::logicalAnd);
  }

  List<Wired> refused() {
    return all.stream().filter(each -> refused.containsKey(each.mapping().name())).toList();
  }

  /** The tables that a start has to create in a store. */
  public List<Blueprint> missing(String store) {
    Set<Place> journals = new HashSet<>();
    return Stream.concat(
            mappings().stream()
                .filter(wired -> wired.mapping().store(wired.createdSide()).equals(store))
                .flatMap(wired -> wired.missing().stream()),
            journalsIn(store).stream()
                .filter(
                    journal ->
                        stores.describe(journal.table()).isEmpty() && journals.add(journal.table()))
                .map(JournalForm::blueprint))
        .toList();
  }

  /** Creates the missing tables and collections, and gives the wiring that has them. */
  Wiring createMissing() {
    mappings().forEach(wired -> new RemovedMappings(ledger).forgetIfRecreated(wired, stores));
    Creations.makeCollections(stores, this);
    Creations.noteLostJournals(stores, this, ledger);
    boolean made = Creations.makeTables(stores, this);
    Creations.widenJournals(stores, this);
    if (!made) {
      return this;
    }
    Wiring whole = new Wiring(written, stores, ledger);
    refused.forEach(
        (name, watchable) -> whole.refuse(name, requireNonNull(unfit.get(name)), watchable));
    return whole;
  }

  private boolean isCopying(Mapping mapping) {
    Mappings.State state = ledger.mappings().all().get(mapping.name());
    return state == null || state.task() == Mappings.Task.REMOVED || state.task().copies();
  }

  /** The tables of a store whose rows belong to the records of some mapping. */
  private static Set<String> recordTables(String store, Collection<Bound> all) {
    Set<String> tables = new HashSet<>();
    for (Bound bound : all) {
      Mapping mapping = bound.mapping();
      if (mapping.store(mapping.columnSide()).equals(store)) {
        mapping.root().all().filter(Node::isOwned).forEach(node -> tables.add(node.table().name()));
      } else if (bound.mirror() != null && mapping.sideOf(store).isPresent()) {
        bound.tables(mapping.columnSide().other()).forEach(table -> tables.add(table.name()));
      }
    }
    return tables;
  }

  private Endpoint endpoint(Bound bound, Identities identities, Side side, Collection<Bound> all) {
    Place place = bound.mapping().places().get(side);
    Store store = stores.get(place.store());
    if (store instanceof TableStore tables) {
      Set<String> sent = new HashSet<>();
      all.forEach(
          other ->
              other
                  .mapping()
                  .sideOf(place.store())
                  .filter(other.mapping()::sends)
                  .ifPresent(its -> other.tables(its).forEach(table -> sent.add(table.name()))));
      TableForm form =
          new TableForm(
              identities,
              bound.mirror(side),
              stores.keepsReceipts(place.store()),
              new ZeroDatePolicy(
                  new ZeroDateRule(config, stores).readsAsNull(bound.mapping(), side),
                  tables::permitsZeroDates),
              () -> ledger.switches().has(bound.mapping().name()));
      // An offline client's own writes set off no cascade.
      boolean cascades =
          bound.mapping().deletes().cascades()
              || stores.get(bound.mapping().store(side.other())) instanceof Authority;
      TableEndpoint endpoint =
          new TableEndpoint(
              tables,
              requireNonNull(tracker(bound.mapping().name()).catalogs().get(place.store())),
              form,
              side,
              sent,
              new CascadeRules(form, cascades, recordTables(place.store(), all)),
              () -> isCopying(bound.mapping()));
      // Under its own name, which may not be the mapping's spelling, or a change to it would not
      // show.
      endpoint.watched().forEach(table -> stores.catalog(place).describe(table.name()));
      return endpoint;
    }
    return new DocumentEndpoint((DocumentStore) store, identities);
  }
}
