package io.twinbase.core.mapping;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a store of documents holds a column's values, where one of the two has a type that the other
 * lacks.
 */
public interface DocumentValueCodec {
  DocumentValueCodec PLAIN = new DocumentValueCodec() {};

  /** What a document's value stands for in a column of this type. */
  default Value read(ColumnType type, Value held) {
    return held;
  }

  /** A column's value as a document is to hold it, in place of {@code replaced} if it had one. */
  default Value write(ColumnType type, Value value, @Nullable Value replaced) {
    return value;
  }

  /**
   * A part of an element's key, as {@link #write} gave it, in a form that the store does not round.
   * {@link #read} must accept that form.
   */
  default Value exactKey(ColumnType type, Value written) {
    return written;
  }

  /** Empty for a store that has no such ids. */
  default Optional<ObjectIds> objectIds() {
    return Optional.empty();
  }

  /** Whether an id is of a type of the store's own that is generated anew for each record. */
  default boolean isGeneratedId(Value id) {
    return objectIds().filter(ids -> ids.isObjectId(id)).isPresent();
  }

  /** The id of a type of the store's own that a person may mean by some text. */
  default Optional<Value> foreignId(String typed) {
    return Optional.empty();
  }

  /** An object of a JSON value, with its fields in any order that the store's readers rely on. */
  default Value.Struct arrange(Value.Struct object) {
    return object;
  }
}
