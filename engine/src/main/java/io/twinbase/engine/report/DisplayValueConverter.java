package io.twinbase.engine.report;

import io.twinbase.core.record.FieldPath;
import io.twinbase.core.record.RecordContent;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Converts keys and record contents to plain values for display. It needs no mapping, so the
 * conflict log of a removed mapping stays readable.
 */
final class DisplayValueConverter {
  private DisplayValueConverter() {}

  static Value key(List<String> columns, Key key) {
    return key.parts().size() == 1 || key.parts().size() != columns.size()
        ? key.parts().get(0)
        : new Value.Struct(Row.of(columns, key).values());
  }

  /**
   * Returns the value of a column or a group of columns, or a row's columns followed by its
   * embedded rows. Returns null for an absent row.
   */
  static @Nullable Value field(FieldPath field, RecordContent content) {
    if (!field.isExistence()) {
      Row group = content.row(field.row());
      return group.header().size() > 1 ? new Value.Struct(group.values()) : content.get(field);
    }
    Map<String, Value> fields = new LinkedHashMap<>(content.row(field.row()).values());
    content
        .subtree(field.row())
        .rows()
        .forEach(
            (path, row) -> {
              if (!path.equals(field.row())) {
                // Elements without a key all have the same name.
                String name = path.toString();
                for (int count = 2; fields.containsKey(name); count++) {
                  name = path + " " + count;
                }
                fields.put(name, new Value.Struct(row.values()));
              }
            });
    return content.has(field.row()) ? new Value.Struct(fields) : null;
  }
}
