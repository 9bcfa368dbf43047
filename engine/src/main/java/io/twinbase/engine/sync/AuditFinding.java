package io.twinbase.engine.sync;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.Entry;
import io.twinbase.core.reconcile.Eviction;
import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.schema.Dataset;
import io.twinbase.engine.endpoint.Reading;
import io.twinbase.spi.Feed;
import io.twinbase.spi.TableStore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What it means that a store holds a record as it does, given what the ledger last saw there. */
enum AuditFinding {
  /**
   * The record is as the ledger knows it, or a scheduled scan is responsible for the difference.
   */
  NONE,
  /**
   * The row has entered or left the mapping's filter. That needs no change to the row, because a
   * condition can depend on the time or on another table, so the feed is not to blame.
   */
  FILTER_CHANGED,
  /** Like {@link #FILTER_CHANGED}, and the row is to lose its document for it. */
  LEFT_FILTER,
  /** The document's elements have ids that the ledger has not recorded yet, as after an upgrade. */
  NEW_ELEMENT_IDS,
  /** The record has changed. Unless the feed is about to say so, it has missed the change. */
  CHANGED;

  /** {@code sweep} is what the lane's feed leaves to the engine's own scans, if anything. */
  static AuditFinding of(Lane lane, Entry entry, Reading reading, Feed.@Nullable Sweep sweep) {
    if (!(reading instanceof Reading.Found found)) {
      return CHANGED;
    }
    Mapping mapping = lane.route().mapping();
    boolean filtered = mapping.filter() != null && lane.side() == mapping.columnSide();
    Content seen = entry.seen(lane.side());
    if (filtered && entry.isSpent()) {
      return found.content().exists() && !found.outside() ? FILTER_CHANGED : NONE;
    } else if (seen.sameAs(found.content())) {
      Entry next = filtered ? Eviction.review(mapping, entry, entry, found.outside()) : entry;
      if (!entry.withElementIds(found.survey().elementIds()).equals(entry)) {
        return NEW_ELEMENT_IDS;
      }
      if (next.evicted() != null && entry.evicted() == null) {
        return LEFT_FILTER;
      }
      return next.equals(entry) ? NONE : FILTER_CHANGED;
    }
    List<Field> differences = seen.differences(found.content());
    boolean expected =
        (sweep != null && isLeftToSweep(lane, sweep, seen, found.content(), differences))
            || differences.stream().allMatch(field -> isComputedOnSchedule(lane, field));
    return expected ? NONE : CHANGED;
  }

  /** A sweep finds whole records that have come or gone, and embedded rows that have gone. */
  private static boolean isLeftToSweep(
      Lane lane, Feed.Sweep sweep, Content seen, Content now, List<Field> differences) {
    return lane.endpoint().watched().stream().map(Dataset::name).anyMatch(sweep.blind()::contains)
        || seen.exists() != now.exists()
        || (lane.holdsRows()
            && differences.stream()
                .anyMatch(field -> field.isExistence() && !now.has(field.row())));
  }

  private static boolean isComputedOnSchedule(Lane lane, Field field) {
    Mapping mapping = lane.route().mapping();
    return lane.side() == mapping.columnSide()
        && lane.endpoint().store() instanceof TableStore tables
        && mapping
            .binding(field)
            .filter(
                binding ->
                    tables.computesOnSchedule(
                        mapping.node(field.row()).table().name(), binding.column().name()))
            .isPresent();
  }
}
