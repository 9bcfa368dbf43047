package io.twinbase.engine.endpoint;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.reconcile.Write;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Rekeying;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.engine.endpoint.RowEdits.Edit;
import io.twinbase.spi.Refusal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes a batch of records into tables: lock, compare, write, read back. */
final class TableWriter implements NewRows.Lookup {
  private final TableForm form;
  private final Minting transaction;
  private final Attempt attempt;
  private final Claims claims;
  private final DeleteGuard deleteGuard;
  private final RowRestorer restorer;
  private final CascadeRestorer cascadeRestorer;
  private final Map<Key, Planned> plans = new LinkedHashMap<>();
  private final Map<Sought, List<Row>> lookups = new HashMap<>();
  private final LinkTargets linkTargets = new LinkTargets();

  private record Planned(Write write, Content current, RowEdits edits, Optional<Key> rowKey) {}

  private record Sought(Node node, List<String> by, Key value) {}

  TableWriter(
      TableForm form,
      Minting transaction,
      Attempt attempt,
      Claims claims,
      DeleteGuard deleteGuard,
      RowRestorer restorer,
      CascadeRestorer cascadeRestorer) {
    this.cascadeRestorer = cascadeRestorer;
    this.form = form;
    this.transaction = transaction;
    this.attempt = attempt;
    this.claims = claims;
    this.deleteGuard = deleteGuard;
    this.restorer = restorer;
  }

  void write(Map<Key, Write> writes) {
    plan(writes);
    if (SelfReferences.existIn(form.table(form.root()))) {
      putInOrder();
    }
    if (!plans.isEmpty()) {
      rounds().forEach(this::execute);
      finish();
      attempt.commit(transaction);
    }
  }

  private void putInOrder() {
    SelfReferences references = new SelfReferences(form, transaction);
    Map<Key, Planned> unordered = new HashMap<>(plans);
    plans.forEach((key, plan) -> references.add(key, plan.edits()));
    plans.clear();
    references.order(attempt).forEach(key -> plans.put(key, requireNonNull(unordered.get(key))));
  }

  /** Locks the records, and works out the edits of those that are as they were seen. */
  void plan(Map<Key, Write> writes) {
    IdColumn.of(form.identities()).ifPresent(column -> column.seek(transaction, writes.keySet()));
    Map<Key, Stored> stored =
        RowTrees.weighing(form, writes.size(), transaction, this::lock)
            .read(writes.keySet(), form::ownKey);
    writes.forEach((key, write) -> plan(key, write, requireNonNull(stored.get(key))));
  }

  /**
   * Comes before any row is written, since the rows that go have to be copied first. It then
   * inserts the rows that new links point at.
   */
  List<Claims.Round> rounds() {
    Claims.Schedule schedule =
        claims.schedule(plans.values().stream().map(Planned::edits).toList());
    List<DeleteGuard.Change> removals = new ArrayList<>();
    List<RowRestorer.Arrival> arrivals = new ArrayList<>();
    plans.forEach(
        (key, plan) -> {
          if (!plan.edits().deletes().isEmpty() || plan.write().phase() != Write.Phase.UPSERT) {
            removals.add(new DeleteGuard.Change(key, plan.current(), plan.edits()));
          }
          if (plan.write().restores()) {
            restorer.include(key, plan.write());
            return;
          }
          for (Edit insert : plan.edits().inserts()) {
            if (Claims.isMovable(insert.node())
                && !insert.key().isPending()
                && !schedule.moved().contains(insert.link())) {
              arrivals.add(
                  new RowRestorer.Arrival(insert, plan.edits().expected().row(insert.path())));
            }
          }
        });
    deleteGuard.beforeDeletes(removals, schedule.moved());
    Map<Edit, Edit> completed = arrivals.isEmpty() ? Map.of() : restorer.reclaim(arrivals);
    linkTargets.insert(transaction, attempt.clock());
    return schedule.rounds().stream()
        .map(
            round ->
                round.withInserts(
                    insert ->
                        withDefaults(
                            completed.isEmpty() ? insert : completed.getOrDefault(insert, insert))))
        .toList();
  }

  /** This comes last, so that a row which is moved or restored keeps the values that it had. */
  private Edit withDefaults(Edit insert) {
    Row row =
        insert
            .node()
            .policy()
            .onInsert()
            .of(form.mirror() != null)
            .fill(insert.row(), attempt.clock());
    return new Edit(
        insert.node(), insert.path(), insert.key(), form.withZeroDates(insert.node(), row));
  }

  Stream<Edit> inserts() {
    return plans.values().stream().flatMap(plan -> plan.edits().inserts().stream());
  }

  Table tableOf(Edit edit) {
    return restorer.table(edit.node());
  }

  Stream<RowChange> changes() {
    return plans.entrySet().stream()
        .flatMap(
            plan ->
                RowChange.between(
                    form,
                    form::table,
                    plan.getKey(),
                    plan.getValue().current(),
                    plan.getValue().edits().expected())
                    .stream());
  }

  /** Comes after the rounds have been written. */
  void finish() {
    deleteGuard.afterDeletes();
    if (!restorer.cascaded().isEmpty()) {
      cascadeRestorer.restore(
          restorer.cascaded(),
          plans.values().stream()
              .flatMap(plan -> plan.edits().inserts().stream())
              .map(Edit::link)
              .collect(Collectors.toSet()));
    }
    readBack();
  }

  private void readBack() {
    Map<Key, Stored> readBack =
        new RowTrees(
                form,
                transaction,
                (node, by, values) -> transaction.select(form.table(node), by, values))
            .read(plans.keySet(), key -> rowKey(requireNonNull(plans.get(key))));
    List<Refusal> refusals = new ArrayList<>();
    plans.forEach(
        (key, plan) ->
            land(key, plan, requireNonNull(readBack.get(key)))
                .ifPresent(
                    refusal -> {
                      attempt.spoils(key, refusal);
                      refusals.add(refusal);
                    }));
    if (!refusals.isEmpty()) {
      throw refusals.get(0);
    }
  }

  /** Returns why the record must not stay as it was written, if it must not. */
  private Optional<Refusal> land(Key key, Planned plan, Stored stored) {
    try {
      Rekeying rekeying = rekeying(plan);
      Content held = form.project(key, stored);
      attempt.written(
          key,
          plan.write()
              .landing(plan.current(), rekeying.apply(plan.edits().expected()), held, rekeying)
              .withRowKey(madeKey(plan).orElse(null)));
      return plan.write().erasure(held, rekeying).map(field -> erasing(field, held));
    } catch (Misfit e) {
      throw new Refusal(e);
    }
  }

  private Refusal erasing(Field field, Content held) {
    Mapping mapping = form.mapping();
    String loss =
        mapping.label(field)
            + " is read-only, and its new row would not have that value, so the document would lose"
            + " it;  ";
    List<Field> pointers = mapping.pointers(field.row());
    if (pointers.stream().anyMatch(held::holds)) {
      return new Refusal(
          Refusal.Kind.BLOCKED,
          loss
              + "it waits for the row of "
              + mapping.node(field.row()).table().name()
              + " that it points at");
    }
    return new Refusal(
        Refusal.Kind.MISFIT,
        loss
            + (pointers.isEmpty()
                ? "let it be written"
                : "give the document " + mapping.label(pointers.get(0)))
            + ", or leave it out of the mapping");
  }

  private Optional<Key> rowKey(Planned plan) {
    return madeKey(plan).or(plan::rowKey);
  }

  private Optional<Key> madeKey(Planned plan) {
    return Optional.ofNullable(plan.edits().pending().get(RowPath.ROOT)).map(transaction::resolve);
  }

  private Rekeying rekeying(Planned plan) {
    if (plan.edits().pending().isEmpty()) {
      return Rekeying.NONE;
    }
    Map<RowPath, Key> keys = new TreeMap<>();
    plan.edits()
        .pending()
        .forEach(
            (path, key) -> {
              if (!path.isRoot()) {
                List<Value> parts = new ArrayList<>(path.last().key().parts());
                for (int i = 0; i < parts.size(); i++) {
                  parts.set(
                      i,
                      parts.get(i) instanceof Value.Pending
                          ? transaction.resolve(key.parts().get(i))
                          : parts.get(i));
                }
                keys.put(path, new Key(parts));
              }
            });
    Rekeying rekeying = new Rekeying(keys);
    if (keys.keySet().stream().map(rekeying::apply).anyMatch(plan.write()::isHeldOpposite)) {
      throw new Refusal(
          Refusal.Kind.BUSY,
          "a new element was given the key of one that its document has yet to lose");
    }
    return rekeying;
  }

  /** Rows that are only shown are shared with other records, and are left unlocked. */
  private List<Row> lock(Node node, List<String> by, Collection<Key> values) {
    return node.derived()
        ? transaction.select(form.table(node), by, values)
        : transaction.lock(form.table(node), by, values);
  }

  private void plan(Key key, Write write, Stored stored) {
    Content current = form.project(key, stored);
    if (!write.admits(current)) {
      attempt.stale(key);
      return;
    }
    if (write.copies() && stored.flagged().contains(RowPath.ROOT)) {
      attempt.refused(
          key,
          new Refusal(
              Refusal.Kind.BLOCKED,
              "its row was flagged as deleted before the sync began; clear the flag, or delete the"
                  + " document"));
      return;
    }
    try {
      Content target = write.applyTo(current);
      linkTargets.beginRecord();
      RowEdits edits =
          new RowPlanner(form, key, stored, current, target, restorer.originals(key, write), this)
              .plan(attempt.clock());
      if (edits.isEmpty() && form.writable(target).sameAs(form.writable(current))) {
        attempt.unchanged(key);
      } else {
        plans.put(key, new Planned(write, current, edits, stored.key()));
        linkTargets.acceptRecord();
      }
    } catch (Misfit e) {
      attempt.refused(key, new Refusal(e));
    } catch (Unready e) {
      if (e.awaited != null && form.root().table().name().equals(e.table)) {
        attempt.awaits(key, e.awaited, e.reason);
      } else {
        attempt.refused(key, new Refusal(Refusal.Kind.BLOCKED, e.reason));
      }
    }
  }

  @Override
  public Row create(Node node, List<String> by, Key value, Supplier<Row> row) {
    return linkTargets.rowWith(node, by, value, row);
  }

  @Override
  public List<Row> all(Node node, List<String> by, Key value) {
    return lookups.computeIfAbsent(
        new Sought(node, by, value),
        unused -> transaction.select(node.table(), by, List.of(value)));
  }

  /**
   * Deletes go first, to free unique values, with children before parents; then each row after
   * those that it points at.
   */
  private void execute(Claims.Round round) {
    List<Node> nodes = inWritingOrder(form.root()).toList();
    for (int i = nodes.size() - 1; i >= 0; i--) {
      transaction.delete(form.table(nodes.get(i)), of(nodes.get(i), round.deletes(), Edit::key));
    }
    for (Node node : nodes) {
      transaction.update(form.table(node), of(node, round.updates(), Edit::row));
      of(node, round.rekeyings(), Function.identity())
          .forEach(edit -> transaction.rekey(form.table(node), edit.key(), edit.row()));
      transaction.insert(restorer.table(node), of(node, round.inserts(), Edit::row));
    }
  }

  private static Stream<Node> inWritingOrder(Node node) {
    return Stream.of(
            node.embeds().stream().filter(embed -> !embed.derived() && !embed.isOwned()),
            Stream.of(node),
            node.embeds().stream().filter(Node::isOwned).flatMap(TableWriter::inWritingOrder))
        .flatMap(nodes -> nodes);
  }

  private static <T> List<T> of(Node node, List<Edit> edits, Function<Edit, T> part) {
    return edits.stream().filter(edit -> edit.node().equals(node)).map(part).toList();
  }
}
