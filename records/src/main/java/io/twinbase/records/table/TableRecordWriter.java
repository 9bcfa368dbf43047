package io.twinbase.records.table;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.RefusalSearch;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.RecordWritePlan;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.ValueMismatchException;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.records.MissingDependencyException;
import io.twinbase.records.identity.IdColumnAliasUpdater;
import io.twinbase.records.table.RowEdits.Edit;
import io.twinbase.spi.StoreRefusedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes a batch of records into tables: lock, compare, write, read back. */
final class TableRecordWriter implements NewRowBuilder.Lookup {
  private final TableRecordMapper mapper;
  private final KeyGeneratingTransaction transaction;
  private final BatchWriteOutcomeCollector attempt;
  private final RowMovePlanner movePlanner;
  private final CascadeDeleteGuard deleteGuard;
  private final ReinsertedRowColumnRestorer restorer;
  private final CascadeRestorer cascadeRestorer;
  private final WrittenRowsVerifier verifier;
  private final UncontestedInsertPlanner insertPlanner;
  private final Map<Key, Planned> plans = new LinkedHashMap<>();
  private final Map<LookupKey, List<Row>> lookups = new HashMap<>();
  private final LinkTableTargetRowInserter referencedRows = new LinkTableTargetRowInserter();

  private Step step = Step.LOCKING;
  private boolean movesRows;

  /** A record's write, with the content that was read under its lock and the edits to its rows. */
  record Planned(
      RecordWritePlan write, RecordContent current, RowEdits edits, Optional<Key> rowKey) {}

  private record LookupKey(TableNode node, List<String> by, Key value) {}

  TableRecordWriter(
      TableRecordMapper mapper,
      KeyGeneratingTransaction transaction,
      BatchWriteOutcomeCollector attempt,
      RowMovePlanner movePlanner,
      CascadeDeleteGuard deleteGuard,
      ReinsertedRowColumnRestorer restorer,
      CascadeRestorer cascadeRestorer,
      WrittenRowsVerifier verifier,
      UncontestedInsertPlanner insertPlanner) {
    this.verifier = verifier;
    this.cascadeRestorer = cascadeRestorer;
    this.mapper = mapper;
    this.transaction = transaction;
    this.attempt = attempt;
    this.movePlanner = movePlanner;
    this.deleteGuard = deleteGuard;
    this.restorer = restorer;
    this.insertPlanner = insertPlanner;
  }

  /** The step of a write, by which a caller can tell what a refusal was about. */
  enum Step {
    LOCKING,
    PLANNING,
    WRITING,
    COMMITTING
  }

  Step step() {
    return step;
  }

  /** Writes all records with as few statements as possible. One refusal fails them all. */
  void write(Map<Key, RecordWritePlan> writes) {
    planInOrder(writes);
    if (!plans.isEmpty()) {
      List<RowMovePlanner.Round> rounds = rounds();
      step = Step.WRITING;
      rounds.forEach(this::execute);
      step = Step.COMMITTING;
      finish();
    }
  }

  /**
   * Whether each record's statements can be run or left out regardless of the others. That is not
   * so if rows move between records, or if records share new or restored rows.
   */
  boolean areIndependent() {
    return !movesRows && !referencedRows.hasInserted() && !restorer.isUsed();
  }

  /**
   * Writes the records under savepoints, and leaves out those that the store refuses.
   *
   * @param explain may add a remedy to the refusal of a record with these inserts
   * @return whether the store refused any record
   */
  boolean writeSkippingRefused(
      Map<Key, RecordWritePlan> writes,
      BiFunction<StoreRefusedException, Stream<Edit>, StoreRefusedException> explain) {
    planInOrder(writes);
    int planned = plans.size();
    List<RowMovePlanner.Round> rounds = rounds();
    if (areIndependent()) {
      RefusalSearch.run(
          List.copyOf(plans.keySet()),
          this::attemptGroup,
          (key, refusal) ->
              attempt.refused(
                  key,
                  explain.apply(
                      refusal, requireNonNull(plans.remove(key)).edits().inserts().stream())));
      readBack();
    } else {
      rounds.forEach(this::execute);
      finish();
    }
    return plans.size() < planned;
  }

  private Optional<StoreRefusedException> attemptGroup(List<Key> records) {
    // The guard has to see each group by itself, since a cascade can reach a refused record's rows.
    deleteGuard.beforeDeletes(removals(records), Set.of());
    RowMovePlanner.Round round =
        RowMovePlanner.Round.of(
                records.stream().map(key -> requireNonNull(plans.get(key)).edits()).toList())
            .withInserts(this::withDefaults);
    Optional<StoreRefusedException> refusal = transaction.attempt(() -> execute(round));
    if (refusal.isEmpty()) {
      deleteGuard.afterDeletes();
    }
    return refusal;
  }

  /** Returns the records that other transactions have locked, and may lock the others. */
  Map<Key, LockedRecordFinder.LockedRow> lockedAmong(Set<Key> records) {
    IdColumnAliasUpdater.of(mapper.keyResolver())
        .ifPresent(column -> column.findRowsOf(transaction, records));
    return new LockedRecordFinder(mapper, transaction).among(records);
  }

  private void planInOrder(Map<Key, RecordWritePlan> writes) {
    plan(writes);
    if (mapper.table(mapper.root()).refersToItself()) {
      putInOrder();
    }
  }

  private void putInOrder() {
    SelfReferenceSorter references = new SelfReferenceSorter(mapper, transaction);
    Map<Key, Planned> unordered = new HashMap<>(plans);
    plans.forEach((key, plan) -> references.add(key, plan.edits()));
    plans.clear();
    references.order(attempt).forEach(key -> plans.put(key, requireNonNull(unordered.get(key))));
  }

  /**
   * Locks the records, and plans the edits of those that have not changed since they were last
   * read.
   */
  void plan(Map<Key, RecordWritePlan> writes) {
    IdColumnAliasUpdater.of(mapper.keyResolver())
        .ifPresent(column -> column.findRowsOf(transaction, writes.keySet()));
    RecordRowsReader.withSizeLimit(mapper, writes.size(), transaction, this::lock)
        .read(
            writes.keySet(),
            mapper::ownKey,
            (key, stored) -> {
              step = Step.PLANNING;
              plan(key, requireNonNull(writes.get(key)), stored);
            });
  }

  /**
   * Prepares the rounds of edits, and inserts the rows that new link table rows refer to. This must
   * run before any row is written, because deleted rows have to be copied first.
   */
  List<RowMovePlanner.Round> rounds() {
    RowMovePlanner.Schedule schedule =
        movePlanner.schedule(plans.values().stream().map(Planned::edits).toList());
    movesRows = !schedule.moved().isEmpty();
    List<ReinsertedRowColumnRestorer.ElementInsert> elementInserts = new ArrayList<>();
    plans.forEach(
        (key, plan) -> {
          if (plan.write().restores()) {
            restorer.include(key, plan.write());
            return;
          }
          for (Edit insert : plan.edits().inserts()) {
            if (insert.node().isMovable()
                && !insert.key().isPlaceholder()
                && !schedule.moved().contains(insert.reference())) {
              elementInserts.add(
                  new ReinsertedRowColumnRestorer.ElementInsert(
                      insert, plan.edits().expected().row(insert.path())));
            }
          }
        });
    deleteGuard.beforeDeletes(removals(plans.keySet()), schedule.moved());
    Map<Edit, Edit> completed =
        elementInserts.isEmpty() ? Map.of() : restorer.reclaim(elementInserts);
    referencedRows.insert(transaction, attempt.clock());
    return schedule.rounds().stream()
        .map(
            round ->
                round.withInserts(
                    insert ->
                        withDefaults(
                            completed.isEmpty() ? insert : completed.getOrDefault(insert, insert))))
        .toList();
  }

  private List<CascadeDeleteGuard.Change> removals(Collection<Key> records) {
    List<CascadeDeleteGuard.Change> removals = new ArrayList<>();
    for (Key key : records) {
      Planned plan = requireNonNull(plans.get(key));
      if (!plan.edits().deletes().isEmpty()
          || plan.write().phase() != RecordWritePlan.Phase.UPSERT) {
        removals.add(new CascadeDeleteGuard.Change(key, plan.current(), plan.edits()));
      }
    }
    return removals;
  }

  /** This comes last, so that a row which is moved or restored keeps the values that it had. */
  private Edit withDefaults(Edit insert) {
    Row row =
        insert
            .node()
            .policy()
            .onInsert()
            .of(mapper.mirror() != null)
            .fill(insert.row(), attempt.clock());
    return new Edit(
        insert.node(), insert.path(), insert.key(), mapper.withZeroDates(insert.node(), row));
  }

  Stream<Edit> inserts() {
    return plans.values().stream().flatMap(plan -> plan.edits().inserts().stream());
  }

  Table tableOf(Edit edit) {
    return restorer.table(edit.node());
  }

  Stream<PlannedRowChange> changes() {
    return plans.entrySet().stream()
        .flatMap(
            plan ->
                PlannedRowChange.between(
                    mapper,
                    mapper::table,
                    plan.getKey(),
                    plan.getValue().current(),
                    plan.getValue().edits().expected())
                    .stream());
  }

  /**
   * Copies deleted rows to the trash, restores cascaded rows and reads the records back. This runs
   * after the rounds have been written.
   */
  void finish() {
    deleteGuard.afterDeletes();
    if (!restorer.cascaded().isEmpty()) {
      cascadeRestorer.restore(
          restorer.cascaded(),
          plans.values().stream()
              .flatMap(plan -> plan.edits().inserts().stream())
              .map(Edit::reference)
              .collect(Collectors.toSet()));
    }
    readBack();
  }

  private void readBack() {
    verifier.readBack(plans, areIndependent());
  }

  /** Locks rows, except read-only rows, which other records share. */
  private List<Row> lock(TableNode node, List<String> by, Collection<Key> values) {
    return node.derived()
        ? transaction.select(mapper.table(node), by, values)
        : transaction.lock(mapper.table(node), by, values);
  }

  private void plan(Key key, RecordWritePlan write, StoredRecordRows stored) {
    RecordContent current = write.intern(mapper.project(key, stored));
    if (!write.preconditionHolds(current)) {
      attempt.stale(key);
      return;
    }
    if (write.copies() && stored.flagged().contains(RowPath.ROOT)) {
      attempt.refused(
          key,
          new StoreRefusedException(
              StoreRefusedException.Kind.BLOCKED,
              "its row in table "
                  + mapper.root().table().name()
                  + " was soft-deleted before the sync began; clear the row's 'soft_delete' column,"
                  + " or delete the document"));
      return;
    }
    try {
      RecordContent target = write.applyTo(current);
      referencedRows.beginRecord();
      Map<RowPath, ReinsertedRowColumnRestorer.Original> originals = restorer.originals(key, write);
      RowEdits edits =
          (originals.isEmpty()
                  ? insertPlanner.planInsert(stored, target, transaction::newPlaceholder)
                  : Optional.<RowEdits>empty())
              .orElseGet(
                  () ->
                      new RowEditPlanner(
                              mapper,
                              key,
                              stored,
                              current,
                              target,
                              originals,
                              this,
                              transaction::newPlaceholder)
                          .plan(attempt.clock()));
      if (edits.isEmpty() && mapper.writable(target).sameAs(mapper.writable(current))) {
        attempt.unchanged(key);
      } else {
        plans.put(key, new Planned(write, current, edits, stored.key()));
        referencedRows.acceptRecord();
      }
    } catch (ValueMismatchException e) {
      attempt.refused(key, new StoreRefusedException(e));
    } catch (MissingDependencyException e) {
      if (e.awaited != null && mapper.root().table().name().equals(e.table)) {
        attempt.awaits(key, e.awaited, e.reason);
      } else {
        attempt.refused(
            key, new StoreRefusedException(StoreRefusedException.Kind.BLOCKED, e.reason));
      }
    }
  }

  @Override
  public Row create(TableNode node, List<String> by, Key value, Supplier<Row> row) {
    return referencedRows.rowWith(node, by, value, row);
  }

  @Override
  public List<Row> all(TableNode node, List<String> by, Key value) {
    return lookups.computeIfAbsent(
        new LookupKey(node, by, value),
        unused -> transaction.select(node.table(), by, List.of(value)));
  }

  /**
   * Runs one round. Deletes go first to free unique values, with children before parents. Then each
   * row is written after the rows that it refers to.
   */
  private void execute(RowMovePlanner.Round round) {
    List<TableNode> nodes = inWritingOrder(mapper.root()).toList();
    for (int i = nodes.size() - 1; i >= 0; i--) {
      transaction.delete(mapper.table(nodes.get(i)), of(nodes.get(i), round.deletes(), Edit::key));
    }
    for (TableNode node : nodes) {
      transaction.update(mapper.table(node), of(node, round.updates(), Edit::row));
      of(node, round.rekeyings(), Function.identity())
          .forEach(edit -> transaction.rekey(mapper.table(node), edit.key(), edit.row()));
      transaction.insert(restorer.table(node), of(node, round.inserts(), Edit::row));
    }
  }

  private static Stream<TableNode> inWritingOrder(TableNode node) {
    return Stream.of(
            node.embeds().stream().filter(embed -> !embed.derived() && !embed.isOwned()),
            Stream.of(node),
            node.embeds().stream()
                .filter(TableNode::isOwned)
                .flatMap(TableRecordWriter::inWritingOrder))
        .flatMap(nodes -> nodes);
  }

  private static <T> List<T> of(TableNode node, List<Edit> edits, Function<Edit, T> part) {
    List<T> parts = new ArrayList<>(edits.size());
    for (Edit edit : edits) {
      if (edit.node().equals(node)) {
        parts.add(part.apply(edit));
      }
    }
    return parts;
  }
}
