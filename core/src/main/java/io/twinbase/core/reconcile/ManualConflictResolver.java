package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.DocumentToRecordConverter;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Applies the user's choice in a conflict, whether the conflict is open or already settled. */
public final class ManualConflictResolver {
  private ManualConflictResolver() {}

  /**
   * Makes one side's version the merged version, as an edit made now.
   *
   * @throws ValueMismatchException if the version has no place in the record any more
   */
  public static RecordMergeResult takeSide(
      Mapping mapping, RecordState state, Conflict conflict, Side side, Instant now) {
    requireField(mapping, conflict);
    if (!conflict.canTake(side) || !mapping.sends(side)) {
      throw new ValueMismatchException("the field is read-only in " + mapping.store(side));
    }
    return mapping.derives(conflict.field())
        ? new RecordMergeResult(state, List.of())
        : put(mapping, state, conflict, side, conflict.versions().get(side).content(), now);
  }

  /**
   * Like {@link #takeSide}, with a value as a document would hold it: an object for a row or a
   * group of fields, and null for no row.
   *
   * @throws ValueMismatchException also if the value does not fit
   */
  public static RecordMergeResult putValue(
      Mapping mapping,
      RecordState state,
      Conflict conflict,
      DocumentToRecordConverter reader,
      Value value,
      Instant now) {
    requireField(mapping, conflict);
    FieldPath field = conflict.field();
    if (mapping.oneWay() || conflict.kind() == Conflict.Kind.READ_ONLY || mapping.derives(field)) {
      throw new ValueMismatchException("the field is read-only on one side");
    } else if (mapping.ordered(field).isPresent()) {
      throw new ValueMismatchException(
          "the order of an array cannot be given as a value, only chosen from one of the two"
              + " stores");
    }
    RecordContent version = read(mapping, field, reader, value);
    version
        .rows()
        .forEach(
            (path, row) ->
                mapping.node(path).fields().stream()
                    .filter(binding -> binding.references() == null)
                    .forEach(binding -> binding.fit(row.get(binding.name()))));
    return put(mapping, state, conflict, mapping.columnSide().other(), version, now);
  }

  /**
   * Discards all pending changes for a side. Neither store is written, so the sides differ until
   * the next edit there. If the changes are a restore and an application's edits, only the restore
   * is given up, because it may be all that holds those edits back.
   */
  public static RecordMergeResult discard(Mapping mapping, RecordState state, Side side) {
    if (UndeletePlanner.awaitsTables(mapping, state, side.other())) {
      RecordState withoutRestore = UndeletePlanner.cancel(mapping, state, side);
      if (withoutRestore.sideState(side).pending().values().stream()
          .anyMatch(PendingChange::isLive)) {
        return new RecordMergeResult(withoutRestore, List.of());
      }
    }
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    discardPending(editor, state, side);
    if (UndeletePlanner.awaitsTables(mapping, state, side.other())) {
      cancelRestore(editor, state, side.other());
    }
    return editor.finish();
  }

  /**
   * Cancels a restore that the tables have rejected, so that it is not applied to the other side
   * alone.
   */
  private static void cancelRestore(RecordStateEditor editor, RecordState state, Side waiting) {
    RecordContent held = editor.mapping.editable(state.lastRead(waiting));
    state
        .sideState(waiting)
        .pending()
        .forEach(
            (field, change) -> {
              if (change.origin() == PendingChange.Origin.RESTORE) {
                editor.of(waiting).pending.remove(field);
                editor.merged.take(field, held);
              }
            });
  }

  /** Like {@link #discard}, and also reverts the other side to this side's version. */
  public static RecordMergeResult undo(Mapping mapping, RecordState state, Side side) {
    return undo(mapping, state, side, PendingChange.STORE_GENERATED);
  }

  /**
   * Like {@link #undo}, for a pending insert that the side may already hold under another key. An
   * edit that comes before the row is deleted goes to the conflict log.
   */
  public static RecordMergeResult withdrawInsert(Mapping mapping, RecordState state, Side side) {
    return undo(
        mapping,
        state,
        side,
        new PendingChange(PendingChange.Origin.WITHDRAWAL, PendingChange.UNKNOWN_TIME));
  }

  private static RecordMergeResult undo(
      Mapping mapping, RecordState state, Side side, PendingChange reversal) {
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    discardPending(editor, state, side);
    editor.choose(RowPath.ROOT, mapping.editable(state.lastRead(side)), reversal);
    // A document that pointed at another row has kept its own copy of that row.
    editor.of(side.other()).derivedStale |=
        side == mapping.columnSide()
            && mapping.receives(side.other())
            && !mapping
                .derivedDifferences(state.lastRead(side), state.lastRead(side.other()))
                .isEmpty();
    return editor.finish();
  }

  private static void discardPending(RecordStateEditor editor, RecordState state, Side side) {
    Mapping mapping = editor.mapping;
    List<FieldPath> pendingFields = new RecordWritePlan(mapping, state, side).fields();
    RecordContent wanted = pendingFields.isEmpty() ? state.lastRead(side.other()) : state.merged();
    for (FieldPath field : pendingFields.isEmpty() ? List.of(FieldPath.RECORD) : pendingFields) {
      Instant editedAt =
          Optional.ofNullable(state.sideState(side).pending().get(field))
              .map(PendingChange::at)
              .orElse(PendingChange.UNKNOWN_TIME);
      editor.log(
          Conflict.Kind.DISCARDED,
          field,
          null,
          PerSide.of(
              side,
              Conflict.Version.of(field, state.lastRead(side), PendingChange.UNKNOWN_TIME),
              Conflict.Version.of(field, wanted, editedAt)));
      // A row whose delete was discarded replicates back with its next edit.
      if (field.isExistence() && !state.merged().has(field.row())) {
        editor.merged.take(field, mapping.editable(state.lastRead(side)));
      }
    }
    editor.of(side).pending.clear();
    editor.of(side).derivedStale = false;
  }

  private static RecordContent read(
      Mapping mapping, FieldPath field, DocumentToRecordConverter reader, Value value) {
    List<FieldPath> group = mapping.together(field);
    if (!field.isExistence() && group.size() == 1) {
      return RecordContent.of(
          field.row(),
          Row.EMPTY.with(field.column(), reader.read(mapping.binding(field).orElseThrow(), value)));
    } else if (field.isExistence() && value == NULL) {
      return RecordContent.ABSENT;
    }
    if (!(value instanceof Value.Struct object)) {
      throw new ValueMismatchException(
          "the conflict is about "
              + (field.isExistence() ? "a whole record or element" : mapping.groupLabel(field))
              + ", so the value must be an object");
    }
    RecordContent given = reader.read(mapping.node(field.row()), field.row(), object);
    if (!field.isExistence()
        && !group.stream().map(FieldPath::column).allMatch(given.row(field.row())::has)) {
      throw new ValueMismatchException(
          "the value must include each of the fields " + mapping.groupLabel(field));
    }
    return given;
  }

  private static void requireField(Mapping mapping, Conflict conflict) {
    if (conflict.kind().isBackupOnly()) {
      throw new ValueMismatchException(
          "this entry is only a backup of a document, so there is nothing to choose");
    } else if (conflict.kind() == Conflict.Kind.KEPT_BOTH) {
      throw new ValueMismatchException("both records were kept, so there is nothing to choose");
    } else if (!RecordStateMigrator.isMapped(mapping, conflict.field())) {
      throw new ValueMismatchException("the mapping no longer has that field");
    }
  }

  private static RecordMergeResult put(
      Mapping mapping,
      RecordState state,
      Conflict conflict,
      Side side,
      RecordContent version,
      Instant now) {
    FieldPath field = conflict.field();
    RowPath row = field.row();
    if (!(field.isExistence()
        ? row.isRoot() || state.merged().has(row.parent())
        : state.merged().has(row))) {
      throw new ValueMismatchException(
          "the row that held the field has since been deleted, or is in an open conflict");
    }
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    logDisplaced(editor, state, conflict, side, new Conflict.Version(version, now));
    PendingChange change = new PendingChange(PendingChange.Origin.EDIT, now);
    if (field.isExistence()) {
      editor.choose(row, mapping.editable(RecordStateMigrator.mapped(mapping, version)), change);
      return editor.finish();
    }
    for (FieldPath each : mapping.together(field)) {
      editor.openConflicts.remove(each);
      if (version.row(row).has(each.column())) {
        editor.merged.take(each, version);
      }
      Stream.of(Side.values())
          .filter(mapping::receives)
          .forEach(to -> editor.of(to).pending.put(each, change));
    }
    ElementOrderMerger.propagate(editor);
    return editor.finish();
  }

  /**
   * Logs a value that was written after the conflict. That value is in no log yet, and the user's
   * choice would overwrite it.
   */
  private static void logDisplaced(
      RecordStateEditor editor,
      RecordState state,
      Conflict conflict,
      Side side,
      Conflict.Version taken) {
    Conflict.Version present =
        Conflict.Version.of(
            editor.mapping.together(conflict.field()), state.merged(), PendingChange.UNKNOWN_TIME);
    if (present.content().exists()
        && !state.openConflicts().containsKey(conflict.field())
        && Stream.of(Side.values())
            .noneMatch(each -> conflict.versions().get(each).content().sameAs(present.content()))) {
      editor.log(Conflict.Kind.EDIT, conflict.field(), side, PerSide.of(side, taken, present));
    }
  }
}
