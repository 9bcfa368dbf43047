package io.twinbase.kernel.metrics;

/** Hears of the engine's work as it goes. */
public interface ProgressListener {
  ProgressListener NONE = (done, total) -> {};

  /**
   * Counts records since this start. The total is an estimate, and the last call has both equal.
   */
  void copied(long done, long total);

  /** What is left of the copy belongs to mappings that are held up. */
  default void paused() {}

  /** A row that was made offline has been given its central key. */
  default void renumbered(String table, long provisional, long central) {}
}
