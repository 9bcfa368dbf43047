package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Rule;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Field;
import io.twinbase.core.value.Value;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Merges one side's edits to the columns of rows that both sides have. */
final class FieldMerge {
  private final Change change;
  private final Mapping mapping;
  private final Draft draft;
  private final Map<Field, Debt> owed;
  private final Set<Field> decided = new HashSet<>();

  FieldMerge(Change change) {
    this.change = change;
    draft = change.draft();
    mapping = draft.mapping;
    owed = change.here().owed;
  }

  void edit(Field field) {
    Debt rival = owed.get(field);
    if (rival != null && rival.rewrites()) {
      displace(field, rival);
    } else if (!decided.contains(field) && !awaitsRefill(field) && !add(field)) {
      contest(field, mapping.together(field));
    }
  }

  /**
   * What the field held under its old conversion is in the record already, unless it has been
   * edited since.
   */
  private void displace(Field field, Debt rival) {
    if (!isAgreed(field)
        && (rival.origin() == Debt.Origin.RENAME || change.committed().at().isAfter(rival.at()))) {
      change.log(Conflict.Kind.EDIT, field, false, Debt.RENAME);
    }
  }

  private boolean isAgreed(Field field) {
    return mapping.alike(field, change.merged().get(field), change.now().get(field));
  }

  /** Whether a column that was dropped and is back still waits for its value. */
  private boolean awaitsRefill(Field field) {
    return Debt.REFILL.equals(owed.get(field)) && change.now().get(field) == NULL;
  }

  /** Adds this side's change to a sum, and says whether the edit was a change of amount. */
  private boolean add(Field field) {
    Debt rival = owed.get(field);
    Value from = change.before().get(field);
    // Filling an empty field sets it, unless the other side has just counted up from empty too.
    if (!mapping.sums(field)
        || Debt.REFILL.equals(rival)
        || (from == NULL
            && (rival == null || !rival.isEdit() || change.mode() != Sighting.Mode.LIVE))) {
      return false;
    }
    Value total =
        Sums.add(
            mapping,
            field,
            change.merged().get(field),
            from == NULL ? new Value.Int(0) : from,
            change.now().get(field));
    if (total != null) {
      draft.merged.set(field, total);
      change.there().owed.put(field, change.debt(field));
    }
    return total != null;
  }

  private void contest(Field field, List<Field> group) {
    if (owed.isEmpty() && group.size() == 1) {
      change.accept(field);
      return;
    }
    decided.addAll(group);
    Optional<Debt> rival =
        group.stream()
            .flatMap(each -> Stream.ofNullable(owed.get(each)))
            .filter(Debt::isEdit)
            .max(Comparator.comparing(Debt::at));
    boolean agreed = group.stream().allMatch(this::isAgreed);
    // Of two edit times, the earlier is no loss.
    boolean news = !agreed && !field.column().equals(mapping.node(field.row()).policy().editedAt());
    boolean onNumber =
        !mapping.rule(group.get(0)).comparesValues()
            && group.stream().anyMatch(this::isAmountEditedOnBothSides);
    Verdict verdict =
        rival.map(edit -> judge(group.get(0), edit, agreed, onNumber)).orElse(Verdict.WINS);
    if (verdict == Verdict.OPEN) {
      change.open(group.get(0), rival.orElseThrow());
      return;
    }
    if (onNumber) {
      logOnNumber(field, group, verdict, rival.orElseThrow());
    } else if (news && (rival.isPresent() || Debt.REFILL.equals(owed.get(field)))) {
      // What a column that has returned holds may be no more than its default.
      change.log(Conflict.Kind.EDIT, field, verdict == Verdict.WINS, rival.orElse(Debt.REFILL));
    }
    for (Field each : group) {
      if (verdict == Verdict.LOSES) {
        owed.putIfAbsent(each, rival.orElseThrow());
      } else if (each.equals(field) || change.changed(each) || !isAgreed(each)) {
        change.accept(each);
      } else {
        // It is owed too, so that an edit to it on the other side meets this one.
        draft.accept(change.side(), each, change.merged(), change.debt(each));
      }
    }
  }

  /** The values that a copy or a newly mapped field finds in the stores are not edits. */
  private boolean isAmountEditedOnBothSides(Field field) {
    Debt rival = owed.get(field);
    return rival != null
        && rival.origin() == Debt.Origin.EDIT
        && change.changed(field)
        && (change.mode() == Sighting.Mode.LIVE
            || change.before().row(field.row()).has(field.column()))
        && Quantities.holdsAmounts(mapping, field, change.now(), change.merged());
  }

  private void logOnNumber(Field field, List<Field> group, Verdict verdict, Debt rival) {
    Side side = change.side();
    Sides<Conflict.Version> versions =
        Sides.of(
            side,
            Conflict.Version.of(group, change.now(), change.debt(field).at()),
            Conflict.Version.of(group, change.merged(), rival.at()));
    Side winner = verdict == Verdict.WINS ? side : side.other();
    draft.log(new Conflict(Conflict.Kind.EDIT, field, winner, versions, true));
  }

  private Verdict judge(Field field, Debt rival, boolean agreed, boolean onNumber) {
    Rule rule = mapping.rule(field);
    Value mine = change.now().get(field);
    Value theirs = change.merged().get(field);
    if (onNumber && rule == Rule.MANUAL) {
      return Verdict.OPEN;
    } else if (agreed && !mine.equals(theirs) && mapping.blurs(field, mine, theirs)) {
      return Verdict.of(change.side() == mapping.columnSide());
    }
    // Neither value is an edit, so no clock can decide. One may be a new column's default.
    if (!agreed
        && !rule.favoursAStore()
        && !rule.comparesValues()
        && !mapping.oneWay()
        && change.mode() == Sighting.Mode.FILLING
        && !mapping.together(field).stream()
            .map(Field::column)
            .allMatch(change.before().row(field.row())::has)) {
      return Verdict.OPEN;
    }
    return Verdict.byValue(rule, mine, theirs)
        .orElseGet(
            () ->
                Verdict.of(
                    agreed && !onNumber ? Rule.LATEST : rule,
                    change.side(),
                    change.debt(field),
                    rival));
  }
}
