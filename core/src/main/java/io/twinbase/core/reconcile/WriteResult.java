package io.twinbase.core.reconcile;

import io.twinbase.core.record.EmbeddedRowKeyChanges;
import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a write's outcome that the ledger could not have predicted. Receipts store this
 * result.
 *
 * @param deviations the fields that differ from the plan, under the rows' new keys
 * @param rowKey the key that was generated for the root row, if any
 * @param keyChanges the keys that formerly keyless elements now have
 * @param elementIds the ids of the document's elements, where the record state lacks them
 */
public record WriteResult(
    List<Deviation> deviations,
    @Nullable Key rowKey,
    EmbeddedRowKeyChanges keyChanges,
    Map<RowPath, Value> elementIds) {
  public static final WriteResult AS_PLANNED = new WriteResult(List.of());

  /**
   * A field whose stored value differs from the value that was written.
   *
   * @param held the column or the subtree as the side holds it
   * @param storeGenerated whether the store changed the value, and did not merely store it with
   *     less precision
   */
  public record Deviation(FieldPath field, RecordContent held, boolean storeGenerated) {}

  public WriteResult(List<Deviation> deviations) {
    this(deviations, EmbeddedRowKeyChanges.NONE);
  }

  public WriteResult(List<Deviation> deviations, EmbeddedRowKeyChanges keyChanges) {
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
