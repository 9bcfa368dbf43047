package io.twinbase.testkit.memory;

/** A way in which a {@link MemoryServer} offers less than a database with a complete log. */
public enum SimulatedServerLimitation {
  /** Its feeds poll for rows with recent timestamps, and so announce no deletes. */
  POLLED,
  /** Its log omits the rows that a foreign key's cascade deletes, as MySQL's binlog does. */
  SILENT_CASCADES,
  /** It commits a batch of documents one by one, and the receipt lists the writes that missed. */
  NO_TRANSACTIONS,
  /** Its feeds announce a commit before readers can see it, which no connector may do. */
  ANNOUNCES_EARLY,
  /** It accepts a late commit from a writer that has been fenced, which no connector may do. */
  IGNORES_FENCE
}
