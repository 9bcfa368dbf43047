package io.twinbase.core.mapping;

import io.twinbase.core.value.Value;

/**
 * Converts a reference to one canonical form, whether it names a row by its key or by the different
 * id of the row's document.
 */
public interface ReferenceNormalizer {
  ReferenceNormalizer NONE = (binding, held, read) -> read;

  /**
   * Returns the canonical form of a reference. {@code held} is the field's value, and {@code read}
   * is that value converted for the column.
   */
  Value canonical(ColumnBinding binding, Value held, Value read);
}
