package io.twinbase.core.schema;

import io.twinbase.core.value.Misfit;
import io.twinbase.core.value.Value;

/**
 * A column of a table.
 *
 * @param declared the type in the store's own words, which only its connector reads
 * @param generated whether the store computes the value, so that it cannot be written
 */
public record Column(
    String name, ColumnType type, String declared, boolean nullable, boolean generated) {
  public Column(String name, ColumnType type) {
    this(name, type, "", true, false);
  }

  public Column named(String other) {
    return new Column(other, type, declared, nullable, generated);
  }

  /** The value in this column's form; a misfit names the column. */
  public Value fit(Value value) {
    try {
      return type.fit(value);
    } catch (Misfit e) {
      throw e.in(name);
    }
  }
}
