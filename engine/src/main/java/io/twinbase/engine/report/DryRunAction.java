package io.twinbase.engine.report;

import static io.twinbase.core.value.Value.Null.NULL;

import io.twinbase.core.value.Value;

/**
 * Something that a sync would do.
 *
 * @param store where it would write; empty if nowhere
 * @param detail the fields of an update, or a reason
 */
public record DryRunAction(String mapping, Value key, Action action, String store, String detail) {
  /** What would happen to a record. {@code CREATE} and {@code PAUSED} apply to a whole mapping. */
  public enum Action {
    INSERT,
    UPDATE,
    DELETE,
    /**
     * Both sides edited the same field or record. The winner may depend on edit times that only the
     * change feeds know.
     */
    CONFLICT,
    PARK,
    CREATE,
    PAUSED
  }

  public static DryRunAction paused(String mapping, String reason) {
    return new DryRunAction(mapping, NULL, Action.PAUSED, "", reason);
  }
}
