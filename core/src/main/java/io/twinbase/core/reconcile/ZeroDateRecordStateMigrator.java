package io.twinbase.core.reconcile;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.mapping.ColumnBinding;
import io.twinbase.core.mapping.Mapping;
import io.twinbase.core.mapping.Side;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Migrates a record state to a mapping that has begun to read one side's zero dates as null. The
 * stored values are unchanged, so the next read must find neither an edit nor a lost value. The
 * other side receives null although nobody edited the field.
 */
public final class ZeroDateRecordStateMigrator {
  private ZeroDateRecordStateMigrator() {}

  public static RecordState migrate(Mapping mapping, RecordState state, Side side) {
    Side other = side.other();
    RecordContent.Editor seen = state.lastRead(side).edit();
    RecordContent.Editor merged = state.merged().edit();
    SortedMap<FieldPath, PendingChange> pending = new TreeMap<>(state.sideState(other).pending());
    for (FieldPath field : TimeZoneRecordStateMigrator.columnsOf(state)) {
      if (!isZeroDate(mapping, field, state.lastRead(side))) {
        continue;
      }
      seen.set(field, NULL);
      // A pending edit to the column is kept, and so is an open conflict.
      if (mapping.sends(side)
          && isZeroDate(mapping, field, state.merged())
          && !state.sideState(side).pending().containsKey(field)
          && !state.isInConflict(mapping, field)) {
        merged.set(field, NULL);
        if (state.lastRead(other).get(field) != NULL) {
          pending.putIfAbsent(field, PendingChange.STORE_GENERATED);
        }
      }
    }
    RecordContent held = seen.done();
    return state
        .withContentConverted(side, unused -> held)
        .withPending(other, pending)
        .withMerged(merged.done());
  }

  private static boolean isZeroDate(Mapping mapping, FieldPath field, RecordContent content) {
    return mapping
        .binding(field)
        .filter(binding -> binding.role() != ColumnBinding.Role.ROW_KEY)
        .filter(binding -> binding.column().type().isZeroDate(content.get(field)))
        .isPresent();
  }
}
