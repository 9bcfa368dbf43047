package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.mapping.Sides;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import java.util.List;

/**
 * Has lost rows and fields written back to the side that lost them.
 *
 * <p>This step runs before {@link Absorption}. It copies the losses into the side's last-read
 * version, so that the merge finds no edit in them, and owes them to that side. Whatever else has
 * changed in the record is then merged as usual.
 */
public final class LossRepair {
  private static final Debt COPY = new Debt(Debt.Origin.COPY, Debt.UNKNOWN);

  private final Mapping mapping;
  private final Side side;
  private final Content now;
  private final Draft draft;
  private final Content.Editor seen;

  /** {@code now} is what the side has just been found to hold. */
  public LossRepair(Mapping mapping, Entry entry, Side side, Content now) {
    this.mapping = mapping;
    this.side = side;
    this.now = now;
    draft = new Draft(mapping, entry);
    seen = entry.seen(side).edit();
  }

  /** Has the agreed version of a field, or of a row and all under it, written to the side. */
  public void restore(Field field) {
    seen.take(field, now);
    // The side's version of an open conflict is gone, and stays in the conflict log.
    for (Field clash : List.copyOf(draft.clashes.keySet())) {
      if (field.isExistence()
          ? field.row().contains(clash.row())
          : mapping.together(field).contains(clash)) {
        draft.endClash(clash, side.other());
      }
    }
    if (draft.isClashing(field)) {
      return;
    }
    if (field.isExistence() && !now.has(field.row()) && !draft.merged.view().has(field.row())) {
      draft.of(side).forgive(field.row());
    } else {
      draft.of(side).owed.putIfAbsent(field, field.isExistence() ? COPY : Debt.ANSWER);
    }
  }

  /** Logs the side's version of a field and the agreed one, where either may be the wanted one. */
  public void log(Field field, Side winner) {
    Content agreed = draft.merged.view();
    if (agreed.has(field.isExistence() ? field.row().parent() : field.row())
        && !mapping.alike(field, agreed.get(field), now.get(field))) {
      draft.log(
          field.isExistence() ? Conflict.Kind.DELETE : Conflict.Kind.EDIT,
          field,
          winner,
          Sides.of(
              side,
              Conflict.Version.of(mapping.together(field), now, Debt.UNKNOWN),
              Conflict.Version.of(mapping.together(field), agreed, Debt.UNKNOWN)));
    }
  }

  public Outcome finish() {
    draft.of(side).seen = seen.done();
    return draft.finish();
  }
}
