package io.twinbase.core.mapping;

import io.twinbase.core.record.EmbedPath;
import io.twinbase.core.record.RowPath;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.Map;
import java.util.Optional;

/** The keys that rows have, and that their elements do not show. */
public interface AssignedElementKeys {
  AssignedElementKeys NONE = new AssignedElementKeys() {};

  /** By the path that the element has without a key. */
  default Optional<Key> of(RowPath pending) {
    return Optional.empty();
  }

  /** The key of the row whose element in an array has had an {@code _id}. */
  default Optional<Key> ofElement(EmbedPath array, Value id) {
    return Optional.empty();
  }

  /** By key, the known rows of one embed, which an element with the same values may be. */
  default Map<Key, Row> candidates(RowPath parent, String embed) {
    return Map.of();
  }
}
