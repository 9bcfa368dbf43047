package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.ElementOrder;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import java.util.ArrayList;
import java.util.List;

/**
 * Merges the orders of arrays. Added and removed elements never conflict; only two reorderings do.
 */
final class ElementOrderMerger {
  private ElementOrderMerger() {}

  static void edit(RecordChangesSinceLastRead change, FieldPath field, TableNode embed) {
    Mapping mapping = change.editor().mapping;
    boolean inTables = change.side() == mapping.columnSide();
    if (!inTables && change.before().get(field) == NULL) {
      // The order has only just been mapped, so the order column decides it.
      return;
    }
    ElementOrder before = ElementOrder.of(change.before().get(field));
    ElementOrder mine = ElementOrder.of(change.now().get(field));
    ElementOrder theirs = ElementOrder.of(change.merged().get(field));
    PendingChange concurrent = change.thisSide().pending.get(field);
    boolean reordered = !mine.agreesWith(before) && !mine.agreesWith(theirs);
    boolean wins = reordered || concurrent == null || theirs.agreesWith(before);
    if (reordered && !(mapping.sends(change.side()) && (inTables || isWritable(embed)))) {
      change.log(Conflict.Kind.READ_ONLY, field, false, PendingChange.STORE_GENERATED);
      wins = false;
    } else if (reordered
        && concurrent != null
        && concurrent.isEdit()
        && !theirs.agreesWith(before)) {
      ConflictVerdict verdict =
          ConflictVerdict.of(
              mapping.rule(field), change.side(), change.pendingChange(field), concurrent);
      if (verdict == ConflictVerdict.OPEN) {
        change.openConflict(field, concurrent);
        return;
      }
      wins = verdict == ConflictVerdict.WINS;
      change.log(Conflict.Kind.EDIT, field, wins, concurrent);
    }
    if (mapping.sends(change.side())) {
      // If both sides have appended elements, the earlier elements stay first.
      change
          .editor()
          .merged
          .set(
              field,
              (wins && (reordered || concurrent == null)
                      ? mine.interleaved(theirs)
                      : theirs.interleaved(mine))
                  .value());
      change
          .otherSide()
          .pending
          .merge(
              field,
              reordered && wins ? change.pendingChange(field) : PendingChange.STORE_GENERATED,
              (old, made) -> made.isEdit() ? made : old);
    }
  }

  private static boolean isWritable(TableNode embed) {
    return requireNonNull(embed.form().order()).writable();
  }

  /**
   * Adjusts the merged orders to the merged rows, and adds a pending change for each side whose
   * order differs.
   */
  static void propagate(RecordStateEditor editor) {
    RecordContent merged = editor.merged.view();
    for (FieldPath field : fields(editor.mapping, merged)) {
      ElementOrder mergedOrder = arranged(field, ElementOrder.of(merged.get(field)), merged);
      editor.merged.set(field, mergedOrder.value());
      for (Side side : Side.values()) {
        if (editor.mapping.receives(side)
            && !editor.isInConflict(field)
            && !ElementOrder.of(editor.of(side).lastRead.get(field)).agreesWith(mergedOrder)) {
          editor.of(side).pending.putIfAbsent(field, PendingChange.STORE_GENERATED);
        }
      }
    }
  }

  /**
   * Adjusts the orders in a write to the rows in that write. An element that only {@code current}
   * has keeps its position.
   */
  static void fit(
      Mapping mapping, RecordContent.Editor target, RecordContent current, RecordContent merged) {
    for (FieldPath field : fields(mapping, target.view())) {
      ElementOrder all =
          ElementOrder.of(target.view().get(field))
              .interleaved(ElementOrder.of(merged.get(field)))
              .interleaved(ElementOrder.of(current.get(field)));
      target.set(field, arranged(field, all, target.view()).value());
    }
  }

  private static ElementOrder arranged(FieldPath field, ElementOrder order, RecordContent content) {
    return order.arranging(
        content.children(field.row(), ElementOrder.embedOf(field).orElseThrow()));
  }

  private static List<FieldPath> fields(Mapping mapping, RecordContent content) {
    List<FieldPath> fields = new ArrayList<>();
    if (mapping.root().ordersAny()) {
      content
          .rows()
          .forEach(
              (path, row) ->
                  row.header().names().stream()
                      .map(name -> new FieldPath(path, name))
                      .filter(field -> mapping.ordered(field).isPresent())
                      .forEach(fields::add));
    }
    return fields;
  }
}
