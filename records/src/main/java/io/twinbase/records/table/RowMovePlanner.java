package io.twinbase.records.table;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Values;
import io.twinbase.ledger.BackReferences;
import io.twinbase.records.BatchWriteOutcomeCollector;
import io.twinbase.records.table.RowEdits.Edit;
import io.twinbase.spi.StoreRefusedException;
import io.twinbase.spi.TableStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Moves embedded rows between parents. A row is identified by its table and key, so a row that
 * appears under another parent is moved, and keeps its unmapped columns. It moves only after it has
 * been removed from its first parent. Until then the new element is a copy, or a different row with
 * the same key.
 */
final class RowMovePlanner {
  private final TableRecordMapper mapper;
  private final Side side;
  private final TableStore.Writes transaction;
  private final BatchWriteOutcomeCollector attempt;

  /** Edits that can be made table by table: deletes first, then updates and inserts. */
  record Round(List<Edit> deletes, List<Edit> updates, List<Edit> rekeyings, List<Edit> inserts) {
    /** The edits of records between which no row moves. */
    static Round of(List<RowEdits> records) {
      Round round =
          new Round(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
      for (RowEdits edits : records) {
        append(edits.deletes(), round.deletes);
        append(edits.updates(), round.updates);
        append(edits.rekeyings(), round.rekeyings);
        append(edits.inserts(), round.inserts);
      }
      return round;
    }

    /** Unlike {@code addAll}, this makes no array for each record. */
    private static void append(List<Edit> some, List<Edit> all) {
      for (int i = 0; i < some.size(); i++) {
        all.add(some.get(i));
      }
    }

    Round withInserts(UnaryOperator<Edit> change) {
      return new Round(deletes, updates, rekeyings, inserts.stream().map(change).toList());
    }
  }

  /** A batch's edits in order, and the rows that they give another parent. */
  record Schedule(List<Round> rounds, Set<BackReferences.BackReference> moved) {}

  /** A row whose delete is pending, with the state of its record on this side. */
  private record PendingDelete(RecordState.SideState sideState, RowPath path) {}

  RowMovePlanner(
      TableRecordMapper mapper,
      Side side,
      TableStore.Writes transaction,
      BatchWriteOutcomeCollector attempt) {
    this.mapper = mapper;
    this.side = side;
    this.transaction = transaction;
    this.attempt = attempt;
  }

  /** Turns a batch's inserts of rows that exist into moves. */
  Schedule schedule(List<RowEdits> batch) {
    Round all = Round.of(batch);
    List<Edit> inserts = all.inserts();
    List<Edit> updates = all.updates();
    List<Edit> rekeyings = all.rekeyings();
    Map<BackReferences.BackReference, Edit> deletes = new LinkedHashMap<>();
    all.deletes().forEach(delete -> deletes.put(delete.reference(), delete));
    Map<Edit, Row> existing = existing(inserts);
    if (existing.isEmpty()) {
      return new Schedule(
          List.of(new Round(List.copyOf(deletes.values()), updates, rekeyings, inserts)), Set.of());
    }
    existing.forEach(
        (claim, row) -> {
          if (deletes.remove(claim.reference()) == null) {
            requireClaimable(claim, row, batch);
          }
        });
    Stream<Edit> moves =
        existing.entrySet().stream()
            .map(
                claim ->
                    raisingVersion(
                        clearingRemovedFields(claim.getKey(), claim.getValue()), claim.getValue()))
            .filter(move -> move.row().header().size() > move.key().parts().size());
    // A row must have left its old parent before that is deleted.
    return new Schedule(
        List.of(
            new Round(
                List.of(),
                Stream.concat(updates.stream(), moves).toList(),
                rekeyings,
                inserts.stream().filter(insert -> !existing.containsKey(insert)).toList()),
            new Round(List.copyOf(deletes.values()), List.of(), List.of(), List.of())),
        existing.keySet().stream().map(Edit::reference).collect(Collectors.toSet()));
  }

  private Edit raisingVersion(Edit move, Row stored) {
    return new Edit(
        move.node(),
        move.path(),
        move.key(),
        mapper.versions().withNextVersion(move.node(), stored, move.row()));
  }

  private Map<Edit, Row> existing(List<Edit> inserts) {
    Map<Edit, Row> existing = new LinkedHashMap<>();
    for (TableNode node : mapper.root().all().filter(TableNode::isMovable).toList()) {
      List<Edit> wanted = inserts.stream().filter(insert -> insert.node().equals(node)).toList();
      Map<Key, Row> found = new HashMap<>();
      transaction
          .lock(node.table(), node.table().key(), wanted.stream().map(Edit::key).toList())
          .forEach(row -> found.put(row.key(node.table().key()), row));
      wanted.forEach(
          insert ->
              Optional.ofNullable(found.get(insert.key()))
                  .ifPresent(row -> existing.put(insert, row)));
    }
    return existing;
  }

  private void requireClaimable(Edit claim, Row stored, List<RowEdits> batch) {
    if (batch.size() > 1) {
      // The former record may be in this batch too, and the move must be merged into it before it
      // is written.
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BLOCKED,
          "one of its rows already exists in table "
              + claim.node().table().name()
              + " under another parent");
    }
    TableNode node = claim.node();
    Key parent = stored.key(node.join().columns());
    if (node.selection().where() != null && parent.equals(claim.row().key(node.join().columns()))) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BLOCKED,
          claim.path()
              + ": its row in table "
              + node.table().name()
              + " does not meet the embed's 'where'; update the row so that it does, or remove the"
              + " element");
    } else if (!isUnheld(claim, stored) && !isReleased(claim, stored)) {
      throw new StoreRefusedException(
          StoreRefusedException.Kind.BLOCKED,
          claim.path()
              + ": table "
              + node.table().name()
              + " already has a row with that key under parent "
              + parent
              + "; give this element a different key, or delete that row");
    }
  }

  /** Whether a row with the element's values has no parent, or is flagged as deleted. */
  private boolean isUnheld(Edit claim, Row stored) {
    TableNode node = claim.node();
    Row held = mapper.project(node, stored);
    return (stored.key(node.join().columns()).hasNull() || node.selection().isFlagged(stored))
        && node.selection().matches(stored)
        && node.selection().where() == null
        && claim
            .row()
            .only(column -> held.has(node.recordName(column)))
            .values()
            .entrySet()
            .stream()
            .allMatch(column -> Values.alike(column.getValue(), stored.get(column.getKey())));
  }

  /** Whether the record that holds a row is waiting to delete it, and has seen its last edit. */
  private boolean isReleased(Edit claim, Row stored) {
    return pendingDelete(claim, stored)
        .map(delete -> delete.sideState().lastRead().row(delete.path()))
        .filter(seen -> seen.differences(mapper.project(claim.node(), stored)).isEmpty())
        .isPresent();
  }

  /**
   * Sets the columns to NULL whose fields the element has lost during the move. The pending delete
   * names the values that the element never had, and those stay.
   */
  private Edit clearingRemovedFields(Edit claim, Row stored) {
    List<ColumnBinding> lacking =
        claim.node().fields().stream()
            .filter(binding -> binding.role() == ColumnBinding.Role.WRITABLE)
            .filter(binding -> mapper.column(binding).nullable())
            .filter(binding -> !claim.row().has(mapper.column(binding).name()))
            .filter(binding -> stored.get(mapper.column(binding).name()) != NULL)
            .toList();
    PendingDelete delete = lacking.isEmpty() ? null : pendingDelete(claim, stored).orElse(null);
    if (delete == null) {
      return claim;
    }
    Row row = claim.row();
    for (ColumnBinding binding : lacking) {
      if (!delete.sideState().pending().containsKey(new FieldPath(delete.path(), binding.name()))) {
        row = row.with(mapper.column(binding).name(), NULL);
      }
    }
    return new Edit(claim.node(), claim.path(), claim.key(), row);
  }

  private Optional<PendingDelete> pendingDelete(Edit claim, Row stored) {
    Key holder = holderOf(claim, stored).orElse(null);
    if (holder == null) {
      return Optional.empty();
    }
    RecordState state = attempt.state(holder);
    RecordContent seen = state.lastRead(side);
    for (RowPath path : seen.rows().keySet()) {
      boolean dropped =
          !state.merged().has(path)
              && !state.isInConflict(mapper.mapping(), FieldPath.existenceOf(path));
      if (dropped
          && mapper.mapping().node(path).equals(claim.node())
          && mapper.rowKey(holder, seen, path).equals(claim.key())) {
        return Optional.of(new PendingDelete(state.sideState(side), path));
      }
    }
    return Optional.empty();
  }

  /** The record that a stored row is part of, found by following its parents up to the root. */
  private Optional<Key> holderOf(Edit claim, Row stored) {
    Optional<Row> row = Optional.of(stored);
    for (RowPath path = claim.path(); !path.isRoot(); path = path.parent()) {
      TableNode.Join join = mapper.mapping().node(path).join();
      TableNode parent = mapper.mapping().node(path.parent());
      row =
          row.map(child -> child.key(join.columns()))
              .filter(value -> !value.hasNull())
              .flatMap(
                  value ->
                      transaction
                          .select(parent.table(), join.parentColumns(), List.of(value))
                          .stream()
                          .findFirst());
    }
    return row.map(root -> mapper.recordKey(root.key(mapper.root().table().key())));
  }
}
