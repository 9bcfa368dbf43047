package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.DependencySorter;
import io.twinbase.core.schema.Column;
import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.schema.Table;
import io.twinbase.core.schema.TableCatalog;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.records.BatchPart;
import io.twinbase.records.WriteDependencies;
import io.twinbase.records.table.RowEdits.Edit;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * Writes rows that block each other, such as two that swap a unique value or point at each other,
 * in one transaction. Every constraint stays in force, and no row is deleted to make room.
 */
final class WriteCycleBreaker {
  private final KeyGeneratingTransaction transaction;
  private final TableCatalog catalog;
  private final List<Step> inserts = new ArrayList<>();
  private final List<Step> updates = new ArrayList<>();
  private final List<Step> rekeyings = new ArrayList<>();
  private final List<Step> deletes = new ArrayList<>();
  private final TemporaryUniqueValueGenerator temporaryValues = new TemporaryUniqueValueGenerator();

  /**
   * The ways to write a cycle, in the order in which they are tried. Deferring comes first, so that
   * triggers see a temporary value only when necessary.
   */
  private enum Tactic {
    DEFER,
    /** Of two tables that point at each other, only one may allow deferring. */
    DEFER_FROM_THE_OTHER_END,
    PASS
  }

  private record Step(Table table, Edit edit) {}

  private WriteCycleBreaker(KeyGeneratingTransaction transaction, TableCatalog catalog) {
    this.transaction = transaction;
    this.catalog = catalog;
  }

  static void write(TableStore store, TableCatalog catalog, List<BatchPart> members) {
    RandomGenerator random = members.get(0).attempt().random();
    for (Tactic tactic : Tactic.values()) {
      try (KeyGeneratingTransaction transaction =
          new KeyGeneratingTransaction(store.begin(), random)) {
        new WriteCycleBreaker(transaction, catalog)
            .write(members, tactic)
            .forEach(TableRecordWriter::finish);
        members.get(0).attempt().commit(transaction);
        return;
      } catch (StoreRefusedException refusal) {
        if (tactic == Tactic.PASS || refusal.kind() != StoreRefusedException.Kind.BLOCKED) {
          throw refusal;
        }
        members.forEach(member -> member.attempt().startOver());
      }
    }
  }

  /** Writes a cycle in an open transaction. If no tactic works, the cycle is left unwritten. */
  static void writeUnderSavepoints(
      KeyGeneratingTransaction transaction, TableCatalog catalog, List<BatchPart> members) {
    List<TableRecordWriter> writers = new ArrayList<>();
    for (Tactic tactic : Tactic.values()) {
      if (transaction
          .attempt(
              () ->
                  writers.addAll(
                      new WriteCycleBreaker(transaction, catalog).write(members, tactic)))
          .isEmpty()) {
        writers.forEach(TableRecordWriter::finish);
        return;
      }
    }
  }

  /** Runs the members' statements, and returns their writers, which have yet to finish. */
  private List<TableRecordWriter> write(List<BatchPart> members, Tactic tactic) {
    transaction.deferConstraints();
    List<TableRecordWriter> writers = members.stream().map(this::plan).toList();
    List<Table> tables = parentsFirst(tactic == Tactic.DEFER_FROM_THE_OTHER_END);
    List<PlannedRowChange> changes =
        tactic == Tactic.PASS
            ? writers.stream().flatMap(TableRecordWriter::changes).toList()
            : List.of();
    WriteDependencies dependencies = WriteDependencyFinder.of(changes);
    changes.forEach(change -> releaseValues(change, dependencies));
    for (Table table : tables) {
      transaction.insert(
          table,
          on(table, inserts).map(edit -> withoutPointers(table, edit, dependencies)).toList());
    }
    for (Table table : tables) {
      transaction.update(
          table,
          Stream.concat(
                  on(table, updates),
                  on(table, inserts)
                      .filter(
                          edit -> !withoutPointers(table, edit, dependencies).equals(edit.row())))
              .map(Edit::row)
              .toList());
    }
    rekeyings.forEach(
        step -> transaction.rekey(step.table(), step.edit().key(), step.edit().row()));
    Collections.reverse(tables);
    tables.forEach(table -> transaction.delete(table, on(table, deletes).map(Edit::key).toList()));
    return writers;
  }

  private TableRecordWriter plan(BatchPart member) {
    TableRecordWriter writer = TableEndpoint.of(member).writer(transaction, member.attempt());
    writer.plan(member.writes());
    for (RowMovePlanner.Round round : writer.rounds()) {
      round.inserts().forEach(edit -> inserts.add(new Step(writer.tableOf(edit), edit)));
      round.updates().forEach(edit -> updates.add(new Step(writer.tableOf(edit), edit)));
      round.rekeyings().forEach(edit -> rekeyings.add(new Step(writer.tableOf(edit), edit)));
      round.deletes().forEach(edit -> deletes.add(new Step(writer.tableOf(edit), edit)));
    }
    return writer;
  }

  private static Stream<Edit> on(Table table, List<Step> steps) {
    return steps.stream().filter(step -> step.table().equals(table)).map(Step::edit);
  }

  /** Sorts the tables parents first, by the foreign keys that cannot be NULL. */
  private List<Table> parentsFirst(boolean backwards) {
    List<Table> tables =
        new ArrayList<>(
            Stream.of(inserts, updates, deletes)
                .flatMap(List::stream)
                .map(Step::table)
                .distinct()
                .toList());
    if (backwards) {
      Collections.reverse(tables);
    }
    return DependencySorter.dependenciesFirst(
        tables,
        table ->
            tables.stream()
                .filter(
                    parent ->
                        table.foreignKeys().stream()
                            .anyMatch(
                                key ->
                                    key.parent().equals(parent.name())
                                        && nullable(table, key).isEmpty()))
                .toList());
  }

  /**
   * Makes a row release the unique values that another row needs. A row that is to be deleted also
   * releases its references to other deleted rows.
   */
  private void releaseValues(PlannedRowChange change, WriteDependencies dependencies) {
    Row before = change.before();
    if (before == null) {
      return;
    }
    Table table = change.table();
    Map<String, Value> temporaryColumns = new LinkedHashMap<>();
    for (List<String> index : change.unique()) {
      if (change
          .releasedValue(index)
          .filter(
              key ->
                  dependencies
                      .needs()
                      .contains(
                          WriteDependencies.ConstraintFact.of(
                              WriteDependencies.Kind.VACANT, table.name(), index, key)))
          .isPresent()) {
        index.stream()
            .filter(column -> change.releasedValue(List.of(column)).isPresent())
            .map(table::column)
            .flatMap(
                column ->
                    temporaryValue(table, column)
                        .map(value -> Map.entry(column.name(), value))
                        .stream())
            .findFirst()
            .ifPresent(temporary -> temporaryColumns.put(temporary.getKey(), temporary.getValue()));
      }
    }
    for (ForeignKey key : change.after() == null ? table.foreignKeys() : List.<ForeignKey>of()) {
      if (dependencies
          .needs()
          .contains(
              WriteDependencies.ConstraintFact.of(
                  WriteDependencies.Kind.RELEASED,
                  key.parent(),
                  key.parentColumns(),
                  before.key(key.columns())))) {
        nullable(table, key).forEach(column -> temporaryColumns.put(column, NULL));
      }
    }
    if (!temporaryColumns.isEmpty()) {
      transaction.update(
          table, List.of(before.only(table.key()::contains).with(new Row(temporaryColumns))));
    }
  }

  private Optional<Value> temporaryValue(Table table, Column column) {
    if (table.key().contains(column.name()) || column.generated()) {
      return Optional.empty();
    }
    // A NULL would cascade into the rows that refer to this one, and their references would be
    // lost.
    if (column.nullable()
        && catalog.referencesTo(table.name()).stream()
            .noneMatch(key -> key.parentColumns().contains(column.name()))) {
      return Optional.of(NULL);
    }
    return table.foreignKeys().stream().anyMatch(key -> key.columns().contains(column.name()))
        ? Optional.empty()
        : temporaryValues.next(column.type());
  }

  /** Returns a new row with NULL in place of each reference to another new row. */
  private static Row withoutPointers(Table table, Edit insert, WriteDependencies dependencies) {
    Row row = insert.row();
    for (ForeignKey key : table.foreignKeys()) {
      if (dependencies
          .provides()
          .contains(
              WriteDependencies.ConstraintFact.of(
                  WriteDependencies.Kind.PRESENT,
                  key.parent(),
                  key.parentColumns(),
                  insert.row().key(key.columns())))) {
        for (String column : nullable(table, key)) {
          row = row.with(column, NULL);
        }
      }
    }
    return row;
  }

  private static List<String> nullable(Table table, ForeignKey key) {
    return key.columns().stream()
        .filter(
            name ->
                !table.key().contains(name)
                    && table.find(name).filter(Column::nullable).isPresent())
        .toList();
  }
}
