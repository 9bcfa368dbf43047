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
  /** What becomes of a record, or with the last two of a whole mapping. */
  public enum Action {
    INSERT,
    UPDATE,
    DELETE,
    /** Both sides changed one thing. Which wins may depend on times that only the feeds know. */
    CONFLICT,
    PARK,
    CREATE,
    PAUSED
  }

  public static DryRunAction paused(String mapping, String reason) {
    return new DryRunAction(mapping, NULL, Action.PAUSED, "", reason);
  }
}
