package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ValueCaster;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Keeps the rows of a document that has expired, as {@code expired: keep} asks.
 *
 * <p>This step runs before {@link RecordMerger}, and takes the document out of its side's last-read
 * version with no pending change for either side. So the merge finds no delete, and nothing writes
 * the document again until its row is edited.
 */
public final class ExpiredDocumentRowPreserver {
  private ExpiredDocumentRowPreserver() {}

  /** Returns the record state after the record's document has expired. */
  public static RecordState keepRows(Mapping mapping, RecordState state) {
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    RecordStateEditor.SideEditor document = editor.of(mapping.columnSide().other());
    document.lastRead = RecordContent.ABSENT;
    document.derivedStale = false;
    if (document.pending.values().stream().noneMatch(PendingChange::isEdit)) {
      document.pending.clear();
    }
    // The document's version of an open conflict is gone, and stays in the conflict log.
    List.copyOf(editor.openConflicts.keySet())
        .forEach(field -> editor.closeConflict(field, mapping.columnSide()));
    return editor.finish().state();
  }

  /**
   * Returns the record state after the fields that the document lacks in {@code now} have expired.
   */
  public static RecordState keepColumns(Mapping mapping, RecordState state, RecordContent now) {
    Side documents = mapping.columnSide().other();
    RecordContent before = state.lastRead(documents);
    RecordContent left =
        before.only(
            field ->
                field.isExistence()
                    || !now.has(field.row())
                    || now.row(field.row()).has(field.column()));
    if (left.sameAs(before)) {
      return state;
    }
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    editor.of(documents).lastRead = left;
    return editor.finish().state();
  }

  /**
   * Whether a record is a row whose document has expired, so that its sides are meant to differ.
   */
  public static boolean isKept(Mapping mapping, RecordState state) {
    return mapping.deletes().expired() != null
        && state.merged().exists()
        && !state.lastRead(mapping.columnSide().other()).exists()
        && !state.hasAnyPending();
  }

  /**
   * Whether a document field is mapped, so that the ledger knows its values. The name has dots for
   * nesting.
   */
  public static boolean isMapped(Mapping mapping, String field) {
    return binding(mapping, field).isPresent();
  }

  /**
   * Whether a document's field may have held a date no later than a moment. That is so unless the
   * last read showed a later date, or no value.
   */
  public static boolean mayBeDated(
      Mapping mapping, RecordState state, String field, Instant moment) {
    ColumnBinding binding = binding(mapping, field).orElse(null);
    if (binding == null) {
      return true;
    }
    Value held =
        state
            .lastRead(mapping.columnSide().other())
            .get(new FieldPath(RowPath.ROOT, binding.name()));
    try {
      Value shown = held instanceof Value.Verbatim verbatim ? verbatim.held() : binding.show(held);
      return shown != NULL && ValueCaster.moment(shown).filter(moment::isBefore).isEmpty();
    } catch (ValueMismatchException unknownForm) {
      return true;
    }
  }

  private static Optional<ColumnBinding> binding(Mapping mapping, String field) {
    return mapping.root().fields().stream()
        .filter(binding -> String.join(".", binding.path()).equals(field))
        .findFirst();
  }
}
