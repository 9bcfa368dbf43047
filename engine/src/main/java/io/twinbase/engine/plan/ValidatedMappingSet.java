package io.twinbase.engine.plan;

import static io.twinbase.core.mapping.Side.FIRST;
import static java.util.Objects.requireNonNull;

import io.twinbase.config.BoundMapping;
import io.twinbase.config.Config;
import io.twinbase.config.LocatedConfigText;
import io.twinbase.config.MappingBinder;
import io.twinbase.core.Problem;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.MaskKey;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Place;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableBlueprint;
import io.twinbase.core.value.Key;
import io.twinbase.journal.JournalDefinition;
import io.twinbase.journal.JournalStoreRequirements;
import io.twinbase.kernel.mapping.StoreBoundMapping;
import io.twinbase.kernel.store.OpenStores;
import io.twinbase.ledger.Ledger;
import io.twinbase.ledger.MappingLayout;
import io.twinbase.ledger.MappingStateTable;
import io.twinbase.records.Endpoint;
import io.twinbase.records.document.DocumentEndpoint;
import io.twinbase.records.identity.ReferenceTranslator;
import io.twinbase.records.identity.RowKeyDocumentIdTranslator;
import io.twinbase.records.table.CascadeTableAllowlist;
import io.twinbase.records.table.TableEndpoint;
import io.twinbase.records.table.TableRecordMapper;
import io.twinbase.records.table.ZeroDatePolicy;
import io.twinbase.spi.CapturedAndWrittenDatasets;
import io.twinbase.spi.CentralSyncServerStore;
import io.twinbase.spi.DocumentStore;
import io.twinbase.spi.Json;
import io.twinbase.spi.Store;
import io.twinbase.spi.TableStore;
import java.time.Instant;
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
 * Holds a configuration's mappings, checked against the stores and bound to them. Constructing a
 * plan changes nothing.
 */
public final class ValidatedMappingSet {
  private final Config written;
  private final Config config;
  private final Ledger ledger;
  private final Map<String, MappingStateTable.State> states;
  private final Map<String, List<TableBlueprint>> drafts = new HashMap<>();
  private final Map<List<String>, ReferenceTranslator> referenceTranslator = new HashMap<>();

  private final Map<String, ColumnRenameTracker> trackers = new HashMap<>();

  private final Map<String, List<JournalDefinition>> journals = new HashMap<>();
  private final OpenStores stores;
  private final Map<String, Problem> unfit = new LinkedHashMap<>();
  private final Map<String, Boolean> refused = new HashMap<>();
  private final ObjectIdSettingCheck objectIds;
  private final List<StoreBoundMapping> all;
  private @Nullable MaskKey maskKey;

  /** Binds the mappings, except those of a store that could not be opened. */
  public ValidatedMappingSet(Config written, OpenStores stores, Ledger ledger) {
    this.written = written;
    this.stores = stores;
    this.ledger = ledger;
    states = ledger.mappings().all();
    List<Config.MappingSpec> implied =
        WildcardExpander.found(written, stores, ledger).mappings().stream()
            .filter(Config.MappingSpec::isImplied)
            .toList();

    config =
        written.with(
            implied.stream()
                .filter(spec -> hasStarted(spec) || WildcardExpander.canStart(spec, stores))
                .toList());
    Map<BoundMapping, Config.MappingSpec> bound = new LinkedHashMap<>();
    for (Config.MappingSpec spec : config.mappings()) {
      if (spec.stores().stream().allMatch(stores::has)) {
        // A mapping that does not fit is bound by its key alone, so that its edits, deletes and
        // wipes are still captured.
        bindWhole(spec).or(() -> bindBare(spec)).ifPresent(each -> bound.put(each, spec));
      }
    }
    MappingDependencyGraph dependencies = new MappingDependencyGraph(bound.keySet());
    objectIds =
        new ObjectIdSettingCheck(
            stores, bound.keySet().stream().map(BoundMapping::mapping).toList());
    bound.forEach(
        (each, spec) ->
            objectIds
                .problemOf(each.mapping(), spec)
                .ifPresent(problem -> setAside(spec, problem)));
    all =
        dependencies.parentsFirst().stream()
            .map(
                each ->
                    wire(
                        each,
                        requireNonNull(bound.get(each)),
                        dependencies.of(each),
                        bound.keySet()))
            .toList();
    SharedDatasetCheck.refuse(
        mappings().stream().map(StoreBoundMapping::mapping).toList(),
        store -> stores.get(store) instanceof DocumentStore,
        unfit::put);
  }

  /** Returns the configuration with its wildcards expanded into mappings. */
  public Config config() {
    return config;
  }

  private boolean hasStarted(Config.MappingSpec spec) {
    return Optional.ofNullable(states.get(spec.name().text()))
        .filter(state -> state.task() != MappingStateTable.Task.REMOVED)
        .isPresent();
  }

  /** Whether a wildcard now matches a new table or collection whose mapping can start. */
  public boolean hasGrown() {
    Set<String> present =
        config.mappings().stream().map(spec -> spec.name().text()).collect(Collectors.toSet());
    return !written.wildcards().isEmpty()
        && WildcardExpander.found(written, stores, ledger).mappings().stream()
            .anyMatch(
                spec ->
                    !present.contains(spec.name().text())
                        && WildcardExpander.canStart(spec, stores));
  }

  private Optional<BoundMapping> bindBare(Config.MappingSpec spec) {
    return List.of().equals(drafts.get(spec.name().text()))
            && trackers.containsKey(spec.name().text())
        ? bind(spec.bare()).filter(bare -> missing(bare).isEmpty())
        : Optional.empty();
  }

  private StoreBoundMapping wire(
      BoundMapping bound, Config.MappingSpec spec, String family, Collection<BoundMapping> others) {
    Mapping mapping = bound.mapping();
    Side documents = mapping.columnSide().other();
    ReferenceTranslator shared =
        referenceTranslator.computeIfAbsent(
            List.of(mapping.store(mapping.columnSide()), mapping.store(documents)),
            unused ->
                new ReferenceTranslator(
                    table ->
                        ledger.aliases(
                            new Place(mapping.store(mapping.columnSide()), table),
                            mapping.store(documents))));
    RowKeyDocumentIdTranslator keyResolver =
        new RowKeyDocumentIdTranslator(
            mapping,
            ledger.aliases(mapping),
            key -> state(mapping, key),
            stores.get(mapping.store(documents)) instanceof DocumentStore store
                ? store.valueCodec()
                : null,
            shared);
    shared.add(keyResolver);
    MappingLayout layout =
        MappingLayout.of(
            mapping,
            spec.signature(),
            objectIds.tablesWithObjectIds(mapping),
            new ZeroDateRule(config, stores).affectedSide(mapping).orElse(null));
    return new StoreBoundMapping(
        mapping,
        layout,
        keyResolver,
        PerSide.from(side -> endpoint(bound, keyResolver, side, others)),
        missing(bound),
        family,
        bindJournals(spec, bound, keyResolver));
  }

  private Map<String, CapturedAndWrittenDatasets> bindJournals(
      Config.MappingSpec spec, BoundMapping bound, RowKeyDocumentIdTranslator keyResolver) {
    List<JournalDefinition> definitions = journals(spec, bound, keyResolver);
    journals.put(bound.mapping().name(), definitions);
    return JournalStoreRequirements.byStore(definitions);
  }

  private Stream<JournalDefinition> journalsOf(StoreBoundMapping plan) {
    return journals.getOrDefault(plan.mapping().name(), List.of()).stream();
  }

  /** The journals of the mappings whose changes are captured. */
  public List<JournalDefinition> watchedJournals() {
    return watchable().stream().flatMap(this::journalsOf).toList();
  }

  private List<JournalDefinition> journals(
      Config.MappingSpec spec, BoundMapping bound, RowKeyDocumentIdTranslator keyResolver) {
    if (unfit.containsKey(spec.name().text())) {
      return List.of();
    }
    try {
      return spec.tableSpec()
          .journals()
          .map(
              journal ->
                  JournalDefinition.bind(
                      journal,
                      keyResolver,
                      bound.mirror() != null,
                      stores.get(spec.place(FIRST).store()),
                      stores.catalogs().get(journal.place().store())))
          .toList();
    } catch (Problem problem) {
      setAside(spec, problem);
      return List.of();
    }
  }

  /**
   * Records a mapping as unfit. A problem of a whole store is thrown instead, because the mapping
   * is not at fault.
   */
  private void setAside(Config.MappingSpec spec, Problem problem) {
    if (problem.store().isPresent()) {
      throw problem;
    }
    unfit.putIfAbsent(spec.name().text(), problem);
  }

  /** Returns the journals whose tables are in a store, for the mappings that fit. */
  List<JournalDefinition> journalsIn(String store) {
    return mappings().stream()
        .flatMap(this::journalsOf)
        .filter(journal -> journal.table().store().equals(store))
        .toList();
  }

  private RecordState state(Mapping mapping, Key key) {
    if (!states.containsKey(mapping.name()) && ledger.isWritable()) {
      states.putAll(ledger.mappings().all());
    }
    return Optional.ofNullable(states.get(mapping.name()))
        .map(state -> ledger.records().get(state.id(), key))
        .orElse(RecordState.NONE);
  }

  /** Returns the schema tracker of a mapping that has been bound. */
  public ColumnRenameTracker tracker(String mapping) {
    return requireNonNull(trackers.get(mapping));
  }

  private Optional<BoundMapping> bindWhole(Config.MappingSpec spec) {
    try {
      drafts.computeIfAbsent(
          spec.name().text(), name -> MissingTableCreator.draft(spec, stores, states.get(name)));
      ColumnRenameTracker tracker = new ColumnRenameTracker(spec, stores, ledger, states, config);
      trackers.put(spec.name().text(), tracker);
      tracker.ambiguity().ifPresent(OpenStores::fail);
      Optional<BoundMapping> bound = bind(spec);
      bound.map(BoundMapping::mapping).ifPresent(tracker::requireOthersStated);
      return bound;
    } catch (Problem problem) {
      setAside(spec, problem);
      return Optional.empty();
    }
  }

  /** Whether a mapping waits for its user to say which column is which. */
  boolean hasAmbiguousColumns(String mapping) {
    return trackers.containsKey(mapping) && tracker(mapping).ambiguity().isPresent();
  }

  /** The names under which a mapping's records have the columns of a table. */
  List<String> recordNames(String mapping, Table table) {
    return trackers.containsKey(mapping)
        ? tracker(mapping).recordNames(table)
        : table.columnNames();
  }

  private Optional<BoundMapping> bind(Config.MappingSpec spec) {
    try {
      ColumnRenameTracker tracker = tracker(spec.name().text());
      BoundMapping bound =
          MappingBinder.bind(
              spec, tracker.catalogs(), this::maskKey, Json.SYNTAX, tracker.isEdited());
      Stream.of(Side.values())
          .filter(bound.mapping()::sends)
          .flatMap(side -> stores.tablesOf(spec, side))
          .forEach(
              table ->
                  stores
                      .catalog(table)
                      .whyUnwatchable(table.dataset())
                      .ifPresent(OpenStores::fail));
      return Optional.of(bound);
    } catch (Problem problem) {
      setAside(spec, problem);
      return Optional.empty();
    }
  }

  private MaskKey maskKey() {
    if (maskKey == null) {
      LocatedConfigText given = written.maskKey();
      maskKey = new MaskKey(given == null ? ledger.maskKeyStore().maskKey() : given.text());
    }
    return maskKey;
  }

  private List<TableBlueprint> missing(BoundMapping bound) {
    BoundMapping.Mirror mirror = bound.mirror();
    return mirror == null
        ? drafts.getOrDefault(bound.mapping().name(), List.of())
        : mirror.exists() ? List.of() : List.of(mirror.blueprint());
  }

  /**
   * Returns the mappings that fit, parents before children as far as the foreign keys have no
   * cycle.
   */
  public List<StoreBoundMapping> mappings() {
    return all.stream().filter(each -> !unfit.containsKey(each.mapping().name())).toList();
  }

  /** Returns the plan of a mapping, or throws the reason why the mapping does not fit. */
  public StoreBoundMapping require(String mapping) {
    Optional.ofNullable(unfit.get(config.mapping(mapping).name().text()))
        .ifPresent(OpenStores::fail);
    return all.stream()
        .filter(each -> each.mapping().name().equals(mapping))
        .findFirst()
        .orElseThrow();
  }

  /**
   * Returns the mappings whose changes can be captured. Unlike {@link #mappings}, this includes
   * unfit mappings that could still be bound, if only by their keys.
   */
  public List<StoreBoundMapping> watchable() {
    return all.stream().filter(each -> refused.getOrDefault(each.mapping().name(), true)).toList();
  }

  /** Returns, by mapping name, why each unfit mapping does not fit its tables. */
  public Map<String, Problem> unfit() {
    return unfit;
  }

  /** Why a mapping cannot be worked on now. */
  public Optional<Problem> obstacle(Config.MappingSpec spec) {
    return stores
        .outage(spec.stores())
        .or(() -> Optional.ofNullable(unfit.get(spec.name().text())));
  }

  public CapturedAndWrittenDatasets usage(String store) {
    return new CapturedAndWrittenDatasets(
        watchable().stream()
            .flatMap(plan -> plan.usage(store).watched().stream())
            .distinct()
            .toList(),
        mappings().stream()
            .flatMap(plan -> plan.usage(store).written().stream())
            .distinct()
            .toList(),
        JournalStoreRequirements.imaged(watchedJournals().stream(), store));
  }

  boolean followsFeeds() {
    return !ledger.isPartition();
  }

  /**
   * Returns the part of a usage that the store itself must provide. The store need not capture
   * changes that arrive through the relay or from change topics.
   */
  public CapturedAndWrittenDatasets usageRequiredOf(
      String store, CapturedAndWrittenDatasets usage) {
    return !followsFeeds() || stores.isFedByTopics(store)
        ? new CapturedAndWrittenDatasets(List.of(), usage.written())
        : usage;
  }

  /**
   * Sets aside a mapping that a store refuses. If {@code watchable} is true, the mapping's changes
   * are still marked dirty.
   */
  void refuse(String mapping, Problem problem, boolean watchable) {
    unfit.putIfAbsent(mapping, problem);
    refused.merge(mapping, watchable, Boolean::logicalAnd);
  }

  public List<StoreBoundMapping> refused() {
    return all.stream().filter(each -> refused.containsKey(each.mapping().name())).toList();
  }

  /** The tables that a start has to create in a store. */
  public List<TableBlueprint> missing(String store) {
    Set<Place> journals = new HashSet<>();
    return Stream.concat(
            mappings().stream()
                .filter(plan -> plan.mapping().store(plan.createdSide()).equals(store))
                .flatMap(plan -> plan.missing().stream()),
            journalsIn(store).stream()
                .filter(
                    journal ->
                        stores.describe(journal.table()).isEmpty() && journals.add(journal.table()))
                .map(JournalDefinition::blueprint))
        .toList();
  }

  /** Creates the missing tables and collections, and returns a plan that is bound to them. */
  public ValidatedMappingSet createMissing(Instant now) {
    mappings()
        .forEach(plan -> new RemovedMappingArchive(ledger).forgetIfRecreated(plan, stores, now));
    MissingTableCreator.createCollections(stores, this);
    MissingTableCreator.noteLostJournals(stores, this, ledger);
    boolean made = MissingTableCreator.createTables(stores, this);
    MissingTableCreator.widenJournals(stores, this);
    if (!made) {
      return this;
    }
    ValidatedMappingSet whole = new ValidatedMappingSet(written, stores, ledger);
    refused.forEach(
        (name, watchable) -> whole.refuse(name, requireNonNull(unfit.get(name)), watchable));
    return whole;
  }

  private boolean isCopying(Mapping mapping) {
    MappingStateTable.State state = ledger.mappings().all().get(mapping.name());
    return state == null || state.task() == MappingStateTable.Task.REMOVED || state.task().copies();
  }

  /** The tables of a store whose rows belong to the records of some mapping. */
  private static Set<String> recordTables(String store, Collection<BoundMapping> all) {
    Set<String> tables = new HashSet<>();
    for (BoundMapping bound : all) {
      Mapping mapping = bound.mapping();
      if (mapping.store(mapping.columnSide()).equals(store)) {
        mapping
            .root()
            .all()
            .filter(TableNode::isOwned)
            .forEach(node -> tables.add(node.table().name()));
      } else if (bound.mirror() != null && mapping.sideOf(store).isPresent()) {
        bound.tables(mapping.columnSide().other()).forEach(table -> tables.add(table.name()));
      }
    }
    return tables;
  }

  private Endpoint endpoint(
      BoundMapping bound,
      RowKeyDocumentIdTranslator keyResolver,
      Side side,
      Collection<BoundMapping> all) {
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
      TableRecordMapper form =
          new TableRecordMapper(
              keyResolver,
              bound.mirror(side),
              stores.keepsReceipts(place.store()),
              new ZeroDatePolicy(
                  new ZeroDateRule(config, stores).readsAsNull(bound.mapping(), side),
                  tables::permitsZeroDates),
              () -> ledger.switches().has(bound.mapping().name()));
      // An offline client's own writes set off no cascade.
      boolean cascades =
          bound.mapping().deletes().cascades()
              || stores.get(bound.mapping().store(side.other())) instanceof CentralSyncServerStore;
      TableEndpoint endpoint =
          new TableEndpoint(
              tables,
              requireNonNull(tracker(bound.mapping().name()).catalogs().get(place.store())),
              form,
              side,
              sent,
              new CascadeTableAllowlist(form, cascades, recordTables(place.store(), all)),
              () -> isCopying(bound.mapping()));
      // Cache the table under its own name, which may differ from the mapping's spelling. Otherwise
      // a schema change to the table would go unnoticed.
      endpoint.watched().forEach(table -> stores.catalog(place).describe(table.name()));
      return endpoint;
    }
    return new DocumentEndpoint((DocumentStore) store, keyResolver);
  }
}
