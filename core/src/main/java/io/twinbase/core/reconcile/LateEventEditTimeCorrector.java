package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Corrects the times of a side's merged edits, using feed events that arrived after the read that
 * found those edits. Until then, the edits carry the time of an earlier event or of the read
 * itself.
 */
public final class LateEventEditTimeCorrector {
  private LateEventEditTimeCorrector() {}

  /** Applies the time of an event that names only the record to the most recently merged edits. */
  public static RecordState byRecord(RecordState state, Side side, Instant event) {
    SortedMap<FieldPath, PendingChange> pending = state.sideState(side.other()).pending();
    if (pending.isEmpty()) {
      return state;
    }
    Optional<Instant> last =
        pending.values().stream()
            .filter(LateEventEditTimeCorrector::isDatedByFeed)
            .map(PendingChange::at)
            .max(Comparator.naturalOrder());
    if (last.isEmpty() || !corrects(event, last.get(), readAt(state, side))) {
      return state;
    }
    SortedMap<FieldPath, PendingChange> corrected = new TreeMap<>(pending);
    corrected.replaceAll(
        (field, change) ->
            !change.timeFromApplication() && change.at().equals(last.get())
                ? new PendingChange(change.origin(), event)
                : change);
    return state.withPending(side.other(), corrected);
  }

  /**
   * Applies the times of events that name rows or fields. An event that names no column corrects
   * only the most recently merged edits to its row.
   */
  public static RecordState byField(RecordState state, Side side, FeedReportedEditTimes times) {
    SortedMap<FieldPath, PendingChange> pending = state.sideState(side.other()).pending();
    if (pending.isEmpty()) {
      return state;
    }
    Map<RowPath, Instant> lastInRow = new HashMap<>();
    pending.forEach(
        (field, change) -> {
          if (isDatedByFeed(change)) {
            lastInRow.merge(field.row(), change.at(), (a, b) -> a.isAfter(b) ? a : b);
          }
        });
    SortedMap<FieldPath, PendingChange> corrected = new TreeMap<>(pending);
    corrected.replaceAll(
        (field, change) ->
            !isDatedByFeed(change)
                ? change
                : times
                    .lastEdit(field)
                    .filter(edit -> edit.exact() || change.at().equals(lastInRow.get(field.row())))
                    .filter(edit -> corrects(edit.at(), change.at(), readAt(state, side)))
                    .map(edit -> new PendingChange(change.origin(), edit.at()))
                    .orElse(change));
    return state.withPending(side.other(), corrected);
  }

  private static Instant readAt(RecordState state, Side side) {
    return state.sideState(side).keyReuse().editsSeenAt();
  }

  private static boolean isDatedByFeed(PendingChange change) {
    return change.isEdit()
        && !change.timeFromApplication()
        && !change.equals(PendingChange.FOUND_BY_WRITE);
  }

  /**
   * An edit that carries the time of its read has had no event yet, so any event's time is more
   * exact.
   */
  private static boolean corrects(Instant event, Instant present, Instant readAt) {
    return !event.equals(PendingChange.UNKNOWN_TIME)
        && !event.isAfter(readAt)
        && (event.isAfter(present) || present.equals(readAt));
  }
}
