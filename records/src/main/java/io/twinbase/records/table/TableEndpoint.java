package io.twinbase.records.table;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.twinbase.core.mapping.DocumentEmbedMetadata;
import io.twinbase.core.mapping.RootRowFilter;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.ledger.BackReferences;
import io.twinbase.records.BatchPart;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.records.FeedAffectedRecordSink;
import io.twinbase.records.MissingDependencyException;
import io.twinbase.records.RecordEndpoint;
import io.twinbase.records.RecordReadResult;
import io.twinbase.records.WriteDependencies;
import io.twinbase.records.identity.IdColumnAliasUpdater;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Store;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import io.twinbase.spi.Transaction;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and writes records as the rows of a root table and the rows that are embedded in them. */
public final class TableEndpoint implements RecordEndpoint {
  private final TableStore store;
  private final TableCatalog catalog;
  private final TableRecordMapper mapper;
  private final Side side;
  private final SilentCascadeTracker cascades;
  private final BackReferenceFinder backReferences;
  private final RefreshingCatalog.LookupCache catalogCache = new RefreshingCatalog.LookupCache();
  private final CascadeTableAllowlist cascadePolicy;

  /** Whether the initial copy is still to come or under way. */
  private final BooleanSupplier copying;

  private final boolean movesRows;
  private final TableBatchWriter batchWriter;
  private final Set<String> readOnlyEmbeds;
  private final Set<String> embeddedTables;
  private @Nullable UncontestedInsertPlanner insertPlanner;

  /** The set {@code mapped} names the store's tables from which some mapping replicates rows. */
  public TableEndpoint(
      TableStore store,
      TableCatalog catalog,
      TableRecordMapper mapper,
      Side side,
      Set<String> mapped,
      CascadeTableAllowlist cascadePolicy,
      BooleanSupplier copying) {
    this.copying = copying;
    this.store = store;
    this.catalog = catalog;
    this.mapper = mapper;
    this.side = side;
    cascades = new SilentCascadeTracker(catalog, store.announcesCascades(), mapper, mapped);

    backReferences = new BackReferenceFinder(mapper, cascades);
    this.cascadePolicy = cascadePolicy;
    batchWriter = new TableBatchWriter(store, catalog);
    movesRows = mapper.root().all().anyMatch(TableNode::isMovable);
    readOnlyEmbeds = readOnlyEmbeds(mapper.root());
    embeddedTables =
        mapper.root().embeds().stream()
            .flatMap(TableNode::all)
            .map(node -> node.table().name())
            .collect(Collectors.toSet());
  }

  private static Set<String> readOnlyEmbeds(TableNode root) {
    Map<Boolean, Set<String>> byReadOnly =
        root.embeds().stream()
            .flatMap(TableNode::all)
            .collect(
                Collectors.partitioningBy(
                    TableNode::derived,
                    Collectors.mapping(node -> node.table().name(), Collectors.toSet())));
    Set<String> tables = new HashSet<>(requireNonNull(byReadOnly.get(true)));
    tables.removeAll(requireNonNull(byReadOnly.get(false)));
    return tables;
  }

  @Override
  public Store store() {
    return store;
  }

  @Override
  public Dataset dataset() {
    return mapper.dataset();
  }

  @Override
  public List<Dataset> watched() {
    return Stream.concat(
            mapper.root().all().map(node -> mapper.table(node).dataset()),
            cascades.parents().stream())
        .distinct()
        .toList();
  }

  @Override
  public List<Dataset> written() {
    return mapper
        .root()
        .all()
        .filter(node -> !node.derived())
        .flatMap(
            node ->
                node.allows(RowOperation.CREATE)
                    ? Stream.of(node, node.embeds().get(0))
                    : Stream.of(node))
        .map(node -> mapper.table(node).dataset())
        .distinct()
        .toList();
  }

  @Override
  public List<Key> recordKeys(List<Key> storeKeys) {
    mapper.keyResolver().preloadRows(() -> storeKeys);
    IdColumnAliasUpdater.of(mapper.keyResolver())
        .ifPresent(
            column -> {
              try (TableStore.Snapshot snapshot = snapshot()) {
                column.updateAliasesFromRows(snapshot, storeKeys);
              }
            });
    return storeKeys.stream().map(mapper::recordKey).toList();
  }

  /** The record of a row of the root table. */
  public Key recordKey(Key row) {
    return mapper.recordKey(row);
  }

  /**
   * The tables whose rows would hold back the delete of a record, as it would cascade into them.
   */
  public SortedSet<String> forbiddenCascades() {
    return cascadePolicy.forbiddenTables(catalog);
  }

  /** Returns those of the given rows that exist. They may be in any tables. */
  Set<BackReferences.BackReference> existing(Collection<BackReferences.BackReference> rows) {
    Map<String, List<Key>> keys =
        rows.stream()
            .collect(
                Collectors.groupingBy(
                    BackReferences.BackReference::table,
                    TreeMap::new,
                    Collectors.mapping(BackReferences.BackReference::row, Collectors.toList())));
    List<Table> tables =
        keys.keySet().stream()
            .flatMap(
                name ->
                    mapper
                        .root()
                        .all()
                        .map(mapper::table)
                        .filter(table -> table.name().equals(name))
                        .findFirst()
                        .or(() -> (cascades.isParent(name) ? catalog : store).describe(name))
                        .stream())
            .toList();
    Set<BackReferences.BackReference> existing = new HashSet<>();
    try (TableStore.Snapshot snapshot = snapshot()) {
      for (Table table : tables) {
        snapshot
            .select(
                table.withOnlyColumns(List.of()),
                table.key(),
                keys.getOrDefault(table.name(), List.of()))
            .forEach(
                row ->
                    existing.add(
                        new BackReferences.BackReference(
                            table.name(), row.key(table.key()), false)));
      }
    }
    return existing;
  }

  /** The key of a record's root row; empty if the row has yet to be given one. */
  public Optional<Key> storeKey(Key record) {
    return mapper.storeKey(record);
  }

  @Override
  public Set<Key> recordsWithMissingRows(Map<Key, Set<BackReferences.BackReference>> records) {
    Map<BackReferences.BackReference, List<Key>> holders = new LinkedHashMap<>();
    records.forEach(
        (record, references) ->
            Stream.concat(
                    references.stream(),
                    mapper.ownKey(record).stream()
                        .map(key -> new BackReferences.BackReference(dataset().name(), key, false)))
                .filter(reference -> !reference.cascades())
                .forEach(
                    reference ->
                        holders
                            .computeIfAbsent(reference, unused -> new ArrayList<>())
                            .add(record)));
    holders.keySet().removeAll(existing(holders.keySet()));
    return holders.values().stream()
        .flatMap(List::stream)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  @Override
  public Map<Key, RecordReadResult> read(Collection<Key> keys) {
    mapper.keyResolver().preloadRecords(keys);
    try (TableStore.Snapshot snapshot = snapshot()) {
      IdColumnAliasUpdater.of(mapper.keyResolver())
          .ifPresent(column -> column.findRowsOf(snapshot, keys));
      Map<Key, StoredRecordRows> trees = new LinkedHashMap<>(2 * keys.size());
      RecordRowsReader.withSizeLimit(
              mapper,
              keys.size(),
              snapshot,
              (node, by, values) -> snapshot.select(mapper.table(node), by, values))
          .read(keys, mapper::ownKey, trees::put);
      Set<Key> outside = outside(snapshot, trees);
      Map<Key, RecordReadResult> readResults = new LinkedHashMap<>(2 * keys.size());
      trees.forEach(
          (key, stored) ->
              readResults.put(
                  key,
                  new RecordReadResult.Found(
                      mapper.project(key, stored),
                      backReferences.of(stored),
                      null,
                      DocumentEmbedMetadata.NONE,
                      Set.of(),
                      outside.contains(key),
                      stored.departed(),
                      mapper.invalidValues(key, stored),
                      stored.locator(mapper.mapping()))));
      return readResults;
    }
  }

  private TableStore.Snapshot snapshot() {
    return store.snapshot(
        mapper.root().all().map(node -> mapper.table(node).name()).distinct().toList());
  }

  private Set<Key> outside(TableStore.Reader rows, Map<Key, StoredRecordRows> trees) {
    RootRowFilter filter = mapper.mapping().filter();
    if (filter == null || side != mapper.mapping().columnSide()) {
      return Set.of();
    }
    Table table = mapper.table(mapper.root());
    Map<Key, Key> byRow = new LinkedHashMap<>();
    trees.forEach(
        (record, stored) -> {
          if (stored.shows(RowPath.ROOT)) {
            byRow.put(stored.rows().row(RowPath.ROOT).key(table.key()), record);
          }
        });
    byRow.keySet().removeAll(rows.matching(table, byRow.keySet(), filter.condition()));
    String initial = filter.initialCondition();
    if (initial != null && !byRow.isEmpty() && copying.getAsBoolean()) {
      byRow.keySet().removeAll(rows.matching(table, byRow.keySet(), initial));
    }
    return Set.copyOf(byRow.values());
  }

  @Override
  public void trace(List<FeedEvent.Change> changes, FeedAffectedRecordSink sink) {
    String root = mapper.table(mapper.root()).name();
    mapper
        .keyResolver()
        .preloadRows(
            () ->
                changes.stream()
                    .filter(change -> change.dataset().equals(root))
                    .map(FeedEvent.Change::key)
                    .toList());
    for (FeedEvent.Change change : changes) {
      cascades.trace(change, sink);
      if (change.dataset().equals(root)) {
        sink.record(mapper.recordKey(change.key()), change);
      }
    }
    Optional<IdColumnAliasUpdater> ids = IdColumnAliasUpdater.of(mapper.keyResolver());
    if (ids.isPresent()
        || changes.stream().anyMatch(change -> embeddedTables.contains(change.dataset()))) {
      try (TableStore.Snapshot snapshot = snapshot()) {
        ids.ifPresent(column -> traceIds(column, snapshot, changes, sink));
        new EmbeddedChangeTracer(snapshot, changes, mapper::recordKey, sink)
            .traceEmbedsOf(mapper.root());
      } catch (StoreRefusedException lockedOrTooMany) {
        sink.scheduleScan();
      }
    }
  }

  /**
   * Reports the records that changed rows name in their id column. A row that now names another
   * document is a new record.
   */
  private void traceIds(
      IdColumnAliasUpdater column,
      TableStore.Reader rows,
      List<FeedEvent.Change> changes,
      FeedAffectedRecordSink sink) {
    List<FeedEvent.Change> own =
        changes.stream().filter(change -> change.dataset().equals(dataset().name())).toList();
    column.updateAliasesFromRows(rows, own.stream().map(FeedEvent.Change::key).distinct().toList());
    own.forEach(change -> sink.parent(mapper.recordKey(change.key()), change));
  }

  @Override
  public void write(Map<Key, RecordWritePlan> writes, BatchWriteOutcomeCollector attempt) {
    mapper.keyResolver().preloadRecords(writes.keySet());
    batchWriter.write(List.of(new BatchPart(this, writes, attempt)), /* together= */ false);
  }

  @Override
  public void writeTogether(List<BatchPart> parts) {
    parts.forEach(part -> of(part).mapper.keyResolver().preloadRecords(part.writes().keySet()));
    batchWriter.write(parts, /* together= */ true);
  }

  /** Returns the endpoint of a part that is written to tables. */
  static TableEndpoint of(BatchPart part) {
    return (TableEndpoint) part.endpoint();
  }

  /** The columns for which only a record's own fields can give a new row its value. */
  public List<UnfilledNotNullColumn> columns() {
    return UnfilledNotNullColumn.of(mapper, catalog);
  }

  TableRecordWriter writer(
      KeyGeneratingTransaction transaction, BatchWriteOutcomeCollector attempt) {
    RefreshingCatalog refreshingCatalog =
        new RefreshingCatalog(store, catalogCache, attempt::nanoTime);
    return new TableRecordWriter(
        mapper,
        transaction,
        attempt,
        new RowMovePlanner(mapper, side, transaction, attempt),
        new CascadeDeleteGuard(side, refreshingCatalog, cascadePolicy, transaction, attempt),
        new ReinsertedRowColumnRestorer(mapper, side, catalog, refreshingCatalog, attempt.trash()),
        new CascadeRestorer(refreshingCatalog, transaction),
        new WrittenRowsVerifier(mapper, backReferences, transaction, attempt),
        insertPlanner());
  }

  /** The planner is made at the first write, because the mapping may not fit its tables before. */
  private UncontestedInsertPlanner insertPlanner() {
    insertPlanner =
        requireNonNullElseGet(insertPlanner, () -> new UncontestedInsertPlanner(mapper));
    return insertPlanner;
  }

  @Override
  public Optional<String> validationError(Key key, RecordWritePlan write) {
    try {
      RecordContent.Editor rows = RecordContent.ABSENT.edit();
      write
          .lastRead()
          .rows()
          .keySet()
          .forEach(path -> rows.put(path, mapper.assumedRow(key, write.lastRead(), path)));
      new RowEditPlanner(
              mapper,
              key,
              new StoredRecordRows(mapper.ownKey(key), rows.done(), Set.of(), Set.of(), false),
              write.lastRead(),
              write.applyTo(write.lastRead()),
              Map.of(),
              (node, by, value) ->
                  List.of(
                      Row.of(
                              node.table().key(),
                              new Key(
                                  Collections.nCopies(node.table().key().size(), new Value.Int(0))))
                          .with(node.selection().match())),
              // The plan is only checked, so its placeholders need not differ.
              () -> new Value.Pending("", 0))
          .plan(InstantSource.fixed(Instant.EPOCH));
      return Optional.empty();
    } catch (MissingDependencyException e) { // The missing row may be written in the same sync.
      return Optional.empty();
    } catch (ValueMismatchException e) {
      return Optional.of(e.reason());
    }
  }

  @Override
  public BiFunction<Key, RecordWritePlan, WriteDependencies> writeDependencies() {
    return (key, write) ->
        WriteDependencyFinder.of(
            PlannedRowChange.between(
                mapper, mapper::table, key, write.lastRead(), write.applyTo(write.lastRead())));
  }

  @Override
  public Set<WriteDependencies.ConstraintFact> factsProvided(
      Key key, RecordContent before, RecordContent after) {
    return WriteDependencyFinder.of(
            PlannedRowChange.between(mapper, mapper::table, key, before, after))
        .provides();
  }

  @Override
  public void writeCycle(List<BatchPart> members) {
    WriteCycleBreaker.write(store, catalog, members);
  }

  @Override
  public Transaction begin() {
    return store.begin();
  }

  @Override
  public boolean embedsReadOnly(String table) {
    return readOnlyEmbeds.contains(table);
  }

  @Override
  public boolean cascadesFrom(String table) {
    return cascades.parents().stream().anyMatch(parent -> parent.name().equals(table));
  }

  @Override
  public boolean usesBackReferences() {
    return backReferences.isNeeded();
  }

  @Override
  public Map<BackReferences.BackReference, RowPath> movableRows(Key record, RecordContent content) {
    Map<BackReferences.BackReference, RowPath> rows = new LinkedHashMap<>();
    for (RowPath path : content.rows().keySet()) {
      mapper
          .root()
          .find(path)
          .filter(node -> node.isMovable() && !path.hasPlaceholderKey())
          .ifPresent(
              node ->
                  rows.put(
                      new BackReferences.BackReference(
                          node.table().name(), mapper.rowKey(record, content, path), false),
                      path));
    }
    return rows;
  }

  @Override
  public boolean movesRows() {
    return movesRows;
  }
}
