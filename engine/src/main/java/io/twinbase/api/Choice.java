package io.twinbase.api;

import io.twinbase.core.value.Value;

/** What is to become of a conflict. */
public sealed interface Choice {
  /** One store's version stands on both sides. If that store had deleted the row, it is deleted. */
  record Take(String store) implements Choice {}

  /**
   * Another value stands on both sides. For a whole row it is an object, or null to delete that.
   */
  record Put(Value value) implements Choice {}

  /**
   * Two different records under one key both stand on both sides. The SQL row gets a new key, and
   * the rows that refer to it follow.
   */
  record KeepBoth() implements Choice {}

  /** It stays open, for a person. */
  record Leave() implements Choice {}
}
