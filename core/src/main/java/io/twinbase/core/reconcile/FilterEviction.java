package io.twinbase.core.reconcile;

import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.RootRowFilter;

/**
 * Removes the document of a row that has left its mapping's filter. This eviction is not an edit.
 * It waits until the row has all of the document's edits, and any new edit cancels it. Afterwards
 * the ledger forgets the record, but the row is not deleted. A row that was never seen inside the
 * filter has not left it, so the first start removes no document.
 */
public final class FilterEviction {

  private FilterEviction() {}

  /**
   * Returns the record state after a read has found whether the row is {@code outside} the filter.
   * That read changed the state from {@code before} to {@code after}.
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
   * Returns the record state to keep after any transition. The ledger forgets a record whose row
   * was never inside the filter once its document is gone.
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
   * Whether a transition has unblocked or cancelled an eviction. Only a new read can then tell
   * whether the document should be removed.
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
