package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.ChangeTimes;
import io.twinbase.core.reconcile.Debt;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.LossRepair;
import io.twinbase.core.reconcile.Outcome;
import io.twinbase.core.record.Field;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.engine.ledger.Mappings;
import io.twinbase.engine.ledger.Marks;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What {@code resume --restore} writes back to one record: the losses that the pause was about. Any
 * other change is an edit, and any other loss is left to the {@link LossGuard}.
 *
 * <p>A table that was emptied may have been loaded from a backup since. So a value that differs in
 * such a table has lost its place too, and gives way to the other side's.
 */
final class RestorePlan {
  private final Lane lane;
  private final Marks.Mark mark;
  private final Entry entry;
  private final Reading.Found found;
  private final Mapping mapping;
  private final LostParts parts;
  private final ChangeTimes reported;
  private final Set<Field> missing = new LinkedHashSet<>();
  private final Set<Field> reloaded = new LinkedHashSet<>();

  private RestorePlan(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    this.lane = lane;
    this.mark = mark;
    this.entry = entry;
    this.found = found;
    mapping = lane.route().mapping();
    parts = new LostParts(lane.side(), lane.route().state().lostParts());
    reported = EditDating.times(lane, mark, entry, found);
    List<Field> lost =
        Loss.of(lane, entry, found, true, true).fields().stream()
            .filter(field -> !isMeant(field))
            .toList();
    if (!mark.explainsLoss() && lost.stream().anyMatch(parts::hasField)) {
      lost.stream().filter(field -> parts.hasField(field) || isUnannounced()).forEach(missing::add);
    }
    Set<Field> lostSet = Set.copyOf(lost);
    for (Field field : entry.seen(lane.side()).differences(found.content())) {
      if (wasEmptied(field) && !mapping.derives(field)) {
        (lostSet.contains(field) ? missing : reloaded).add(field);
      }
    }
  }

  /** Empty unless the lane is being restored, and the record has something to restore. */
  static Optional<RestorePlan> of(Lane lane, Marks.Mark mark, Entry entry, Reading.Found found) {
    Mappings.State state = lane.route().state();
    return state.task() == Mappings.Task.RESTORE
            && state.lost().contains(lane.side())
            && entry.seen(lane.side()).exists()
            && !found.departed()
        ? Optional.of(new RestorePlan(lane, mark, entry, found))
            .filter(plan -> !plan.missing.isEmpty() || !plan.reloaded.isEmpty())
        : Optional.empty();
  }

  /**
   * The guard does not see a record that is being restored, so its other losses are restored too.
   */
  private boolean isUnannounced() {
    return !lane.holdsRows() || mark.editedAt().equals(Debt.UNKNOWN);
  }

  /**
   * A table's feed reports an application's own NULL or delete. A document's reports accidents too.
   */
  private boolean isMeant(Field field) {
    return lane.holdsRows()
        && (field.isExistence()
            ? !wasEmptied(field)
                && reported.deletes().stream().anyMatch(delete -> delete.row().equals(field.row()))
            : wasUpdated(field));
  }

  /**
   * Loading a backup inserts rows, and so names no column. An older update may be Twinbase's own.
   */
  private boolean wasUpdated(Field field) {
    return reported
        .lastEdit(field)
        .filter(edit -> edit.exact() && edit.at().isAfter(entry.view(lane.side()).seenAt()))
        .isPresent();
  }

  private boolean wasEmptied(Field field) {
    return parts.hasDataset(
        lane.side() == mapping.columnSide()
            ? mapping.node(field.row()).table().name()
            : lane.endpoint().dataset().name());
  }

  Outcome apply() {
    LossRepair repair = new LossRepair(mapping, entry, lane.side(), found.content());
    for (Field field : missing) {
      if (lane.holdsRows() && !field.isExistence() && !mark.editedAt().equals(Debt.UNKNOWN)) {
        // Its row was edited too, so the NULL may have been meant.
        repair.log(field, lane.side().other());
      }
      repair.restore(field);
    }
    // A file that has been written since the last read is an edit, as in a folder that never went.
    Instant modifiedAt = found.modifiedAt();
    boolean rewritten = modifiedAt != null && modifiedAt.isAfter(entry.view(lane.side()).seenAt());
    for (Field field : reloaded) {
      if (field.isExistence() && lane.holdsRows()) {
        // A row that only the table has is new, and a restore deletes nothing.
        continue;
      }
      boolean edited = rewritten || wasUpdated(field);
      if (mapping.ordered(field).isEmpty()) {
        repair.log(field, edited ? lane.side() : lane.side().other());
      }
      if (!edited) {
        repair.restore(field);
      }
    }
    return repair.finish();
  }
}
