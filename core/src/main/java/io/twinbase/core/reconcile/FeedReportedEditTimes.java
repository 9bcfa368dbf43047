package io.twinbase.core.reconcile;

import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RowPath;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The times that a change feed has reported for the individual rows and fields of one record. */
public interface FeedReportedEditTimes {
  /** The feed has reported no more than that the record changed. */
  FeedReportedEditTimes NONE =
      new FeedReportedEditTimes() {
        @Override
        public boolean areAllEqual() {
          return true;
        }

        @Override
        public Optional<Edit> lastEdit(FieldPath field) {
          return Optional.empty();
        }

        @Override
        public List<Delete> deletes() {
          return List.of();
        }
      };

  /**
   * A reported change that may have edited a field.
   *
   * @param exact whether the feed named the field's column, and not only its row or record
   */
  record Edit(Instant at, boolean exact) {}

  /**
   * A reported delete of a row.
   *
   * @param at the latest time at which it can have been made
   * @param reinserted whether the same transaction inserted the row's key again
   */
  record Delete(RowPath row, Instant at, boolean reinserted) {}

  /** Whether all changes have the same time, so that no field needs to be looked up. */
  boolean areAllEqual();

  /** Empty if none of the reported changes concerns the field. */
  Optional<Edit> lastEdit(FieldPath field);

  /**
   * A delete of the root row may be left out, if {@link RecordReadFromOneSide#deletedAt} has its
   * exact time.
   */
  List<Delete> deletes();
}
