package io.twinbase.engine.report;

import io.twinbase.core.value.Value;

/**
 * The outcome of a restore from the trash.
 *
 * @param restored the number of items that are back in their stores
 * @param left the items that were asked for and are still in the trash, newest first. An item that
 *     is not {@link TrashReport#restoring} was not restored, usually because its key has been
 *     taken.
 */
public record RestoreReport(long restored, Page<TrashReport> left) {
  /** Whether every item that was asked for is back. */
  public boolean isComplete() {
    return left.total() == 0;
  }

  public Value toJson() {
    return JsonObjectBuilder.object()
        .with("restored", restored)
        .with("left", left.total())
        .with("left_items", JsonObjectBuilder.array(left.items(), TrashReport::toJson))
        .done();
  }
}
