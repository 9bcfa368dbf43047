package io.twinbase.core.reconcile;

import static io.twinbase.core.mapping.Side.FIRST;
import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ConflictRule;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.value.Value;
import io.twinbase.core.value.Values;
import java.util.Optional;

/** The outcome for an edit that conflicts with a concurrent edit. */
enum ConflictVerdict {
  WINS,
  LOSES,
  /** The conflict stays open until the user decides. */
  OPEN;

  /**
   * Returns the verdict for an edit on {@code side}. Under a rule that compares values, this method
   * falls back on the edit times.
   */
  static ConflictVerdict of(
      ConflictRule rule, Side side, PendingChange edit, PendingChange concurrent) {
    if (concurrent.origin() == PendingChange.Origin.ANSWER) {
      return WINS;
    } else if (concurrent.origin() == PendingChange.Origin.WITHDRAWAL) {
      return LOSES;
    } else if (rule == ConflictRule.MANUAL) {
      return OPEN;
    } else if (rule.favoursOneSide()) {
      return of(rule == ConflictRule.favouring(side));
    }
    boolean undecided =
        edit.at().equals(concurrent.at())
            || edit.at().equals(PendingChange.UNKNOWN_TIME)
            || concurrent.at().equals(PendingChange.UNKNOWN_TIME);
    return of(undecided ? side == FIRST : edit.at().isAfter(concurrent.at()));
  }

  /**
   * Returns the verdict under {@code max} or {@code min}. NULL loses, and values that cannot be
   * ordered give no verdict.
   */
  static Optional<ConflictVerdict> byValue(ConflictRule rule, Value mine, Value theirs) {
    if (!rule.comparesValues()) {
      return Optional.empty();
    } else if (mine == NULL || theirs == NULL) {
      return Optional.of(of(theirs == NULL));
    }
    return Values.compare(mine, theirs)
        .filter(order -> order != 0)
        .map(order -> of((order > 0) == (rule == ConflictRule.MAX)));
  }

  static ConflictVerdict of(boolean wins) {
    return wins ? WINS : LOSES;
  }
}
