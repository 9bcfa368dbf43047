package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.PerSide;
import io.twinbase.core.mapping.RowOperation;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.TableNode;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The short path of the merge, for a record that was in sync and has changed on one side. Nothing
 * can conflict, so the next state follows directly from the read, and later from the write.
 *
 * <p>Each method returns exactly what the general path would return, or empty if the record needs
 * the general path. {@code ShortPathSimulationTest} runs the simulation with and without them.
 */
final class UncontestedRecordMerger {
  private UncontestedRecordMerger() {}

  /** Merges an insert, a delete, or an edit to plain columns, in place of {@link RecordMerger}. */
  static Optional<RecordState> mergeRead(
      Mapping mapping, RecordState state, RecordReadFromOneSide read, KeyReuseDetector reuse) {
    Side side = read.side();
    if (!isPlain(mapping, state)
        || state.hasAnyPending()
        || !mapping.sends(side)
        || !hasOneTime(mapping, read)) {
      return Optional.empty();
    }
    RecordContent before = state.lastRead(side);
    RecordContent now = read.content();
    SortedMap<FieldPath, PendingChange> pending = new TreeMap<>();
    RecordContent merged;
    if (state.isGoneEverywhere() && !state.merged().exists()) {
      boolean copies = read.mode() == RecordReadFromOneSide.Mode.COPYING;
      pending.put(
          FieldPath.RECORD,
          new PendingChange(
              copies ? PendingChange.Origin.COPY : PendingChange.Origin.EDIT, read.editedAt()));
      merged = mapping.editable(now);
    } else if (before.exists()
        && state.merged().exists()
        && hasCurrentCopies(mapping, state, side, now)) {
      RecordContent.Editor edited = state.merged().edit();
      PendingChange change = new PendingChange(PendingChange.Origin.EDIT, read.editedAt());
      for (FieldPath field : before.differences(now)) {
        if (!isPlainEdit(mapping, field)) {
          return Optional.empty();
        }
        edited.take(field, now);
        pending.put(field, change);
      }
      merged = edited.done();
    } else {
      return Optional.empty();
    }
    RecordState.SideState other = state.sideState(side.other());
    return Optional.of(
        next(
            mapping,
            state,
            merged,
            PerSide.of(
                side,
                new RecordState.SideState(
                    now,
                    read.readAt(),
                    Collections.emptySortedMap(),
                    false,
                    reuse.stateAfterMerge(List.of())),
                new RecordState.SideState(
                    other.lastRead(), other.lastReadAt(), pending, false, other.keyReuse()))));
  }

  /**
   * Finalizes a write that the store took as it was, in place of {@link
   * AppliedPendingChangeFinalizer}.
   */
  static Optional<RecordState> finalizePlannedWrite(
      Mapping mapping,
      RecordState state,
      Side side,
      RecordContent written,
      Instant began,
      Instant now) {
    if (!isPlain(mapping, state)
        || state.hasPending(side.other())
        || !hasCurrentCopies(mapping, state, side, written)) {
      return Optional.empty();
    }
    RecordState.SideState finalized =
        new RecordState.SideState(
            written,
            now,
            Collections.emptySortedMap(),
            false,
            KeyReuseDetector.stateAfterWrite(mapping, state, side, written, began));
    return Optional.of(
        next(
            mapping,
            state,
            state.merged(),
            PerSide.of(side, finalized, state.sideState(side.other()))));
  }

  private static boolean isPlain(Mapping mapping, RecordState state) {
    return mapping.filter() == null
        && !mapping.root().ordersAny()
        && (!state.derivedUnedited() || mapping.root().derivesAny())
        && state.openConflicts().isEmpty()
        && state.assignedKeys().isEmpty()
        && (state.elementIds().isEmpty()
            || state.elementIds().keySet().stream().allMatch(state.merged()::has));
  }

  /** Whether every change in a read has the same time, which the application has not stated. */
  private static boolean hasOneTime(Mapping mapping, RecordReadFromOneSide read) {
    return read.mode() != RecordReadFromOneSide.Mode.FILLING
        && read.times().areAllEqual()
        && !statesEditTimes(mapping.root());
  }

  private static boolean statesEditTimes(TableNode node) {
    boolean any = node.policy().editedAt() != null;
    for (int i = 0; i < node.embeds().size() && !any; i++) {
      any = statesEditTimes(node.embeds().get(i));
    }
    return any;
  }

  /** Whether the document's read-only fields match the tables, once a side holds some content. */
  private static boolean hasCurrentCopies(
      Mapping mapping, RecordState state, Side side, RecordContent content) {
    RecordContent other = state.lastRead(side.other());
    return !mapping.root().derivesAny()
        || (content.exists()
            && other.exists()
            && mapping.derivedDifferences(content, other).isEmpty());
  }

  /** Whether an edit replaces the merged value of its field, and has no further effect. */
  private static boolean isPlainEdit(Mapping mapping, FieldPath field) {
    TableNode node = mapping.node(field.row());
    if (field.isExistence()) {
      // A deleted document leaves notes about its elements, which may turn up in another document.
      return field.row().isRoot() && node.embeds().isEmpty() && node.allows(RowOperation.DELETE);
    }
    return node.isOwned()
        && node.allows(RowOperation.UPDATE)
        && node.policy().together().isEmpty()
        && node.field(field.column())
            .filter(
                binding ->
                    binding.role() == ColumnBinding.Role.WRITABLE
                        && binding.rule() != ConflictRule.SUM)
            .isPresent();
  }

  private static RecordState next(
      Mapping mapping,
      RecordState state,
      RecordContent merged,
      PerSide<RecordState.SideState> sides) {
    boolean copiesMatch =
        mapping.root().derivesAny()
            && sides.first().lastRead().exists()
            && sides.second().lastRead().exists();
    return new RecordState(
        merged,
        sides,
        state.openConflicts(),
        state.assignedKeys(),
        state.elementIds(),
        null,
        state.filterExempt(),
        state.logsUnmapped(),
        state.derivedUnedited() || copiesMatch);
  }
}
