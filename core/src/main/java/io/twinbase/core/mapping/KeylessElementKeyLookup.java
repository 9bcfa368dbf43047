package io.twinbase.core.mapping;

import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.Map;
import java.util.Optional;

/** Looks up the keys of rows whose array elements do not contain those keys. */
public interface KeylessElementKeyLookup {
  KeylessElementKeyLookup NONE = new KeylessElementKeyLookup() {};

  /** Returns the key that was assigned to the element with this placeholder path. */
  default Optional<Key> of(RowPath pending) {
    return Optional.empty();
  }

  /** Returns the key of the row whose element in the array has had this {@code _id}. */
  default Optional<Key> ofElement(EmbedPath array, Value id) {
    return Optional.empty();
  }

  /**
   * Returns the known rows of one embed by key, so that a keyless element can be matched by its
   * values.
   */
  default Map<Key, Row> candidates(RowPath parent, String embed) {
    return Map.of();
  }
}
