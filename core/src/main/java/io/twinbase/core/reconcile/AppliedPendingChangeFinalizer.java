package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Value;
import java.time.Instant;
import java.util.List;

/**
 * Clears a side's pending changes after its write has committed, and merges the store-generated
 * changes.
 */
final class AppliedPendingChangeFinalizer {
  private final Mapping mapping;
  private final RecordState state;
  private final Side side;
  private final RecordStateEditor editor;
  private final boolean copies;

  AppliedPendingChangeFinalizer(Mapping mapping, RecordState state, Side side, boolean copies) {
    this.copies = copies;
    this.mapping = mapping;
    this.state = state;
    this.side = side;
    editor = new RecordStateEditor(mapping, state);
  }

  RecordMergeResult finalizeWrite(
      RecordContent planned, WriteResult result, Instant began, Instant now) {
    RecordContent.Editor held = planned.edit();
    result.deviations().forEach(deviation -> held.take(deviation.field(), deviation.held()));
    RecordContent seen = held.done();
    if (side == mapping.columnSide()) {
      RecordContent document = state.lastRead(side.other());
      editor.logOverwritten(
          seen,
          field ->
              editor.isRepointing(field)
                  && !mapping.alike(field, document.get(field), state.lastRead(side).get(field)));
    }
    editor.setLastRead(side, seen, now);
    editor.of(side).keyReuse = KeyReuseDetector.stateAfterWrite(mapping, state, side, seen, began);
    editor.of(side).pending.clear();
    editor.of(side).derivedStale = false;
    editor.filterExempt |=
        mapping.filter() != null && side == mapping.columnSide() && !state.lastRead(side).exists();
    noteKeys(result.keyChanges());
    for (WriteResult.Deviation deviation : result.deviations()) {
      FieldPath field = deviation.field();
      if (deviation.storeGenerated() && !mapping.derives(field) && !editor.isInConflict(field)) {
        mergeStoreGenerated(field, seen);
      }
    }
    RecordMergeResult outcome = editor.finish();
    return new RecordMergeResult(
        outcome.state().withElementIds(result.elementIds()), outcome.conflicts());
  }

  /** Every write to a document gives its elements the keys that their rows have. */
  private void noteKeys(EmbeddedRowKeyChanges keyChanges) {
    if (side != mapping.columnSide()) {
      editor.assignedKeys.clear();
      return;
    } else if (keyChanges.keys().isEmpty()) {
      return;
    }
    editor.assignedKeys.putAll(keyChanges.underNewParents());
    // Keys from tables that Twinbase created for these documents are not written back yet, so that
    // the initial copy leaves the documents unchanged.
    editor.of(side.other()).derivedStale |=
        mapping.sends(side)
            && keyChanges.keys().keySet().stream()
                .anyMatch(row -> !copies || !hasGeneratedKey(row));
  }

  private boolean hasGeneratedKey(RowPath row) {
    return mapping
        .root()
        .find(row)
        .filter(node -> node.keyNames().equals(List.of(TableNode.GENERATED_KEY)))
        .isPresent();
  }

  private void mergeStoreGenerated(FieldPath field, RecordContent seen) {
    if (mapping.ordered(field).isPresent()) {
      if (mapping.sends(side) && !copies) {
        editor.accept(side, field, seen, PendingChange.STORE_GENERATED);
      }
    } else if (field.isExistence()) {
      // Inserted and deleted rows always replicate, because sides with different rows could not
      // merge edits to them.
      if (mapping.sends(side)) {
        if (!seen.has(field.row()) && !state.lastRead(side).has(field.row())) {
          logOverridden(field, seen);
        }
        editor.accept(
            side, field, mapping.editable(seen.subtree(field.row())), PendingChange.FOUND_BY_WRITE);
      }
    } else if (state.sideState(side).pending().values().stream().anyMatch(PendingChange::isEdit)
        && state.merged().has(field.row())) {
      mergeStoreGeneratedColumn(field, seen);
    }
  }

  private void mergeStoreGeneratedColumn(FieldPath field, RecordContent seen) {
    if (mapping.sends(side) && !copies) {
      logIfOverridden(field, seen);
      editor.merged.take(field, seen);
      editor.of(side.other()).pending.putIfAbsent(field, PendingChange.STORE_GENERATED);
    } else if (state.merged().row(field.row()).has(field.column())) {
      // Nothing may replicate back to the source of a copy. Instead, one update restores the copied
      // value on this side.
      editor.of(side).pending.put(field, PendingChange.STORE_GENERATED);
    }
  }

  private void logIfOverridden(FieldPath field, RecordContent seen) {
    Value written = state.merged().get(field);
    boolean inserted = !state.lastRead(side).has(field.row());
    // Two updated-at triggers override each other on every update, which is not worth logging.
    boolean updated =
        state.sideState(side).pending().containsKey(field) && !(written instanceof Value.Time);
    if (written != NULL
        && (inserted || updated)
        && !mapping.losesPrecision(field, written, seen.get(field))) {
      logOverridden(field, seen);
    }
  }

  private void logOverridden(FieldPath field, RecordContent seen) {
    Conflict.Version kept = Conflict.Version.of(field, seen, PendingChange.UNKNOWN_TIME);
    Conflict.Version lost = Conflict.Version.of(field, state.merged(), PendingChange.UNKNOWN_TIME);
    editor.log(Conflict.Kind.OVERRIDDEN, field, side, PerSide.of(side, kept, lost));
  }
}
