package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.Casts;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * What one side has changed since it was last seen.
 *
 * @param before without derived fields, like {@code now}
 * @param beforeAt when the side was last read or written with {@code before}
 * @param committed the change's origin, and the time of the record's last change by the store
 */
record Change(
    Draft draft,
    Side side,
    Sighting.Mode mode,
    Content before,
    Instant beforeAt,
    Content now,
    Debt committed,
    ChangeTimes times) {
  Draft.SideDraft here() {
    return draft.of(side);
  }

  Draft.SideDraft there() {
    return draft.of(side.other());
  }

  Content merged() {
    return draft.merged.view();
  }

  boolean changed(Field field) {
    return !before.get(field).equals(now.get(field));
  }

  /** The debt of making, removing or editing a row as a whole. */
  Debt debt(RowPath row) {
    return debt(Field.existenceOf(row));
  }

  /**
   * The debt of an edit to a field. It has the application's time if the edit set one, in that row
   * or further up.
   */
  Debt debt(Field field) {
    if (isBackfill(field)) {
      return Debt.BACKFILL;
    }
    RowPath row = field.row();
    for (int depth = row.depth(); depth >= 0; depth--) {
      String name = draft.mapping.node(row.ancestor(depth)).policy().editedAt();
      if (name == null) {
        continue;
      }
      Optional<Instant> stated =
          Optional.of(new Field(row.ancestor(depth), name))
              .filter(this::changed)
              .map(now::get)
              .flatMap(Casts::moment);
      if (stated.isPresent()) {
        return new Debt(committed.origin(), stated.get(), true);
      }
    }
    return times.areAllEqual() ? committed : new Debt(committed.origin(), committedAt(field));
  }

  /** Whether a column is new to a known row, and no change since that row's last read wrote it. */
  private boolean isBackfill(Field field) {
    // At other times, a column that the last-read version lacks need not be a new one.
    if (mode != Sighting.Mode.FILLING
        || side != draft.mapping.columnSide()
        || field.isExistence()
        || !before.has(field.row())
        || before.row(field.row()).has(field.column())
        || draft.mapping.binding(field).isEmpty()) {
      return false;
    }
    // A flattened row that does not exist has no columns either.
    if (draft.mapping.node(field.row()).isFlat()
        && before.row(field.row()).header().names().isEmpty()) {
      return false;
    }
    Instant written =
        times.equals(ChangeTimes.NONE)
            ? committed.at()
            : times.lastEdit(field).map(ChangeTimes.Edit::at).orElse(Debt.UNKNOWN);
    return !written.isAfter(beforeAt);
  }

  /** Fields that win or lose together have the time of the last edit to any of them. */
  private Instant committedAt(Field field) {
    return draft.mapping.together(field).stream()
        .filter(each -> each.isExistence() || changed(each))
        .map(each -> times.lastEdit(each).map(ChangeTimes.Edit::at).orElse(committed.at()))
        .max(Comparator.naturalOrder())
        .orElse(committed.at());
  }

  /** Makes this side's version the agreed one. */
  void accept(Field field) {
    draft.accept(side, field, now, debt(field));
  }

  /**
   * Undoes an edit to something read-only. A one-way source keeps its own, and it goes no further.
   */
  void putBack(Field field) {
    if (draft.mapping.receives(side)
        && merged().exists()
        && !draft.mapping.alike(field, merged().get(field), now.get(field))) {
      log(Conflict.Kind.READ_ONLY, field, false, Debt.ANSWER);
      here().owed.putIfAbsent(field, Debt.ANSWER);
    }
  }

  /** Leaves each side with its own version, for a person to decide. */
  void open(Field field, Debt rival) {
    draft.clash(field, Sides.of(side, debt(field).at(), rival.at()));
  }

  /** Comes before the merged content changes. */
  void log(Conflict.Kind kind, Field field, boolean wins, Debt rival) {
    List<Field> group = draft.mapping.together(field);
    draft.log(
        kind,
        field,
        wins ? side : side.other(),
        Sides.of(
            side,
            Conflict.Version.of(group, now, debt(field).at()),
            Conflict.Version.of(group, merged(), rival.at())));
  }
}
