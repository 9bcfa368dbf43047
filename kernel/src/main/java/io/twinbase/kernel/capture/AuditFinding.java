package io.twinbase.kernel.capture;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.reconcile.FilterEviction;
import io.twinbase.core.reconcile.RecordState;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.schema.Dataset;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.records.RecordReadResult;
import io.twinbase.spi.ChangeFeed;
import io.twinbase.spi.TableStore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What it means that a store holds a record as it does, given what the ledger last saw there. */
public enum AuditFinding {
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

  /** {@code scanPolicy} is what the lane's feed leaves to the engine's own scans, if anything. */
  public static AuditFinding of(
      MappingSide mappingSide,
      RecordState state,
      RecordReadResult readResult,
      ChangeFeed.@Nullable ScanPolicy scanPolicy) {
    if (!(readResult instanceof RecordReadResult.Found found)) {
      return CHANGED;
    }
    Mapping mapping = mappingSide.running().mapping();
    boolean filtered = mapping.filter() != null && mappingSide.side() == mapping.columnSide();
    RecordContent seen = state.lastRead(mappingSide.side());
    if (filtered && state.isGoneEverywhere()) {
      return found.content().exists() && !found.outside() ? FILTER_CHANGED : NONE;
    } else if (seen.sameAs(found.content())) {
      RecordState next =
          filtered ? FilterEviction.review(mapping, state, state, found.outside()) : state;
      if (!state.withElementIds(found.survey().elementIds()).equals(state)) {
        return NEW_ELEMENT_IDS;
      }
      if (next.evicted() != null && state.evicted() == null) {
        return LEFT_FILTER;
      }
      return next.equals(state) ? NONE : FILTER_CHANGED;
    }
    List<FieldPath> differences = seen.differences(found.content());
    boolean expected =
        (scanPolicy != null
                && isLeftToSweep(mappingSide, scanPolicy, seen, found.content(), differences))
            || differences.stream().allMatch(field -> isComputedOnSchedule(mappingSide, field));
    return expected ? NONE : CHANGED;
  }

  /** A sweep finds whole records that have come or gone, and embedded rows that have gone. */
  private static boolean isLeftToSweep(
      MappingSide mappingSide,
      ChangeFeed.ScanPolicy scanPolicy,
      RecordContent seen,
      RecordContent now,
      List<FieldPath> differences) {
    return mappingSide.endpoint().watched().stream()
            .map(Dataset::name)
            .anyMatch(scanPolicy.missesUpdatesIn()::contains)
        || seen.exists() != now.exists()
        || (mappingSide.holdsRows()
            && differences.stream()
                .anyMatch(field -> field.isExistence() && !now.has(field.row())));
  }

  private static boolean isComputedOnSchedule(MappingSide mappingSide, FieldPath field) {
    Mapping mapping = mappingSide.running().mapping();
    return mappingSide.side() == mapping.columnSide()
        && mappingSide.endpoint().store() instanceof TableStore tables
        && mapping
            .binding(field)
            .filter(
                binding ->
                    tables.computesOnSchedule(
                        mapping.node(field.row()).table().name(), binding.column().name()))
            .isPresent();
  }
}
