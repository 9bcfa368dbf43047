package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Node;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Sequence;
import java.util.ArrayList;
import java.util.List;

/**
 * Merges the orders of arrays. Added and removed elements never conflict; only two reorderings do.
 */
final class OrderMerge {
  private OrderMerge() {}

  static void edit(Change change, Field field, Node embed) {
    Mapping mapping = change.draft().mapping;
    boolean inTables = change.side() == mapping.columnSide();
    if (!inTables && change.before().get(field) == NULL) {
      // The order has only just been mapped, and the column has it.
      return;
    }
    Sequence before = Sequence.of(change.before().get(field));
    Sequence mine = Sequence.of(change.now().get(field));
    Sequence theirs = Sequence.of(change.merged().get(field));
    Debt rival = change.here().owed.get(field);
    boolean reordered = !mine.agreesWith(before) && !mine.agreesWith(theirs);
    boolean wins = reordered || rival == null || theirs.agreesWith(before);
    if (reordered && !(mapping.sends(change.side()) && (inTables || isWritable(embed)))) {
      change.log(Conflict.Kind.READ_ONLY, field, false, Debt.ANSWER);
      wins = false;
    } else if (reordered && rival != null && rival.isEdit() && !theirs.agreesWith(before)) {
      Verdict verdict = Verdict.of(mapping.rule(field), change.side(), change.debt(field), rival);
      if (verdict == Verdict.OPEN) {
        change.open(field, rival);
        return;
      }
      wins = verdict == Verdict.WINS;
      change.log(Conflict.Kind.EDIT, field, wins, rival);
    }
    if (mapping.sends(change.side())) {
      // Where both have appended, the earlier elements stay first.
      change
          .draft()
          .merged
          .set(
              field,
              (wins && (reordered || rival == null) ? mine.woven(theirs) : theirs.woven(mine))
                  .value());
      change
          .there()
          .owed
          .merge(
              field,
              reordered && wins ? change.debt(field) : Debt.ANSWER,
              (old, made) -> made.isEdit() ? made : old);
    }
  }

  private static boolean isWritable(Node embed) {
    return requireNonNull(embed.form().order()).writable();
  }

  /** Fits the agreed orders to the agreed rows, and owes them to each side that has another. */
  static void spread(Draft draft) {
    Content merged = draft.merged.view();
    for (Field field : fields(draft.mapping, merged)) {
      Sequence agreed = arranged(field, Sequence.of(merged.get(field)), merged);
      draft.merged.set(field, agreed.value());
      for (Side side : Side.values()) {
        if (draft.mapping.receives(side)
            && !draft.isClashing(field)
            && !Sequence.of(draft.of(side).seen.get(field)).agreesWith(agreed)) {
          draft.of(side).owed.putIfAbsent(field, Debt.ANSWER);
        }
      }
    }
  }

  /** Fits a write's orders to its rows. What {@code current} alone has keeps its place. */
  static void fit(Mapping mapping, Content.Editor target, Content current, Content merged) {
    for (Field field : fields(mapping, target.view())) {
      Sequence all =
          Sequence.of(target.view().get(field))
              .woven(Sequence.of(merged.get(field)))
              .woven(Sequence.of(current.get(field)));
      target.set(field, arranged(field, all, target.view()).value());
    }
  }

  private static Sequence arranged(Field field, Sequence order, Content content) {
    return order.arranging(content.children(field.row(), Sequence.embedOf(field).orElseThrow()));
  }

  private static List<Field> fields(Mapping mapping, Content content) {
    List<Field> fields = new ArrayList<>();
    if (mapping.root().ordersAny()) {
      content
          .rows()
          .forEach(
              (path, row) ->
                  row.header().names().stream()
                      .map(name -> new Field(path, name))
                      .filter(field -> mapping.ordered(field).isPresent())
                      .forEach(fields::add));
    }
    return fields;
  }
}
