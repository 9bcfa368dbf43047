package io.twinbase.config;

import io.twinbase.core.mapping.Binding;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the configuration says of one field. */
public record FieldSpec(
    Word field,
    Word column,
    @Nullable Word type,
    @Nullable Word format,
    List<Map.Entry<Literal, Literal>> values,
    @Nullable Literal otherwise,
    @Nullable Literal ifNull,
    Binding.Role role,
    @Nullable Word references,
    @Nullable Word mask) {
  static FieldSpec plain(Word field, Word column) {
    return new FieldSpec(
        field, column, null, null, List.of(), null, null, Binding.Role.WRITABLE, null, null);
  }

  FieldSpec of(Word otherColumn) {
    return new FieldSpec(
        field, otherColumn, type, format, values, otherwise, ifNull, role, references, mask);
  }
}
