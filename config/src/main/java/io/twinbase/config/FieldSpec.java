package io.twinbase.config;

import io.twinbase.core.mapping.ColumnBinding;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings of one field under the key "fields". */
public record FieldSpec(
    LocatedConfigText field,
    LocatedConfigText column,
    @Nullable LocatedConfigText type,
    @Nullable LocatedConfigText format,
    List<Map.Entry<ConfigLiteral, ConfigLiteral>> values,
    @Nullable ConfigLiteral otherwise,
    @Nullable ConfigLiteral ifNull,
    ColumnBinding.Role role,
    @Nullable LocatedConfigText references,
    @Nullable LocatedConfigText mask) {
  static FieldSpec plain(LocatedConfigText field, LocatedConfigText column) {
    return new FieldSpec(
        field, column, null, null, List.of(), null, null, ColumnBinding.Role.WRITABLE, null, null);
  }

  FieldSpec of(LocatedConfigText otherColumn) {
    return new FieldSpec(
        field, otherColumn, type, format, values, otherwise, ifNull, role, references, mask);
  }
}
