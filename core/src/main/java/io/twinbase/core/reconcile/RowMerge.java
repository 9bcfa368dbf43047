package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;
import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Merges the rows that one side has deleted, and its changes to rows that the other has made or
 * deleted.
 */
final class RowMerge {
  private final Change change;
  private final Mapping mapping;
  private final Draft draft;
  private final Side side;
  private final Content now;
  private final List<Field> openBefore;

  RowMerge(Change change) {
    this.change = change;
    draft = change.draft();
    mapping = draft.mapping;
    side = change.side();
    now = change.now();
    openBefore = draft.clashes.isEmpty() ? List.of() : List.copyOf(draft.clashes.keySet());
  }

  void delete(RowPath row) {
    Field existence = Field.existenceOf(row);
    Map<Field, Debt> edits = new LinkedHashMap<>(change.here().owedUnder(row));
    edits
        .entrySet()
        .removeIf(owed -> !owed.getValue().isEdit() || !change.merged().has(owed.getKey().row()));
    edits.values().removeIf(Debt.BACKFILL::equals);
    draft.clashes.forEach(
        (field, times) -> {
          if (row.contains(field.row())) {
            edits.put(field, new Debt(Debt.Origin.EDIT, times.get(side.other())));
          }
        });
    Debt rival = edits.values().stream().max(Comparator.comparing(Debt::at)).orElse(null);
    if (rival == null) {
      acceptDelete(row);
      return;
    }
    Verdict verdict =
        mayInsert(side, row)
            ? Verdict.of(rule(row, edits.keySet()), side, change.debt(row), rival)
            : Verdict.WINS;
    if (verdict == Verdict.OPEN) {
      change.open(existence, rival);
      return;
    }
    change.log(Conflict.Kind.DELETE, existence, verdict == Verdict.WINS, rival);
    if (verdict == Verdict.WINS) {
      acceptDelete(row);
    } else {
      change.here().owed.put(existence, rival);
    }
  }

  /**
   * A removed element may turn up under another parent, and then a field that it lacks counts as
   * removed. That must not clear a value which the element never showed, such as a default. So each
   * such value is noted as a store-generated change under the delete, which is written as a whole.
   */
  private void acceptDelete(RowPath top) {
    Map<Field, Debt> pending = change.there().owedUnder(top);
    change.accept(Field.existenceOf(top));
    if (side == mapping.columnSide()) {
      return;
    }
    Content shown = change.before().subtree(top);
    Content stored = mapping.editable(change.there().seen.subtree(top));
    for (Field field : shown.differences(stored)) {
      Debt debt = pending.get(field);
      boolean wasRemoved = debt != null && debt.isEdit();
      if (!field.isExistence()
          && !field.row().isRoot()
          && shown.get(field) == NULL
          && !wasRemoved) {
        change.there().owed.put(field, Debt.ANSWER);
      }
    }
  }

  private boolean mayInsert(Side into, RowPath row) {
    return into != mapping.columnSide() || mapping.node(row).allows(Operation.INSERT);
  }

  /** A delete waits for a person if one of the edits that it meets would. */
  private Rule rule(RowPath row, Collection<Field> edited) {
    return edited.stream().anyMatch(field -> mapping.rule(field) == Rule.MANUAL)
        ? Rule.MANUAL
        : mapping.node(row).policy().conflicts();
  }

  /** This side changed a row that the other has made, deleted or made anew in the meantime. */
  void contest(RowPath row) {
    Debt rival = requireNonNull(change.here().owed.get(Field.existenceOf(row)));
    boolean stands = change.merged().has(row);
    if (!now.has(row)) {
      if (!stands) {
        change.here().forgive(row);
      }
    } else if (change.before().has(row)) {
      contestDelete(row, rival, stands);
    } else if (stands) {
      contestInsert(row, rival);
    } else if (mapping.sends(side)) {
      change.accept(Field.existenceOf(row));
    } else {
      // The source's row came and went. The target's own row is none of our business.
      change.here().forgive(row);
    }
  }

  private void contestDelete(RowPath row, Debt rival, boolean stands) {
    Field existence = Field.existenceOf(row);
    List<Field> edited =
        change.before().subtree(row).differences(now.subtree(row)).stream()
            .filter(field -> now.has(field.row()) && !change.debt(field).equals(Debt.BACKFILL))
            .toList();
    Debt latest =
        edited.stream()
            .map(field -> change.debt(field))
            .max(Comparator.comparing(Debt::at))
            .orElse(null);
    if (latest == null) {
      return;
    }
    Verdict verdict =
        mapping.sends(side) && mayInsert(side.other(), row)
            ? Verdict.of(rule(row, edited), side, latest, rival)
            : Verdict.LOSES;
    if (verdict == Verdict.OPEN || (verdict == Verdict.WINS && stands)) {
      clash(row, rival);
      return;
    }
    change.log(Conflict.Kind.DELETE, existence, verdict == Verdict.WINS, rival);
    if (verdict == Verdict.WINS) {
      draft.accept(side, existence, now, latest);
    }
  }

  private void contestInsert(RowPath row, Debt rival) {
    Field existence = Field.existenceOf(row);
    List<Field> unlike = mapping.unlike(change.merged().subtree(row), now.subtree(row));
    // What a first start finds is left to a person, whatever the rules.
    boolean live =
        change.committed().origin() == Debt.Origin.EDIT && rival.isLive() && !mapping.oneWay();
    Rule rule = mapping.rule(existence);
    if (unlike.isEmpty()
        || (live && unlike.stream().allMatch(field -> byOwnRule(field, rival).isPresent()))) {
      change.here().forgive(row);
      for (Field field : change.merged().subtree(row).differences(now.subtree(row))) {
        if (unlike.contains(field)) {
          settle(field, rival);
        } else if (side == mapping.columnSide()) {
          draft.merged.take(field, now);
        }
      }
    } else if (live && rule.favoursAStore()) {
      boolean wins = rule == Rule.favouring(side);
      change.log(Conflict.Kind.CLASH, existence, wins, rival);
      draft.choose(row, wins ? now : change.merged().subtree(row), wins ? change.debt(row) : rival);
    } else {
      clash(row, rival);
    }
  }

  /** The verdict on a column of two new rows, if it needs neither a clock nor a person. */
  private Optional<Verdict> byOwnRule(Field field, Debt rival) {
    Rule rule = mapping.rule(field);
    if (field.isExistence() || mapping.ordered(field).isPresent()) {
      return Optional.empty();
    }
    return rule.favoursAStore()
        ? Optional.of(Verdict.of(rule, side, change.committed(), rival))
        : Verdict.byValue(rule, now.get(field), change.merged().get(field));
  }

  private void settle(Field field, Debt rival) {
    boolean wins = byOwnRule(field, rival).orElseThrow() == Verdict.WINS;
    change.log(Conflict.Kind.CLASH, field, wins, rival);
    if (wins) {
      change.accept(field);
    } else {
      change.here().owed.put(field, rival);
    }
  }

  private void clash(RowPath row, Debt rival) {
    if (change.merged().has(row) && !change.there().seen.has(row) && mapping.sends(side)) {
      // The agreed row is in neither store, as after a choice that has yet to be delivered.
      change.log(Conflict.Kind.CLASH, Field.existenceOf(row), true, rival);
      change.accept(Field.existenceOf(row));
    } else {
      change.open(Field.existenceOf(row), rival);
    }
  }

  /** Once one of two clashing rows is deleted, the other is passed on in its place. */
  void endOneSidedClashes() {
    if (draft.clashes.isEmpty()) {
      return;
    }
    for (Field field : List.copyOf(draft.clashes.keySet())) {
      RowPath row = field.row();
      if (field.isExistence() && change.before().has(row) && !now.has(row)) {
        Draft.SideDraft other = change.there();
        draft.forget(row);
        if (mapping.sends(side.other()) && other.seen.has(row)) {
          draft.accept(
              side.other(),
              field,
              mapping.editable(other.seen.subtree(row)),
              new Debt(Debt.Origin.EDIT, other.seenAt));
        }
      }
    }
  }

  void endAgreedClashes() {
    if (draft.clashes.isEmpty()) {
      return;
    }
    Content theirs = mapping.editable(change.there().seen);
    Content finer = side == mapping.columnSide() ? now : theirs;
    for (Field field : List.copyOf(draft.clashes.keySet())) {
      List<Field> group = mapping.together(field);
      // Equal numbers can be the conflict itself. Then only a later edit to them can end it.
      if (!(openBefore.contains(field) && group.stream().anyMatch(change::changed))
          && group.stream().anyMatch(each -> Quantities.holdsAmounts(mapping, each, now, theirs))) {
        continue;
      }
      if (field.isExistence()
          ? mapping.unlike(now.subtree(field.row()), theirs.subtree(field.row())).isEmpty()
          : group.stream().allMatch(each -> mapping.alike(each, now.get(each), theirs.get(each)))) {
        draft.clashes.remove(field);
        group.forEach(each -> draft.merged.take(each, finer));
      }
    }
  }
}
