package io.twinbase.core.reconcile;

import io.twinbase.core.record.Content;
import io.twinbase.core.record.Field;
import java.util.List;

/** How a write turned out, as far as the ledger could not have foreseen it. Receipts carry this. */
public record Landing(List<Surprise> surprises) {
  public static final Landing AS_PLANNED = new Landing(List.of());

  /**
   * A field that the side holds otherwise than it was written.
   *
   * @param held the column or the subtree as the side holds it
   * @param answer whether the store changed it, rather than holding it more coarsely
   */
  public record Surprise(Field field, Content held, boolean answer) {}
}
