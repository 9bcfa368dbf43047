package io.twinbase.core.mapping;

import io.twinbase.core.schema.ColumnType;
import io.twinbase.core.value.Value;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Converts values between a column and a document store, where one of the two has a type that the
 * other lacks.
 */
public interface DocumentValueCodec {
  DocumentValueCodec PLAIN = new DocumentValueCodec() {};

  /** Decodes a document's value for a column of this type. */
  default Value read(ColumnType type, Value held) {
    return held;
  }

  /**
   * Encodes a column's value for a document. {@code replaced} is the field's previous value, if
   * any.
   */
  default Value write(ColumnType type, Value value, @Nullable Value replaced) {
    return value;
  }

  /**
   * Converts a part of an element's key, as {@link #write} returned it, to a form that the store
   * does not round. {@link #read} must accept that form.
   */
  default Value exactKey(ColumnType type, Value written) {
    return written;
  }

  /** Returns the store's ObjectId support, or empty if the store has no ObjectIds. */
  default Optional<ObjectIds> objectIds() {
    return Optional.empty();
  }

  /** Whether an id has a store-specific type whose values are generated anew for each record. */
  default boolean isGeneratedId(Value id) {
    return objectIds().filter(ids -> ids.isObjectId(id)).isPresent();
  }

  /** Parses text that a user typed as an id of a store-specific type. */
  default Optional<Value> foreignId(String typed) {
    return Optional.empty();
  }

  /** Orders the fields of a JSON object in the way that the store's readers rely on, if they do. */
  default Value.Struct arrange(Value.Struct object) {
    return object;
  }
}
