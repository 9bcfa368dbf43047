package io.twinbase.api;

import io.twinbase.core.value.Value;

/** A decision on how to resolve a conflict. */
public sealed interface Choice {
  /**
   * Writes one store's version to both sides. If that store had deleted the row, the row is deleted
   * on both sides.
   */
  record Take(String store) implements Choice {}

  /**
   * Writes the given value to both sides. For a whole row, the value is an object, or null to
   * delete the row.
   */
  record Put(Value value) implements Choice {}

  /**
   * Keeps both of two different records that share a key. The SQL row gets a new key, and the rows
   * that refer to it are updated.
   */
  record KeepBoth() implements Choice {}

  /** Leaves the conflict open, to be resolved manually. */
  record Leave() implements Choice {}
}
