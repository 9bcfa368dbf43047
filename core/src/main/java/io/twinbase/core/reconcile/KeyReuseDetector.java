package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.TableNodeRowFilter;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Decides whether a row whose key was deleted and used again is a new row. It is, unless the
 * application has only written the same row again, which shows in one of three ways:
 *
 * <ul>
 *   <li>All mapped values are as before, those of the rows under it too.
 *   <li>The values of another unique index are as before.
 *   <li>One transaction deleted the row and inserted it with at least half of its values. An
 *       embedded row also needs a generated key for this, because a save hands out line numbers
 *       afresh.
 * </ul>
 *
 * <p>For a whole record, {@link RecordReadFromOneSide#identity} overrules these tests.
 *
 * <p>A feed can report a delete after a read has shown its outcome. So a pending change is not
 * written to a row that has changed in other columns until the feed has caught up, and a delete
 * that arrives after its outcome was merged as an edit still makes a new row.
 */
public final class KeyReuseDetector {
  private final Mapping mapping;
  private final RecordState state;
  private final RecordReadFromOneSide observation;
  private final RecordState.SideState sideState;
  private final List<FeedReportedEditTimes.Delete> deletes;

  public KeyReuseDetector(Mapping mapping, RecordState state, RecordReadFromOneSide observation) {
    this.mapping = mapping;
    this.state = state;
    this.observation = observation;
    sideState = state.sideState(observation.side());
    deletes = sideState.lastRead().exists() ? unknownDeletes() : List.of();
  }

  private List<FeedReportedEditTimes.Delete> unknownDeletes() {
    Instant known = sideState.keyReuse().deletesKnownUntil();
    List<FeedReportedEditTimes.Delete> reported = observation.times().deletes();
    if (reported.isEmpty() && !observation.deletedAt().isAfter(known)) {
      return List.of();
    }
    List<FeedReportedEditTimes.Delete> unknown = new ArrayList<>(reported);
    unknown.add(new FeedReportedEditTimes.Delete(RowPath.ROOT, observation.deletedAt(), false));
    unknown.removeIf(sideState.keyReuse()::accountsFor);
    return unknown;
  }

  /** Returns the rows that are new, although the side holds them under the same keys as before. */
  public List<RowPath> replacedRows() {
    if (deletes.isEmpty()) {
      return List.of();
    }
    Map<RowPath, List<FeedReportedEditTimes.Delete>> byRow = new TreeMap<>();
    deletes.stream()
        .filter(
            delete ->
                sideState.lastRead().has(delete.row()) && observation.content().has(delete.row()))
        .filter(delete -> delete.row().isRoot() || mergesElements())
        .forEach(
            delete -> byRow.computeIfAbsent(delete.row(), row -> new ArrayList<>()).add(delete));
    List<RowPath> replaced = new ArrayList<>();
    byRow.forEach(
        (row, its) -> {
          boolean isCovered =
              !replaced.isEmpty() && replaced.get(replaced.size() - 1).contains(row);
          boolean reinserted = its.stream().allMatch(FeedReportedEditTimes.Delete::reinserted);
          if (!isCovered
              && (its.stream().anyMatch(this::wasTakenForAnEdit)
                  || !isWrittenAgain(row, sideState.lastRead(), reinserted))) {
            replaced.add(row);
          }
        });
    return replaced;
  }

  /** Whether the feed has reported a delete that the record state does not account for. */
  public boolean hasNewDeletes() {
    return !deletes.isEmpty();
  }

  /**
   * In a one-way mapping no edit can conflict with an element's delete, so an update has the same
   * outcome as a delete and an insert.
   */
  private boolean mergesElements() {
    return !mapping.oneWay();
  }

  /**
   * Whether the record's key has passed to a new record. That includes an insert after a delete
   * that was merged and has yet to be applied to the other side.
   */
  public boolean isNewRecord() {
    if (sideState.lastRead().exists() || !observation.content().exists()) {
      return replacedRows().contains(RowPath.ROOT);
    }
    RecordContent counterpart = state.lastRead(observation.side().other());
    if (!counterpart.exists()) {
      return observation.deletedAt().isAfter(PendingChange.UNKNOWN_TIME);
    }
    // A soft-deleted row that comes back, or a row that is being restored, is not a new insert.
    return !sideState.keyReuse().editsSeenAt().equals(PendingChange.UNKNOWN_TIME)
        && !isBeingCopiedBack()
        && mapping.root().selection().equals(TableNodeRowFilter.ALL)
        && !isWrittenAgain(RowPath.ROOT, counterpart, false);
  }

  /**
   * Whether the other side still holds a record that was deleted on this side, and that differs
   * from the record now under its key.
   */
  boolean replacesOtherSidesRecord() {
    RecordState.SideState other = state.sideState(observation.side().other());
    if (!other.pending().containsKey(FieldPath.RECORD)) {
      return replacedRows().contains(RowPath.ROOT);
    }
    boolean wasDeleted =
        sideState.lastRead().exists()
            ? replacedRows().contains(RowPath.ROOT)
            : !state.merged().exists();
    return wasDeleted && !isWrittenAgain(RowPath.ROOT, other.lastRead(), false);
  }

  private boolean isBeingCopiedBack() {
    PendingChange change = sideState.pending().get(FieldPath.RECORD);
    return change != null && change.origin() == PendingChange.Origin.COPY;
  }

  /**
   * Whether the outcome of a delete has already been merged as an edit. This side's values from
   * before the delete are then gone, so they cannot be compared.
   */
  private boolean wasTakenForAnEdit(FeedReportedEditTimes.Delete delete) {
    KeyReuseDetectionState keyReuse = sideState.keyReuse();
    if (delete.reinserted()) {
      return false;
    } else if (delete.row().isRoot()) {
      return observation.identity() != RecordReadFromOneSide.Identity.SAME
          && observation.deletedAt().isAfter(keyReuse.deletesKnownUntil())
          && !observation.deletedAt().isAfter(keyReuse.unrecognisedAt());
    }
    // That read may have shown edits to other rows only. The uncertainty matters only to a pending
    // edit, and the other side still has the old values for as long as it awaits the new ones.
    RecordState.SideState other = state.sideState(observation.side().other());
    return !delete.at().isAfter(keyReuse.editsSeenAt())
        && (awaitsEdits(sideState, delete.row())
            || (awaitsEdits(other, delete.row())
                && other.lastRead().has(delete.row())
                && !isWrittenAgain(delete.row(), other.lastRead(), false)));
  }

  private static boolean awaitsEdits(RecordState.SideState sideState, RowPath row) {
    return sideState.pending().tailMap(FieldPath.existenceOf(row)).entrySet().stream()
        .takeWhile(pendingEntry -> row.contains(pendingEntry.getKey().row()))
        .anyMatch(
            pendingEntry ->
                !pendingEntry.getKey().isExistence() && pendingEntry.getValue().isEdit());
  }

  private boolean isWrittenAgain(RowPath path, RecordContent former, boolean reinserted) {
    if (path.isRoot() && observation.identity() != RecordReadFromOneSide.Identity.BY_VALUES) {
      return observation.identity() == RecordReadFromOneSide.Identity.SAME;
    }
    TableNode node = mapping.node(path);
    Row before = former.row(path);
    Row now = observation.content().row(path);
    return mapping
            .significantDifferences(
                mapping.editable(former.subtree(path)),
                mapping.editable(observation.content().subtree(path)))
            .isEmpty()
        || keepsAUniqueIndex(node, before, now)
        || (reinserted && hasStableKey(node) && keepsHalfOfItsValues(node, before, now));
  }

  private boolean keepsAUniqueIndex(TableNode node, Row before, Row now) {
    return node.table().unique().stream()
        .anyMatch(index -> index.stream().allMatch(column -> keeps(node, column, before, now)));
  }

  /**
   * Whether a column has kept a value other than NULL. An unmapped column never counts as kept.
   * {@code column} is the current name, which indexes use.
   */
  private boolean keeps(TableNode node, String column, Row before, Row now) {
    return node.fields().stream()
        .filter(binding -> binding.isFirstOfColumn() && binding.column().name().equals(column))
        .filter(binding -> !losesPrecision(binding))
        .map(ColumnBinding::name)
        .anyMatch(
            name -> before.get(name) != Value.Null.NULL && before.get(name).equals(now.get(name)));
  }

  /**
   * Whether different values may read the same. The column side is read without conversions, apart
   * from masks.
   */
  private boolean losesPrecision(ColumnBinding binding) {
    return isRedacted(binding)
        || (observation.side() != mapping.columnSide() && binding.conversion().isLossy());
  }

  private static boolean isRedacted(ColumnBinding binding) {
    return binding.mask().isPresent() && binding.conversion().isLossy();
  }

  private static boolean hasStableKey(TableNode node) {
    return node.kind() == TableNode.Kind.ROOT
        || node.key().stream().allMatch(binding -> binding.column().automatic());
  }

  /**
   * Whether a row has kept at least half of its values. Flags and redacted values do not count,
   * because most rows of a table share them.
   */
  private static boolean keepsHalfOfItsValues(TableNode node, Row before, Row now) {
    List<String> distinctive =
        node.fields().stream()
            .filter(binding -> binding.role() != ColumnBinding.Role.ROW_KEY && !isRedacted(binding))
            .map(ColumnBinding::name)
            .filter(name -> before.get(name) != Value.Null.NULL && !isFlag(before.get(name)))
            .toList();
    long kept = distinctive.stream().filter(name -> before.get(name).equals(now.get(name))).count();
    return before.differences(now).isEmpty() || (kept > 0 && 2 * kept >= distinctive.size());
  }

  private static boolean isFlag(Value value) {
    return value instanceof Value.Bool
        || (value instanceof Value.Int number && (number.value() == 0 || number.value() == 1));
  }

  /** Returns the side's key-reuse state after the observation has been merged. */
  KeyReuseDetectionState stateAfterMerge(List<RowPath> replaced) {
    if (!sideState.lastRead().exists() || replaced.contains(RowPath.ROOT)) {
      return KeyReuseDetectionState.since(observation.readAt());
    }
    boolean isRecognised =
        keepsAUniqueIndex(
            mapping.root(),
            sideState.lastRead().row(RowPath.ROOT),
            observation.content().row(RowPath.ROOT));
    KeyReuseDetectionState next =
        new KeyReuseDetectionState(
            deletesKnownUntil(),
            observation.readAt(),
            isRecognised ? sideState.keyReuse().unrecognisedAt() : observation.readAt(),
            !sideState.pending().isEmpty()
                && (sideState.keyReuse().rechecked() || endangersPendingChanges()),
            sideState.keyReuse().rowsAddedAt());
    return tracksAddedRows(mapping, observation.side())
        ? next.afterChange(
            mapping, sideState.lastRead(), observation.content(), observation.readAt())
        : next;
  }

  /** Only tables report the deletes of embedded rows. */
  private static boolean tracksAddedRows(Mapping mapping, Side side) {
    return side == mapping.columnSide() && !mapping.oneWay() && !mapping.root().embeds().isEmpty();
  }

  /**
   * Returns a side's key-reuse state after a write has committed there. A record that the write
   * inserted is no older than the read that caused the write, and an embedded row is no older than
   * the write. The time at which the batch is finalized would be too late after a crash.
   */
  static KeyReuseDetectionState stateAfterWrite(
      Mapping mapping, RecordState state, Side side, RecordContent written, Instant began) {
    RecordState.SideState before = state.sideState(side);
    if (!before.lastRead().exists()) {
      return KeyReuseDetectionState.since(
          Collections.max(
              List.of(
                  before.lastReadAt(), state.sideState(side.other()).keyReuse().editsSeenAt())));
    }
    KeyReuseDetectionState next = before.keyReuse().withRechecked(false);
    return tracksAddedRows(mapping, side)
        ? next.afterChange(mapping, before.lastRead(), written, began)
        : next;
  }

  private Instant deletesKnownUntil() {
    Instant until = sideState.keyReuse().deletesKnownUntil();
    for (FeedReportedEditTimes.Delete delete : deletes) {
      until = delete.at().isAfter(until) ? delete.at() : until;
    }
    return until;
  }

  /**
   * Records the deletes in a record state whose content they have not changed. A feed repeats
   * events after a crash, and by then the rewritten row may have been edited.
   */
  public RecordState acknowledge(RecordState unchanged) {
    return deletes.isEmpty()
        ? unchanged
        : unchanged.withKeyReuseState(
            observation.side(), sideState.keyReuse().knowingDeletesUntil(deletesKnownUntil()));
  }

  /** Whether a row that awaits the other side's edit has changed, and so may be another row. */
  public boolean endangersPendingChanges() {
    return pendingEditsMayHitOtherRows(mapping, sideState, observation.content());
  }

  /** Whether any of the root row's values has changed in a way that a new row would explain. */
  public boolean changesRoot() {
    return differs(mapping, sideState.lastRead(), observation.content(), RowPath.ROOT);
  }

  /**
   * Whether a write may go ahead although the side's record differs from its last-read version. A
   * write is rejected only once, so a record that keeps changing cannot starve.
   */
  static boolean allowsWrite(Mapping mapping, RecordState state, Side side, RecordContent current) {
    RecordState.SideState sideState = state.sideState(side);
    return !mapping.sends(side)
        || sideState.keyReuse().rechecked()
        || !pendingEditsMayHitOtherRows(mapping, sideState, current);
  }

  private static boolean pendingEditsMayHitOtherRows(
      Mapping mapping, RecordState.SideState sideState, RecordContent current) {
    if (sideState.pending().isEmpty()) {
      return false;
    }
    for (Map.Entry<FieldPath, PendingChange> pending : sideState.pending().entrySet()) {
      if (pending.getValue().isEdit()
          && pending
              .getKey()
              .row()
              .topmost(row -> differs(mapping, sideState.lastRead(), current, row))
              .isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** A sum is left out, since both sides are meant to change it at the same time. */
  private static boolean differs(
      Mapping mapping, RecordContent seen, RecordContent current, RowPath row) {
    if (seen.has(row) && current.has(row)) {
      for (String column : seen.row(row).differences(current.row(row))) {
        FieldPath field = new FieldPath(row, column);
        if (mapping.binding(field).isPresent() && !mapping.derives(field) && !mapping.sums(field)) {
          return true;
        }
      }
    }
    return false;
  }
}
