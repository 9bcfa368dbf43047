package io.twinbase.core.mapping;

import io.twinbase.core.value.Value;
import java.util.Optional;

/** The ids that a document store's drivers generate for new documents and elements. */
public interface ObjectIds {
  /** Returns an id that nothing has had. */
  Value generate();

  boolean isObjectId(Value value);

  /** Returns the id that a text spells, if a text column would hold that id as the same text. */
  Optional<Value> parse(Value text);
}
