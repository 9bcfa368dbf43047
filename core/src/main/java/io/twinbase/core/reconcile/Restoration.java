package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Permissions;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.record.Sequence;
import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Row;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Undoes a delete. The deleted rows return to the record's merged content and become pending
 * changes for both sides, so a restore is applied like any other change: exactly once, and in an
 * order that foreign keys accept.
 */
public final class Restoration {
  private Restoration() {}

  /**
   * The part of a record that {@link #restore} needs later: the subtrees that are being deleted,
   * and the order of each ordered array that loses an element.
   */
  public static Content capture(Content record, Collection<RowPath> deleted) {
    Content.Editor kept = Content.ABSENT.edit();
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
   * Puts deleted subtrees back into a record's entry.
   *
   * @param captured what {@link #capture} returned for them
   * @throws Misfit if one of them has no place in the record any more
   */
  public static Entry restore(
      Mapping mapping, Entry entry, Collection<RowPath> deleted, Content captured, Instant now) {
    Content version = mapping.editable(Reshaping.mapped(mapping, captured));
    List<RowPath> writable = deleted.stream().filter(version::has).toList();
    if (writable.isEmpty()) {
      throw new Misfit("the mapping no longer has its rows, or does not write them");
    }
    Draft draft = new Draft(mapping, entry);
    Debt debt = new Debt(Debt.Origin.RESTORE, now);
    for (RowPath top : writable) {
      requireVacant(mapping, entry, top);
      for (Field field : entry.merged().subtree(top).differences(version.subtree(top))) {
        draft.merged.take(field, version);
        Stream.of(Side.values())
            .filter(mapping::receives)
            .forEach(side -> draft.of(side).owed.put(field, debt));
      }
    }
    writable.stream()
        .filter(top -> !top.isRoot())
        .map(Restoration::orderOf)
        .distinct()
        .filter(order -> mapping.ordered(order).isPresent())
        .forEach(
            order ->
                draft.merged.set(
                    order,
                    Sequence.of(entry.merged().get(order))
                        .woven(Sequence.of(version.get(order)))
                        .value()));
    OrderMerge.spread(draft);
    return draft.finish().entry();
  }

  /** Takes back the restores that have yet to reach their {@code first} store. */
  public static Entry cancel(Mapping mapping, Entry entry, Side first) {
    Draft draft = new Draft(mapping, entry);
    Content held = mapping.editable(entry.seen(mapping.oneWay() ? first.other() : first));
    for (Side side : Side.values()) {
      entry
          .view(side)
          .owed()
          .forEach(
              (field, debt) -> {
                if (debt.origin() == Debt.Origin.RESTORE) {
                  draft.of(side).owed.remove(field);
                  draft.merged.take(field, held);
                }
              });
    }
    return draft.finish().entry();
  }

  private static Field orderOf(RowPath element) {
    return Sequence.field(element.parent(), element.last().embed());
  }

  private static void requireVacant(Mapping mapping, Entry entry, RowPath top) {
    if (top.isRoot()) {
      if (!entry.isSpent()) {
        throw new Misfit("its key has been taken since");
      }
      return;
    } else if (!entry.merged().has(top.parent())) {
      throw new Misfit("the parent of " + top + " has been deleted too, or is in an open conflict");
    }
    // A flattened row is always part of its record, and is blank while the table lacks it.
    boolean taken =
        entry.isClashing(mapping, Field.existenceOf(top))
            || !Stream.of(entry.merged(), entry.seen(Side.FIRST), entry.seen(Side.SECOND))
                .map(content -> content.subtree(top))
                .allMatch(new Permissions(mapping)::isBlank);
    if (taken) {
      throw new Misfit("the key of " + top + " has been taken since");
    }
  }

  /**
   * A one-way source is never written, so it does not get the restored rows. They leave the merged
   * content again and are the target's own, or the next read of the source would delete them.
   */
  static Entry leaveToTarget(Mapping mapping, Entry pending, Entry written) {
    Draft draft = new Draft(mapping, written);
    Content source = mapping.editable(written.seen(Side.FIRST));
    pending
        .view(Side.SECOND)
        .owed()
        .forEach(
            (field, debt) -> {
              if (debt.origin() == Debt.Origin.RESTORE) {
                draft.merged.take(field, source);
              }
            });
    return draft.finish().entry();
  }

  /** Whether a restore has yet to be written to either side. */
  public static boolean isPending(Entry entry) {
    return isPending(entry, Side.FIRST) || isPending(entry, Side.SECOND);
  }

  public static boolean isPending(Entry entry, Side side) {
    for (Debt debt : entry.view(side).owed().values()) {
      if (debt.origin() == Debt.Origin.RESTORE) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether a side's write has to wait for the tables. The tables go first, because a constraint
   * may refuse the restore, and because they supply the other side's read-only fields.
   */
  public static boolean awaitsTables(Mapping mapping, Entry entry, Side side) {
    return side != mapping.columnSide() && isPending(entry, mapping.columnSide());
  }
}
