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

/**
 * Classifies the difference between a record in a store and its last-read version in the ledger.
 */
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
  /** Like {@link #FILTER_CHANGED}, and the row's document is to be removed as a result. */
  LEFT_FILTER,
  /** The document's elements have ids that the ledger has not recorded yet, as after an upgrade. */
  NEW_ELEMENT_IDS,
  /**
   * The record has changed. Unless the feed is about to report the change, the feed has missed it.
   */
  CHANGED;

  /**
   * Classifies one record. The {@code scanPolicy}, if any, says which changes the side's feed
   * leaves to scheduled scans.
   */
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
    RecordContent lastRead = state.lastRead(mappingSide.side());
    if (filtered && state.isGoneEverywhere()) {
      return found.content().exists() && !found.outside() ? FILTER_CHANGED : NONE;
    } else if (lastRead.sameAs(found.content())) {
      RecordState next =
          filtered ? FilterEviction.review(mapping, state, state, found.outside()) : state;
      if (!state.withElementIds(found.structure().elementIds()).equals(state)) {
        return NEW_ELEMENT_IDS;
      }
      if (next.evicted() != null && state.evicted() == null) {
        return LEFT_FILTER;
      }
      return next.equals(state) ? NONE : FILTER_CHANGED;
    }
    List<FieldPath> differences = lastRead.differences(found.content());
    boolean expected =
        (scanPolicy != null
                && isLeftToScheduledScan(
                    mappingSide, scanPolicy, lastRead, found.content(), differences))
            || differences.stream().allMatch(field -> isComputedOnSchedule(mappingSide, field));
    return expected ? NONE : CHANGED;
  }

  /**
   * Whether a scheduled scan will find the difference. A key-only scan finds inserted and deleted
   * records, and deleted embedded rows.
   */
  private static boolean isLeftToScheduledScan(
      MappingSide mappingSide,
      ChangeFeed.ScanPolicy scanPolicy,
      RecordContent lastRead,
      RecordContent now,
      List<FieldPath> differences) {
    return mappingSide.endpoint().watched().stream()
            .map(Dataset::name)
            .anyMatch(scanPolicy.missesUpdatesIn()::contains)
        || lastRead.exists() != now.exists()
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
