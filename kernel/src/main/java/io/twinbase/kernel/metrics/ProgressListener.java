package io.twinbase.kernel.metrics;

/** Receives reports of the engine's progress. */
public interface ProgressListener {
  ProgressListener NONE = (done, total) -> {};

  /**
   * Reports the records copied since this start. The total is an estimate, and in the last call
   * both numbers are equal.
   */
  void copied(long done, long total);

  /** Reports that the rest of the copy belongs to mappings that are paused or held. */
  default void paused() {}

  /** Reports that a row which was inserted offline has been given its central key. */
  default void renumbered(String table, long provisional, long central) {}
}
