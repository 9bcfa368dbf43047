package io.twinbase.core.schema;

import java.util.List;

/**
 * An index on columns of a table, or on fields of a collection. Nested fields have dots in their
 * names.
 *
 * @param required whether every record is known to have a value for each of them
 */
public record Index(List<String> columns, boolean unique, boolean required) {
  public Index(List<String> columns, boolean unique) {
    this(columns, unique, false);
  }
}
