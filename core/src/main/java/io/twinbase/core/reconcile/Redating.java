package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.RowPath;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Dates a side's merged edits by events that arrived after the read which showed those edits. Until
 * then the edits have an earlier event's time, or that of the read itself.
 */
public final class Redating {
  private Redating() {}

  /** For an event that names only the record. It dates the edits that were merged last. */
  public static Entry byRecord(Entry entry, Side side, Instant event) {
    SortedMap<Field, Debt> pending = entry.view(side.other()).owed();
    if (pending.isEmpty()) {
      return entry;
    }
    Optional<Instant> last =
        pending.values().stream()
            .filter(Redating::isDatedByFeed)
            .map(Debt::at)
            .max(Comparator.naturalOrder());
    if (last.isEmpty() || !corrects(event, last.get(), readAt(entry, side))) {
      return entry;
    }
    SortedMap<Field, Debt> owed = new TreeMap<>(pending);
    owed.replaceAll(
        (field, debt) ->
            !debt.stated() && debt.at().equals(last.get()) ? new Debt(debt.origin(), event) : debt);
    return entry.withOwed(side.other(), owed);
  }

  /** An event that names no column dates only those edits to a row that were merged last. */
  public static Entry byField(Entry entry, Side side, ChangeTimes times) {
    SortedMap<Field, Debt> pending = entry.view(side.other()).owed();
    if (pending.isEmpty()) {
      return entry;
    }
    Map<RowPath, Instant> lastInRow = new HashMap<>();
    pending.forEach(
        (field, debt) -> {
          if (isDatedByFeed(debt)) {
            lastInRow.merge(field.row(), debt.at(), (a, b) -> a.isAfter(b) ? a : b);
          }
        });
    SortedMap<Field, Debt> owed = new TreeMap<>(pending);
    owed.replaceAll(
        (field, debt) ->
            !isDatedByFeed(debt)
                ? debt
                : times
                    .lastEdit(field)
                    .filter(edit -> edit.exact() || debt.at().equals(lastInRow.get(field.row())))
                    .filter(edit -> corrects(edit.at(), debt.at(), readAt(entry, side)))
                    .map(edit -> new Debt(debt.origin(), edit.at()))
                    .orElse(debt));
    return entry.withOwed(side.other(), owed);
  }

  private static Instant readAt(Entry entry, Side side) {
    return entry.view(side).incarnation().editsSeenAt();
  }

  private static boolean isDatedByFeed(Debt debt) {
    return debt.isEdit() && !debt.stated() && !debt.equals(Debt.FOUND);
  }

  /** An edit that has the time of its read had no event yet, so any event is more exact. */
  private static boolean corrects(Instant event, Instant present, Instant readAt) {
    return !event.equals(Debt.UNKNOWN)
        && !event.isAfter(readAt)
        && (event.isAfter(present) || present.equals(readAt));
  }
}
