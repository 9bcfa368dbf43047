package io.twinbase.core.schema;

import java.util.List;

/**
 * Columns of a table, or fields of a collection with dots where they nest.
 *
 * @param required whether every record is known to have a value for each of them
 */
public record Index(List<String> columns, boolean unique, boolean required) {
  public Index(List<String> columns, boolean unique) {
    this(columns, unique, false);
  }
}
