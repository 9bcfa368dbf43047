package io.twinbase.engine.endpoint;

import io.twinbase.core.mapping.DocumentSurvey;
import io.twinbase.core.mapping.Filter;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Catalog;
import io.twinbase.core.schema.Dataset;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.ledger.Links;
import io.twinbase.spi.FeedEvent;
import io.twinbase.spi.Refusal;
import io.twinbase.spi.Store;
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

/** Records as a root table's rows and the rows embedded in them. */
public final class TableEndpoint implements Endpoint {
  private final TableStore store;
  private final Catalog catalog;
  private final TableForm form;
  private final Side side;
  private final Cascades cascades;
  private final CurrentCatalog currentCatalog;
  private final CascadeRules cascadeRules;

  /** Whether the initial copy is still to come or under way. */
  private final BooleanSupplier copying;

  private final boolean movesRows;

  /** {@code mapped} names the store's tables whose rows some mapping sends. */
  public TableEndpoint(
      TableStore store,
      Catalog catalog,
      TableForm form,
      Side side,
      Set<String> mapped,
      CascadeRules cascadeRules,
      BooleanSupplier copying) {
    this.copying = copying;
    this.store = store;
    this.catalog = catalog;
    this.form = form;
    this.side = side;
    cascades = new Cascades(catalog, store.announcesCascades(), form, mapped);
    currentCatalog = new CurrentCatalog(store);
    this.cascadeRules = cascadeRules;
    movesRows = form.root().all().anyMatch(Claims::isMovable);
  }

  @Override
  public Store store() {
    return store;
  }

  @Override
  public Dataset dataset() {
    return form.dataset();
  }

  @Override
  public List<Dataset> watched() {
    return Stream.concat(
            form.root().all().map(node -> form.table(node).dataset()), cascades.parents().stream())
        .distinct()
        .toList();
  }

  @Override
  public List<Dataset> written() {
    return form.root()
        .all()
        .filter(node -> !node.derived())
        .flatMap(
            node ->
                node.allows(Operation.CREATE)
                    ? Stream.of(node, node.embeds().get(0))
                    : Stream.of(node))
        .map(node -> form.table(node).dataset())
        .distinct()
        .toList();
  }

  @Override
  public List<Key> recordKeys(List<Key> storeKeys) {
    IdColumn.of(form.identities())
        .ifPresent(
            column -> {
              try (TableStore.Snapshot snapshot = snapshot()) {
                column.learn(snapshot, storeKeys);
              }
            });
    return storeKeys.stream().map(form::recordKey).toList();
  }

  /** The record of a row of the root table. */
  public Key recordKey(Key row) {
    return form.recordKey(row);
  }

  /**
   * The tables whose rows would hold back the delete of a record, as it would cascade into them.
   */
  public SortedSet<String> forbiddenCascades() {
    return cascadeRules.forbiddenTables(catalog);
  }

  /** Those of some rows, of any tables, that exist. */
  Set<Links.Link> existing(Collection<Links.Link> rows) {
    Map<String, List<Key>> keys =
        rows.stream()
            .collect(
                Collectors.groupingBy(
                    Links.Link::table,
                    TreeMap::new,
                    Collectors.mapping(Links.Link::row, Collectors.toList())));
    List<Table> tables =
        keys.keySet().stream()
            .flatMap(
                name ->
                    form
                        .root()
                        .all()
                        .map(form::table)
                        .filter(table -> table.name().equals(name))
                        .findFirst()
                        .or(() -> currentCatalog.describe(name))
                        .stream())
            .toList();
    Set<Links.Link> existing = new HashSet<>();
    try (TableStore.Snapshot snapshot = snapshot()) {
      for (Table table : tables) {
        snapshot
            .select(
                table.showing(List.of()), table.key(), keys.getOrDefault(table.name(), List.of()))
            .forEach(
                row -> existing.add(new Links.Link(table.name(), row.key(table.key()), false)));
      }
    }
    return existing;
  }

  /** The key of a record's root row; empty if the row has yet to be given one. */
  public Optional<Key> storeKey(Key record) {
    return form.storeKey(record);
  }

  @Override
  public Set<Key> lacking(Map<Key, Set<Links.Link>> records) {
    Map<Links.Link, List<Key>> holders = new LinkedHashMap<>();
    records.forEach(
        (record, links) ->
            Stream.concat(
                    links.stream(),
                    form.ownKey(record).stream()
                        .map(key -> new Links.Link(dataset().name(), key, false)))
                .filter(link -> !link.cascades())
                .forEach(
                    link ->
                        holders.computeIfAbsent(link, unused -> new ArrayList<>()).add(record)));
    holders.keySet().removeAll(existing(holders.keySet()));
    return holders.values().stream()
        .flatMap(List::stream)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  @Override
  public Map<Key, Reading> read(Collection<Key> keys) {
    try (TableStore.Snapshot snapshot = snapshot()) {
      IdColumn.of(form.identities()).ifPresent(column -> column.seek(snapshot, keys));
      Map<Key, Stored> trees =
          RowTrees.weighing(
                  form,
                  keys.size(),
                  snapshot,
                  (node, by, values) -> snapshot.select(form.table(node), by, values))
              .read(keys, form::ownKey);
      Set<Key> outside = outside(snapshot, trees);
      Map<Key, Reading> readings = new LinkedHashMap<>();
      trees.forEach(
          (key, stored) ->
              readings.put(
                  key,
                  new Reading.Found(
                      form.project(key, stored),
                      links(stored),
                      null,
                      DocumentSurvey.NONE,
                      Set.of(),
                      outside.contains(key),
                      stored.departed(),
                      form.flaws(key, stored),
                      stored.locator(form.mapping()))));
      return readings;
    }
  }

  private TableStore.Snapshot snapshot() {
    return store.snapshot(
        form.root().all().map(node -> form.table(node).name()).distinct().toList());
  }

  private Set<Key> outside(TableStore.Reader rows, Map<Key, Stored> trees) {
    Filter filter = form.mapping().filter();
    if (filter == null || side != form.mapping().columnSide()) {
      return Set.of();
    }
    Table table = form.table(form.root());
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

  private Set<Links.Link> links(Stored stored) {
    if (!isLinked()) {
      return Set.of();
    }
    Set<Links.Link> links = new LinkedHashSet<>(stored.unshown());
    stored
        .rows()
        .rows()
        .forEach(
            (path, row) -> {
              Node node = form.mapping().node(path);
              if (!path.isRoot()) {
                links.add(new Links.Link(node.table().name(), row.key(node.table().key()), false));
              }
              cascades.links(node, row).forEach(links::add);
            });
    return links;
  }

  @Override
  public void trace(List<FeedEvent.Change> changes, Marker marker) {
    String root = form.table(form.root()).name();
    for (FeedEvent.Change change : changes) {
      cascades.trace(change, marker);
      if (change.dataset().equals(root)) {
        marker.record(form.recordKey(change.key()), change);
      }
    }
    Optional<IdColumn> ids = IdColumn.of(form.identities());
    if (!form.root().embeds().isEmpty() || ids.isPresent()) {
      try (TableStore.Snapshot snapshot = snapshot()) {
        ids.ifPresent(column -> traceIds(column, snapshot, changes, marker));
        new Tracer(snapshot, changes, form::recordKey, marker).traceEmbedsOf(form.root());
      } catch (Refusal lockedOrTooMany) {
        marker.rescan();
      }
    }
  }

  /** A row whose column names another document now is a new record. */
  private void traceIds(
      IdColumn column, TableStore.Reader rows, List<FeedEvent.Change> changes, Marker marker) {
    List<FeedEvent.Change> own =
        changes.stream().filter(change -> change.dataset().equals(dataset().name())).toList();
    column.learn(rows, own.stream().map(FeedEvent.Change::key).distinct().toList());
    own.forEach(change -> marker.parent(form.recordKey(change.key()), change));
  }

  @Override
  public void write(Map<Key, Write> writes, Attempt attempt) {
    TableWriter writer = null;
    try (Minting transaction = new Minting(store.begin())) {
      writer = writer(transaction, attempt);
      writer.write(writes);
    } catch (Refusal refusal) {
      throw writer == null || refusal.kind() != Refusal.Kind.MISFIT
          ? refusal
          : RequiredColumn.explain(refusal, requiredColumns(), writer.inserts());
    }
  }

  /** The columns for which only a record's own fields can give a new row its value. */
  public List<RequiredColumn> requiredColumns() {
    return RequiredColumn.of(form, catalog);
  }

  TableWriter writer(Minting transaction, Attempt attempt) {
    return new TableWriter(
        form,
        transaction,
        attempt,
        new Claims(form, side, transaction, attempt),
        new DeleteGuard(side, currentCatalog, cascadeRules, transaction, attempt),
        new RowRestorer(form, side, catalog, currentCatalog, attempt.trash()),
        new CascadeRestorer(currentCatalog, transaction));
  }

  @Override
  public Optional<String> misfit(Key key, Write write) {
    try {
      Content.Editor rows = Content.ABSENT.edit();
      write
          .seen()
          .rows()
          .keySet()
          .forEach(path -> rows.put(path, form.assumedRow(key, write.seen(), path)));
      new RowPlanner(
              form,
              key,
              new Stored(form.ownKey(key), rows.done(), Set.of(), Set.of(), false),
              write.seen(),
              write.applyTo(write.seen()),
              Map.of(),
              (node, by, value) ->
                  List.of(
                      Row.of(
                              node.table().key(),
                              new Key(
                                  Collections.nCopies(node.table().key().size(), new Value.Int(0))))
                          .with(node.selection().match())))
          .plan(InstantSource.fixed(Instant.EPOCH));
      return Optional.empty();
    } catch (Unready e) { // What it waits for may be written in the same sync.
      return Optional.empty();
    } catch (Misfit e) {
      return Optional.of(e.reason());
    }
  }

  @Override
  public BiFunction<Key, Write, Ties> ties() {
    return (key, write) ->
        Ties.of(
            RowChange.between(form, form::table, key, write.seen(), write.applyTo(write.seen())));
  }

  @Override
  public void writeKnot(List<Strand> strands) {
    KnotWriter.write(store, catalog, strands);
  }

  @Override
  public Transaction begin() {
    return store.begin();
  }

  @Override
  public boolean cascadesFrom(String table) {
    return cascades.parents().stream().anyMatch(parent -> parent.name().equals(table));
  }

  @Override
  public boolean isLinked() {
    return !form.root().embeds().isEmpty() || !cascades.parents().isEmpty();
  }

  @Override
  public Map<Links.Link, RowPath> movableRows(Key record, Content content) {
    Map<Links.Link, RowPath> rows = new LinkedHashMap<>();
    for (RowPath path : content.rows().keySet()) {
      form.root()
          .find(path)
          .filter(node -> Claims.isMovable(node) && !path.isPending())
          .ifPresent(
              node ->
                  rows.put(
                      new Links.Link(
                          node.table().name(), form.rowKey(record, content, path), false),
                      path));
    }
    return rows;
  }

  @Override
  public boolean movesRows() {
    return movesRows;
  }
}
