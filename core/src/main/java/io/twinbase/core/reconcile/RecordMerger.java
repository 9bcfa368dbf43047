package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.mapping.WritePermissions;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;

/**
 * Merges what was read from one side into a record's state, as a three-way merge. Whatever differs
 * from the side's last-read version is that side's edit. The edit goes into the merged content and
 * becomes a pending change for the other side, even if the values happen to be equal. An edit to a
 * field that still has a pending change for this side is a conflict, and only then do edit times
 * matter.
 */
public final class RecordMerger {
  private final RecordChangesSinceLastRead change;
  private final Mapping mapping;
  private final RecordStateEditor editor;
  private final Side side;
  private final RecordStateEditor.SideEditor here;
  private final RowExistenceMerger rows;
  private final FieldMerger fields;

  private RecordMerger(
      RecordStateEditor editor, RecordReadFromOneSide observation, RecordContent content) {
    this.editor = editor;
    mapping = editor.mapping;
    side = observation.side();
    here = editor.of(side);
    boolean copying =
        observation.mode() == RecordReadFromOneSide.Mode.COPYING && !here.lastRead.exists();
    change =
        new RecordChangesSinceLastRead(
            editor,
            side,
            observation.mode(),
            mapping.editable(here.lastRead),
            here.lastReadAt,
            mapping.editable(content),
            new PendingChange(
                copying ? PendingChange.Origin.COPY : PendingChange.Origin.EDIT,
                observation.editedAt()),
            observation.times());
    rows = new RowExistenceMerger(change);
    fields = new FieldMerger(change);
  }

  public static RecordMergeResult merge(
      Mapping mapping, RecordState state, RecordReadFromOneSide observation) {
    RecordState.SideState sideState = state.sideState(observation.side());
    KeyReuseDetector reuse = new KeyReuseDetector(mapping, state, observation);
    List<RowPath> replaced = reuse.replacedRows();
    if (replaced.isEmpty() && sideState.lastRead().sameAs(observation.content())) {
      return new RecordMergeResult(reuse.acknowledge(state), List.of());
    }
    Optional<RecordState> uncontested =
        replaced.isEmpty()
            ? UncontestedRecordMerger.mergeRead(mapping, state, observation, reuse)
            : Optional.empty();
    if (uncontested.isPresent()) {
      return new RecordMergeResult(uncontested.get(), List.of());
    }
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    // A new row under an old key is a delete and then an insert, not an edit of the old row.
    if (!replaced.isEmpty()) {
      RecordContent.Editor without = sideState.lastRead().edit();
      replaced.forEach(without::remove);
      mergeInto(editor, observation, without.done());
    }
    mergeInto(editor, observation, observation.content());
    editor.of(observation.side()).keyReuse = reuse.stateAfterMerge(replaced);
    ElementOrderMerger.propagate(editor);
    return editor.finish();
  }

  private static void mergeInto(
      RecordStateEditor editor, RecordReadFromOneSide observation, RecordContent content) {
    RecordMerger merger = new RecordMerger(editor, observation, content);
    merger.refreshDerivedIfEdited(content);
    editor.setLastRead(observation.side(), content, observation.readAt());
    merger.rows.closeOneSidedConflicts();
    merger.dropEditsToRepointedRows();
    merger.mergeDifferences();
    merger.rows.closeAgreedConflicts();
  }

  private void mergeDifferences() {
    RowPath decided = null;
    for (FieldPath field : change.before().differences(change.now())) {
      if (decided != null && decided.contains(field.row())) {
        continue;
      }
      if (conflictsWithDiscardedRow(field)) {
        here.pending.put(
            field, new PendingChange(PendingChange.Origin.COPY, PendingChange.UNKNOWN_TIME));
      }
      Optional<RowPath> contested =
          field.row().topmost(row -> here.pending.containsKey(FieldPath.existenceOf(row)));
      Optional<TableNode> ordered = mapping.ordered(field);
      if (editor.isInConflict(field)) {
        editor.redateOpenConflict(field, side, change.pendingChange(field).at());
      } else if (contested.isPresent()) {
        decided = contested.get();
        rows.resolveConcurrentChange(decided);
      } else if (ordered.isPresent()) {
        ElementOrderMerger.edit(change, field, ordered.get());
      } else if (!isPermitted(field)) {
        change.revert(field);
      } else if (!field.isExistence()) {
        fields.edit(field);
      } else if (change.now().has(field.row())) {
        change.accept(field);
      } else {
        rows.delete(field.row());
      }
    }
  }

  /**
   * Whether this side has inserted a row that the other side already holds, and whose replication
   * was discarded. Neither row may overwrite the other.
   */
  private boolean conflictsWithDiscardedRow(FieldPath field) {
    RowPath row = field.row();
    return field.isExistence()
        && change.merged().has(row)
        && change.otherSide().lastRead.has(row)
        && !change.before().has(row)
        && !here.pending.containsKey(field)
        && !mapping.oneWay()
        && !editor.isInConflict(field);
  }

  private boolean isPermitted(FieldPath field) {
    if (!mapping.sends(side) || (side == mapping.columnSide() && !mapping.oneWay())) {
      return mapping.sends(side);
    }
    PendingChange concurrent = here.pending.get(field);
    // A new document is parked instead, because reverting the insert would delete the document.
    return (field.isExistence() && !change.before().exists())
        || (concurrent != null && concurrent.rewrites())
        || (new WritePermissions(mapping).allow(field, change.before(), change.now())
            && (field.isExistence() || !isRepointed(field.row())));
  }

  /**
   * Whether the parent is being pointed at a different row, so that an edit could reach the wrong
   * row.
   */
  private boolean isRepointed(RowPath row) {
    return !row.isRoot()
        && mapping.pointers(row).stream()
            .anyMatch(
                pointer ->
                    change.changed(pointer)
                        || here.pending.containsKey(pointer)
                        || change.otherSide().pending.containsKey(pointer))
        && !new WritePermissions(mapping).isBlank(change.before().subtree(row));
  }

  /** Moves pending edits to the conflict log if the parent no longer points at their row. */
  private void dropEditsToRepointedRows() {
    if (side != mapping.columnSide() || here.pending.isEmpty()) {
      return;
    }
    new LinkedHashMap<>(here.pending)
        .forEach(
            (field, pendingChange) -> {
              if (!field.isExistence()
                  && change.now().has(field.row())
                  && mapping.pointers(field.row()).stream().anyMatch(change::changed)) {
                change.log(Conflict.Kind.EDIT, field, true, pendingChange);
                change.accept(field);
              }
            });
  }

  private boolean isRowKey(FieldPath field) {
    return mapping
        .binding(field)
        .filter(binding -> binding.role() == ColumnBinding.Role.ROW_KEY)
        .isPresent();
  }

  /**
   * Whether a derived field can be compared with the table. The copy of a newly referenced row is
   * compared only once the table points at that row too.
   */
  private boolean isComparable(FieldPath derived) {
    return !here.lastRead.get(derived).equals(RecordStateMigrator.UNREAD)
        && !editor.isRepointing(derived)
        && derived
            .row()
            .topmost(
                row ->
                    !row.isRoot()
                        && change.before().has(row.parent())
                        && mapping.pointers(row).stream().anyMatch(change::changed))
            .isEmpty();
  }

  /** Schedules a refresh of a document's derived fields if they were edited or are new. */
  private void refreshDerivedIfEdited(RecordContent content) {
    if (side == mapping.columnSide()) {
      return;
    }
    RecordContent source = change.otherSide().lastRead;
    for (FieldPath field : mapping.derivedDifferences(source, content)) {
      Value held = content.get(field);
      boolean wasSeen =
          field.isExistence()
              ? here.lastRead.has(field.row().parent())
              : here.lastRead.has(field.row())
                  && (!here.derivedStale
                      || here.lastRead.row(field.row()).has(field.column())
                      || isRowKey(field));
      boolean edited =
          !held.equals(here.lastRead.get(field)) && !mapping.alike(field, held, source.get(field));
      here.derivedStale |= mapping.receives(side) && (edited || !wasSeen);
      boolean suppliedByDocument =
          content.holds(field)
              && mapping.receives(side)
              && !change.otherSide().isWholeRowPending(field.row());
      if (edited && (wasSeen || suppliedByDocument) && isComparable(field)) {
        editor.log(
            Conflict.readOnly(field, side.other(), source, content, change.committed().at()));
      }
    }
  }
}
