package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.WritePermissions;
import io.twinbase.core.record.ElementOrder;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.ValueMismatchException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Undoes a delete. The deleted rows return to the record's merged content and become pending
 * changes for both sides, so a restore is applied like any other change: exactly once, and in an
 * order that foreign keys accept.
 */
public final class UndeletePlanner {
  private UndeletePlanner() {}

  /**
   * The part of a record that {@link #restore} needs later: the subtrees that are being deleted,
   * and the order of each ordered array that loses an element.
   */
  public static RecordContent capture(RecordContent record, Collection<RowPath> deleted) {
    RecordContent.Editor kept = RecordContent.ABSENT.edit();
    for (RowPath top : deleted) {
      record.subtree(top).forEach(kept::put);
      if (!top.isRoot() && record.row(top.parent()).has(orderOf(top).column())) {
        Row parent = kept.view().row(top.parent());
        kept.put(top.parent(), parent.with(orderOf(top).column(), record.get(orderOf(top))));
      }
    }
    return kept.done();
  }

  /**
   * Puts deleted subtrees back into a record's state.
   *
   * @param captured what {@link #capture} returned for them
   * @throws ValueMismatchException if one of them has no place in the record any more
   */
  public static RecordState restore(
      Mapping mapping,
      RecordState state,
      Collection<RowPath> deleted,
      RecordContent captured,
      Instant now) {
    RecordContent version = mapping.editable(RecordStateMigrator.mapped(mapping, captured));
    List<RowPath> writable = deleted.stream().filter(version::has).toList();
    if (writable.isEmpty()) {
      throw new ValueMismatchException(
          "the mapping no longer includes the deleted rows, or they are read-only");
    }
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    PendingChange change = new PendingChange(PendingChange.Origin.RESTORE, now);
    for (RowPath top : writable) {
      requireVacant(mapping, state, top);
      for (FieldPath field : state.merged().subtree(top).differences(version.subtree(top))) {
        editor.merged.take(field, version);
        Stream.of(Side.values())
            .filter(mapping::receives)
            .forEach(side -> editor.of(side).pending.put(field, change));
      }
    }
    writable.stream()
        .filter(top -> !top.isRoot())
        .map(UndeletePlanner::orderOf)
        .distinct()
        .filter(order -> mapping.ordered(order).isPresent())
        .forEach(
            order ->
                editor.merged.set(
                    order,
                    ElementOrder.of(state.merged().get(order))
                        .interleaved(ElementOrder.of(version.get(order)))
                        .value()));
    ElementOrderMerger.propagate(editor);
    return editor.finish().state();
  }

  /** Cancels the restores that have yet to reach their {@code first} store. */
  public static RecordState cancel(Mapping mapping, RecordState state, Side first) {
    RecordStateEditor editor = new RecordStateEditor(mapping, state);
    RecordContent held = mapping.editable(state.lastRead(mapping.oneWay() ? first.other() : first));
    for (Side side : Side.values()) {
      state
          .sideState(side)
          .pending()
          .forEach(
              (field, change) -> {
                if (change.origin() == PendingChange.Origin.RESTORE) {
                  editor.of(side).pending.remove(field);
                  editor.merged.take(field, held);
                }
              });
    }
    return editor.finish().state();
  }

  private static FieldPath orderOf(RowPath element) {
    return ElementOrder.field(element.parent(), element.last().embed());
  }

  private static void requireVacant(Mapping mapping, RecordState state, RowPath top) {
    if (top.isRoot()) {
      if (!state.isGoneEverywhere()) {
        throw new ValueMismatchException("another record now uses its key");
      }
      return;
    } else if (!state.merged().has(top.parent())) {
      throw new ValueMismatchException(
          "the parent of " + top + " has been deleted too, or is in an open conflict");
    }
    // A flattened row is always part of its record, and is blank while the table has no such row.
    boolean taken =
        state.isInConflict(mapping, FieldPath.existenceOf(top))
            || !Stream.of(state.merged(), state.lastRead(Side.FIRST), state.lastRead(Side.SECOND))
                .map(content -> content.subtree(top))
                .allMatch(new WritePermissions(mapping)::isBlank);
    if (taken) {
      throw new ValueMismatchException("another row now has the key of " + top);
    }
  }

  /**
   * A one-way source is never written, so it does not get the restored rows. They are removed from
   * the merged content again and belong to the target alone. Otherwise the next read of the source
   * would delete them.
   */
  static RecordState leaveToTarget(Mapping mapping, RecordState pending, RecordState written) {
    RecordStateEditor editor = new RecordStateEditor(mapping, written);
    RecordContent source = mapping.editable(written.lastRead(Side.FIRST));
    pending
        .sideState(Side.SECOND)
        .pending()
        .forEach(
            (field, change) -> {
              if (change.origin() == PendingChange.Origin.RESTORE) {
                editor.merged.take(field, source);
              }
            });
    return editor.finish().state();
  }

  /** Whether a restore has yet to be written to either side. */
  public static boolean isPending(RecordState state) {
    return isPending(state, Side.FIRST) || isPending(state, Side.SECOND);
  }

  public static boolean isPending(RecordState state, Side side) {
    return state.sideState(side).hasPendingFrom(PendingChange.Origin.RESTORE);
  }

  /**
   * Whether a side's write has to wait for the tables. The tables go first, because a constraint
   * may refuse the restore, and because they supply the other side's read-only fields.
   */
  public static boolean awaitsTables(Mapping mapping, RecordState state, Side side) {
    return side != mapping.columnSide() && isPending(state, mapping.columnSide());
  }
}
