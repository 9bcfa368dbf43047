package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.value.Value;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Merges one side's edits to the columns of rows that both sides have. */
final class FieldMerger {
  private final RecordChangesSinceLastRead change;
  private final Mapping mapping;
  private final RecordStateEditor editor;
  private final Map<FieldPath, PendingChange> pendingHere;
  private final Set<FieldPath> decided = new HashSet<>();

  FieldMerger(RecordChangesSinceLastRead change) {
    this.change = change;
    editor = change.editor();
    mapping = editor.mapping;
    pendingHere = change.thisSide().pending;
  }

  void edit(FieldPath field) {
    PendingChange concurrent = pendingHere.get(field);
    if (concurrent != null && concurrent.rewrites()) {
      displace(field, concurrent);
    } else if (!decided.contains(field) && !awaitsRefill(field) && !add(field)) {
      resolveConcurrentEdit(field, mapping.together(field));
    }
  }

  /**
   * Overrides an edit to a field that is waiting to be rewritten. The value that the field held
   * under its old conversion is already in the record, so only a value edited since then is logged.
   */
  private void displace(FieldPath field, PendingChange concurrent) {
    if (!isAgreed(field)
        && (concurrent.origin() == PendingChange.Origin.RENAME
            || change.committed().at().isAfter(concurrent.at()))) {
      change.log(Conflict.Kind.EDIT, field, false, PendingChange.RENAME);
    }
  }

  private boolean isAgreed(FieldPath field) {
    return mapping.alike(field, change.merged().get(field), change.now().get(field));
  }

  /** Whether a column that was dropped and added again is still waiting for its value. */
  private boolean awaitsRefill(FieldPath field) {
    return PendingChange.REFILL.equals(pendingHere.get(field)) && change.now().get(field) == NULL;
  }

  /** Adds this side's change to a sum. Returns false if the edit was not a change of amount. */
  private boolean add(FieldPath field) {
    PendingChange concurrent = pendingHere.get(field);
    Value from = change.before().get(field);
    // Filling an empty field sets its value, unless the other side has also just counted up from
    // empty.
    if (!mapping.sums(field)
        || PendingChange.REFILL.equals(concurrent)
        || (from == NULL
            && (concurrent == null
                || !concurrent.isEdit()
                || change.mode() != RecordReadFromOneSide.Mode.LIVE))) {
      return false;
    }
    Value total =
        SumMergeArithmetic.add(
            mapping,
            field,
            change.merged().get(field),
            from == NULL ? new Value.Int(0) : from,
            change.now().get(field));
    if (total != null) {
      editor.merged.set(field, total);
      change.otherSide().pending.put(field, change.pendingChange(field));
    }
    return total != null;
  }

  private void resolveConcurrentEdit(FieldPath field, List<FieldPath> group) {
    if (pendingHere.isEmpty() && group.size() == 1) {
      change.accept(field);
      return;
    }
    decided.addAll(group);
    Optional<PendingChange> concurrent =
        group.stream()
            .flatMap(each -> Stream.ofNullable(pendingHere.get(each)))
            .filter(PendingChange::isEdit)
            .max(Comparator.comparing(PendingChange::at));
    boolean agreed = group.stream().allMatch(this::isAgreed);
    // Losing the earlier of two edited_at values is not worth logging.
    boolean worthLogging =
        !agreed && !field.column().equals(mapping.node(field.row()).policy().editedAt());
    boolean onNumber =
        !mapping.rule(group.get(0)).comparesValues()
            && group.stream().anyMatch(this::isAmountEditedOnBothSides);
    ConflictVerdict verdict =
        concurrent
            .map(edit -> pickWinner(group.get(0), edit, agreed, onNumber))
            .orElse(ConflictVerdict.WINS);
    if (verdict == ConflictVerdict.OPEN) {
      change.openConflict(group.get(0), concurrent.orElseThrow());
      return;
    }
    if (onNumber) {
      logOnNumber(field, group, verdict, concurrent.orElseThrow());
    } else if (worthLogging
        && (concurrent.isPresent() || PendingChange.REFILL.equals(pendingHere.get(field)))) {
      // A column that was dropped and added again may hold no more than its default.
      change.log(
          Conflict.Kind.EDIT,
          field,
          verdict == ConflictVerdict.WINS,
          concurrent.orElse(PendingChange.REFILL));
    }
    for (FieldPath each : group) {
      if (verdict == ConflictVerdict.LOSES) {
        pendingHere.putIfAbsent(each, concurrent.orElseThrow());
      } else if (each.equals(field) || change.changed(each) || !isAgreed(each)) {
        change.accept(each);
      } else {
        // The unchanged field becomes pending too, so that an edit to it on the other side
        // conflicts with this edit.
        editor.accept(change.side(), each, change.merged(), change.pendingChange(each));
      }
    }
  }

  /**
   * Whether both sides edited a quantity. The values that the initial copy or a newly mapped field
   * finds in the stores are not edits.
   */
  private boolean isAmountEditedOnBothSides(FieldPath field) {
    PendingChange concurrent = pendingHere.get(field);
    return concurrent != null
        && concurrent.origin() == PendingChange.Origin.EDIT
        && change.changed(field)
        && (change.mode() == RecordReadFromOneSide.Mode.LIVE
            || change.before().row(field.row()).has(field.column()))
        && QuantityFieldDetector.holdsAmounts(mapping, field, change.now(), change.merged());
  }

  private void logOnNumber(
      FieldPath field, List<FieldPath> group, ConflictVerdict verdict, PendingChange concurrent) {
    Side side = change.side();
    PerSide<Conflict.Version> versions =
        PerSide.of(
            side,
            Conflict.Version.of(group, change.now(), change.pendingChange(field).at()),
            Conflict.Version.of(group, change.merged(), concurrent.at()));
    Side winner = verdict == ConflictVerdict.WINS ? side : side.other();
    editor.log(new Conflict(Conflict.Kind.EDIT, field, winner, versions, true));
  }

  private ConflictVerdict pickWinner(
      FieldPath field, PendingChange concurrent, boolean agreed, boolean onNumber) {
    ConflictRule rule = mapping.rule(field);
    Value mine = change.now().get(field);
    Value theirs = change.merged().get(field);
    if (onNumber && rule == ConflictRule.MANUAL) {
      return ConflictVerdict.OPEN;
    } else if (agreed && !mine.equals(theirs) && mapping.losesPrecision(field, mine, theirs)) {
      return ConflictVerdict.of(change.side() == mapping.columnSide());
    }
    // Neither value is an edit, so edit times cannot decide. One of the values may be a new
    // column's default.
    if (!agreed
        && !rule.favoursOneSide()
        && !rule.comparesValues()
        && !mapping.oneWay()
        && change.mode() == RecordReadFromOneSide.Mode.FILLING
        && !mapping.together(field).stream()
            .map(FieldPath::column)
            .allMatch(change.before().row(field.row())::has)) {
      return ConflictVerdict.OPEN;
    }
    return ConflictVerdict.byValue(rule, mine, theirs)
        .orElseGet(
            () ->
                ConflictVerdict.of(
                    agreed && !onNumber ? ConflictRule.LATEST : rule,
                    change.side(),
                    change.pendingChange(field),
                    concurrent));
  }
}
