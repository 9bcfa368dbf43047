package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.record.Field;
import java.util.List;
import java.util.function.Predicate;

/** Takes back the conflicts on equal numbers that were one edit which arrived twice. */
public final class EqualEdits {
  private EqualEdits() {}

  /**
   * The outcome of a merge without its new conflicts on equal numbers, open or settled, in the
   * fields that may show one of Twinbase's own writes.
   */
  public static Outcome dismiss(
      Mapping mapping, Entry before, Outcome outcome, Predicate<Field> mayBeOwnWrite) {
    Entry entry = outcome.entry();
    if (outcome.conflicts().isEmpty() && entry.clashes().isEmpty()) {
      return outcome;
    }
    Predicate<Conflict> dismissed =
        conflict ->
            conflict.onNumber()
                && mapping
                    .unlike(
                        conflict.versions().first().content(),
                        conflict.versions().second().content())
                    .isEmpty()
                && mayBeOwnWrite.test(conflict.field());
    List<Field> closed =
        entry.clashes().keySet().stream()
            .filter(field -> !before.clashes().containsKey(field))
            .filter(field -> dismissed.test(entry.clash(mapping, field)))
            .toList();
    List<Conflict> logged = outcome.conflicts().stream().filter(dismissed.negate()).toList();
    if (closed.isEmpty()) {
      return new Outcome(entry, logged);
    }
    Draft draft = new Draft(mapping, entry);
    for (Field field : closed) {
      draft.clashes.remove(field);
      mapping
          .together(field)
          .forEach(each -> draft.merged.take(each, entry.seen(mapping.columnSide())));
    }
    return new Outcome(draft.finish().entry(), logged);
  }
}
