package io.twinbase.kernel.apply;

import io.twinbase.core.value.Key;
import io.twinbase.kernel.mapping.MappingSide;
import io.twinbase.ledger.TargetRecord;
import io.twinbase.spi.StoreRefusedException;
import org.jspecify.annotations.Nullable;

/**
 * Why one record of a batch was not written.
 *
 * @param refusal null if the record was stale, which means that it has been edited on this side
 * @param awaited the record of the same mapping that has to be written first, if that is known
 */
record WriteFailure(
    MappingSide side, Key key, @Nullable StoreRefusedException refusal, @Nullable Key awaited) {
  TargetRecord record() {
    return side.target(key);
  }

  boolean is(StoreRefusedException.Kind kind) {
    return refusal != null && refusal.kind() == kind;
  }

  /** Whether an application is only in the way for now, by an edit or by a lock. */
  boolean isContention() {
    return refusal == null || is(StoreRefusedException.Kind.BUSY);
  }
}
