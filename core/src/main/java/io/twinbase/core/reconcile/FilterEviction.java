package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.RootRowFilter;

/**
 * Takes away the document of a row that has left its mapping's filter. That is no edit: it waits
 * until the row has all of the document's edits, gives way to any new one, and ends with the record
 * forgotten and not deleted. A row that was never seen inside has not left, so a first start
 * removes no document.
 */
public final class FilterEviction {

  private FilterEviction() {}

  /**
   * The entry once a read, which took it from {@code before} to {@code after}, has found its row
   * {@code outside} the filter or not.
   */
  public static RecordState review(
      Mapping mapping, RecordState before, RecordState after, boolean outside) {
    RootRowFilter filter = mapping.filter();
    if (filter == null || !outside) {
      return after.withFilter(null, false);
    }
    boolean exempt = after.filterExempt() || !before.lastRead(mapping.columnSide()).exists();
    boolean stays =
        (exempt || filter.keeps()) && after.lastRead(mapping.columnSide().other()).exists();
    return after.withFilter(
        isClear(mapping, after) && !stays ? mapping.columnSide().other() : null, exempt);
  }

  /**
   * The entry after any transition. A row that has no claim to a document, and has just lost the
   * one it had, is forgotten.
   */
  public static RecordState afterTransition(Mapping mapping, RecordState after) {
    return after.filterExempt()
            && isClear(mapping, after)
            && !after.lastRead(mapping.columnSide().other()).exists()
            && mapping.filter() != null
        ? RecordState.NONE
        : after;
  }

  /**
   * Whether a transition has ended what held up an eviction, or has called one off. Only a new read
   * can tell what is due.
   */
  public static boolean needsReview(Mapping mapping, RecordState before, RecordState after) {
    return mapping.filter() != null
        && after.lastRead(mapping.columnSide()).exists()
        && isClear(mapping, after)
        && after.evicted() == null
        && (!isClear(mapping, before) || before.evicted() != null);
  }

  private static boolean isClear(Mapping mapping, RecordState state) {
    return !state.hasPending(mapping.columnSide()) && state.openConflicts().isEmpty();
  }
}
