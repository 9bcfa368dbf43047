package io.twinbase.core.reconcile;

import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowKeyChanges;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a write turned out, as far as the ledger could not have foreseen it. Receipts carry this.
 *
 * @param deviations under the rows' new keys
 * @param rowKey the key that was made for the root row, if one was
 * @param keyChanges the keys that elements without one now have
 * @param elementIds the ids of the document's elements, where the record's entry lacks them
 */
public record WriteResult(
    List<Deviation> deviations,
    @Nullable Key rowKey,
    RowKeyChanges keyChanges,
    Map<RowPath, Value> elementIds) {
  public static final WriteResult AS_PLANNED = new WriteResult(List.of());

  /**
   * A field that the side holds otherwise than it was written.
   *
   * @param held the column or the subtree as the side holds it
   * @param storeGenerated whether the store changed it, rather than holding it more coarsely
   */
  public record Deviation(FieldPath field, RecordContent held, boolean storeGenerated) {}

  public WriteResult(List<Deviation> deviations) {
    this(deviations, RowKeyChanges.NONE);
  }

  public WriteResult(List<Deviation> deviations, RowKeyChanges keyChanges) {
    this(deviations, null, keyChanges, Map.of());
  }

  WriteResult withDeviations(List<Deviation> others) {
    return new WriteResult(others, rowKey, keyChanges, elementIds);
  }

  public WriteResult withElementIds(Map<RowPath, Value> ids) {
    return ids.isEmpty() ? this : new WriteResult(deviations, rowKey, keyChanges, ids);
  }

  public WriteResult withRowKey(@Nullable Key key) {
    return key == null ? this : new WriteResult(deviations, key, keyChanges, elementIds);
  }
}
