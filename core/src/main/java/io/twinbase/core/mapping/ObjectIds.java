package io.twinbase.core.mapping;

import io.twinbase.core.value.Value;
import java.util.Optional;

/** The ids that a document store's drivers generate for new documents and elements. */
public interface ObjectIds {
  /** Returns a new, unique id. */
  Value generate();

  boolean isObjectId(Value value);

  /**
   * Parses text as an ObjectId, provided that a text column would store that id as the same text.
   */
  Optional<Value> parse(Value text);
}
