package io.twinbase.core.reconcile;

import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import io.twinbase.core.record.Rekeying;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Value;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a write turned out, as far as the ledger could not have foreseen it. Receipts carry this.
 *
 * @param surprises under the rows' new keys
 * @param rowKey the key that was made for the root row, if one was
 * @param rekeying the keys that elements without one now have
 * @param elementIds the ids of the document's elements, where the record's entry lacks them
 */
public record Landing(
    List<Surprise> surprises,
    @Nullable Key rowKey,
    Rekeying rekeying,
    Map<RowPath, Value> elementIds) {
  public static final Landing AS_PLANNED = new Landing(List.of());

  /**
   * A field that the side holds otherwise than it was written.
   *
   * @param held the column or the subtree as the side holds it
   * @param answer whether the store changed it, rather than holding it more coarsely
   */
  public record Surprise(Field field, Content held, boolean answer) {}

  public Landing(List<Surprise> surprises) {
    this(surprises, Rekeying.NONE);
  }

  public Landing(List<Surprise> surprises, Rekeying rekeying) {
    this(surprises, null, rekeying, Map.of());
  }

  Landing withSurprises(List<Surprise> others) {
    return new Landing(others, rowKey, rekeying, elementIds);
  }

  public Landing withElementIds(Map<RowPath, Value> ids) {
    return ids.isEmpty() ? this : new Landing(surprises, rowKey, rekeying, ids);
  }

  public Landing withRowKey(@Nullable Key key) {
    return key == null ? this : new Landing(surprises, key, rekeying, elementIds);
  }
}
