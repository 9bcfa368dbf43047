package io.twinbase.core.mapping;

import io.twinbase.core.value.Value;

/** Gives a reference one form, whether it names a row by its key or by its document's other id. */
public interface ReferenceNormalizer {
  ReferenceNormalizer NONE = (binding, held, read) -> read;

  /**
   * What a record's content has for a field that holds {@code held}, which its column would take as
   * {@code read}.
   */
  Value canonical(ColumnBinding binding, Value held, Value read);
}
