package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.schema.ValueCaster;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The changes that one side has made to a record since its last-read version.
 *
 * @param before the last-read version. Like {@code now}, it has no derived fields
 * @param beforeAt when the side was last read or written with {@code before}
 * @param committed the change's origin, and the time of the record's last change according to the
 *     store
 */
record RecordChangesSinceLastRead(
    RecordStateEditor editor,
    Side side,
    RecordReadFromOneSide.Mode mode,
    RecordContent before,
    Instant beforeAt,
    RecordContent now,
    PendingChange committed,
    FeedReportedEditTimes times) {
  RecordStateEditor.SideEditor thisSide() {
    return editor.of(side);
  }

  RecordStateEditor.SideEditor otherSide() {
    return editor.of(side.other());
  }

  RecordContent merged() {
    return editor.merged.view();
  }

  boolean changed(FieldPath field) {
    return !before.get(field).equals(now.get(field));
  }

  /** Returns the pending change for inserting, deleting or editing a whole row. */
  PendingChange pendingChange(RowPath row) {
    return pendingChange(FieldPath.existenceOf(row));
  }

  /**
   * Returns the pending change for an edit to a field. It carries the application's own edit time
   * if the edit set one, in the same row or in an ancestor.
   */
  PendingChange pendingChange(FieldPath field) {
    if (isBackfill(field)) {
      return PendingChange.BACKFILL;
    }
    RowPath row = field.row();
    for (int depth = row.depth(); depth >= 0; depth--) {
      String name = editor.mapping.node(row.ancestor(depth)).policy().editedAt();
      if (name == null) {
        continue;
      }
      Optional<Instant> stated =
          Optional.of(new FieldPath(row.ancestor(depth), name))
              .filter(this::changed)
              .map(now::get)
              .flatMap(ValueCaster::moment);
      if (stated.isPresent()) {
        return new PendingChange(committed.origin(), stated.get(), true);
      }
    }
    return times.areAllEqual()
        ? committed
        : new PendingChange(committed.origin(), committedAt(field));
  }

  /** Whether a column is new to a known row, and no change since that row's last read wrote it. */
  private boolean isBackfill(FieldPath field) {
    // At other times, a column that the last-read version lacks need not be a new one.
    if (mode != RecordReadFromOneSide.Mode.FILLING
        || side != editor.mapping.columnSide()
        || field.isExistence()
        || !before.has(field.row())
        || before.row(field.row()).has(field.column())
        || editor.mapping.binding(field).isEmpty()) {
      return false;
    }
    // A flattened row that does not exist has no columns either.
    if (editor.mapping.node(field.row()).isFlat()
        && before.row(field.row()).header().names().isEmpty()) {
      return false;
    }
    Instant written =
        times.equals(FeedReportedEditTimes.NONE)
            ? committed.at()
            : times
                .lastEdit(field)
                .map(FeedReportedEditTimes.Edit::at)
                .orElse(PendingChange.UNKNOWN_TIME);
    return !written.isAfter(beforeAt);
  }

  /** Fields that win or lose together have the time of the last edit to any of them. */
  private Instant committedAt(FieldPath field) {
    return editor.mapping.together(field).stream()
        .filter(each -> each.isExistence() || changed(each))
        .map(
            each -> times.lastEdit(each).map(FeedReportedEditTimes.Edit::at).orElse(committed.at()))
        .max(Comparator.naturalOrder())
        .orElse(committed.at());
  }

  /** Makes this side's version the merged version. */
  void accept(FieldPath field) {
    editor.accept(side, field, now, pendingChange(field));
  }

  /**
   * Reverts an edit to a read-only field or row. The source of a one-way mapping keeps its edit,
   * which is not replicated.
   */
  void revert(FieldPath field) {
    if (editor.mapping.receives(side)
        && merged().exists()
        && !editor.mapping.alike(field, merged().get(field), now.get(field))) {
      log(Conflict.Kind.READ_ONLY, field, false, PendingChange.STORE_GENERATED);
      thisSide().pending.putIfAbsent(field, PendingChange.STORE_GENERATED);
    }
  }

  /** Opens a conflict, in which each side keeps its own version until the user decides. */
  void openConflict(FieldPath field, PendingChange concurrent) {
    editor.openConflict(field, PerSide.of(side, pendingChange(field).at(), concurrent.at()));
  }

  /** Logs a settled conflict. It must be called before the merged content changes. */
  void log(Conflict.Kind kind, FieldPath field, boolean wins, PendingChange concurrent) {
    List<FieldPath> group = editor.mapping.together(field);
    editor.log(
        kind,
        field,
        wins ? side : side.other(),
        PerSide.of(
            side,
            Conflict.Version.of(group, now, pendingChange(field).at()),
            Conflict.Version.of(group, merged(), concurrent.at())));
  }
}
