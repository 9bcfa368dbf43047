package io.twinbase.testkit.memory;

/** Something that has really happened in a {@link MemoryServer}, and not just been enabled. */
public enum SimulatedFaultOccurrence {
  /** A polling feed passed over a delete. */
  DELETE_NOT_ANNOUNCED,
  /** A feed needed a change that had been purged from the log. */
  HISTORY_LOST,
  /** A cascade deleted a row without a log entry. */
  CASCADE_NOT_LOGGED,
  /** Some writes of a batch committed, and others did not. */
  BATCH_PARTLY_APPLIED
}
