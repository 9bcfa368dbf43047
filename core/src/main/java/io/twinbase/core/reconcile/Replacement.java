package io.twinbase.core.reconcile;

import static java.util.Objects.requireNonNull;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Operation;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Field;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Keeps a new record from inheriting the rows of the deleted record whose key it has. An update in
 * place would hand it the excluded columns, and all rows that refer to the key. So the tables get
 * two writes, exactly as if the delete had replicated before the insert was made: an ordinary
 * delete, with its guard, cascade and trash, and then an ordinary insert.
 */
public final class Replacement {
  private Replacement() {}

  /**
   * Notes that a side with tables has to delete its record first, if it has to.
   *
   * @param reuse the judgement of the read whose merge led to {@code merged}
   */
  public static Outcome follow(Mapping mapping, KeyReuse reuse, Outcome merged, Side tables) {
    Entry entry = merged.entry();
    Debt debt = entry.view(tables).owed().get(Field.RECORD);
    if (debt == null
        || debt.origin() != Debt.Origin.EDIT
        || !entry.seen(tables).exists()
        || !entry.merged().exists()
        || !mapping.root().allows(Operation.DELETE)
        || !reuse.supersedesCounterpart()) {
      return merged;
    }
    return new Outcome(owing(entry, tables, debt, Debt.Origin.REPLACE), merged.conflicts());
  }

  /** Whether a side still holds a deleted record, whose key a new record is waiting for. */
  public static boolean isPending(Entry entry, Side side) {
    Debt debt = entry.view(side).owed().get(Field.RECORD);
    return debt != null && debt.origin() == Debt.Origin.REPLACE && entry.seen(side).exists();
  }

  /**
   * The delete has committed. The insert is still to come, and will supply the read-only fields.
   */
  static Entry afterDelete(Mapping mapping, Entry pending, Entry deleted, Side side) {
    Debt debt = requireNonNull(pending.view(side).owed().get(Field.RECORD));
    Draft draft = new Draft(mapping, owing(deleted, side, debt, Debt.Origin.EDIT));
    draft.of(side.other()).derivedOwed = false;
    return draft.finish().entry();
  }

  private static Entry owing(Entry entry, Side side, Debt debt, Debt.Origin origin) {
    SortedMap<Field, Debt> owed = new TreeMap<>(entry.view(side).owed());
    owed.put(Field.RECORD, new Debt(origin, debt.at(), debt.stated()));
    return entry.withOwed(side, owed);
  }
}
