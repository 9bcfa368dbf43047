package io.twinbase.core.schema;

import java.util.List;

/**
 * What a mapping knows of the names that a column has had.
 *
 * @param recordName the name under which the ledger keeps the column's values. It never changes, so
 *     a rename leaves pending changes, conflicts and the trash as they are
 * @param fieldSource the name from which the column's field is derived, unless {@code fields} gives
 *     it one
 * @param formerNames earlier names, which the configuration may still use
 */
public record ColumnNameHistory(String recordName, String fieldSource, List<String> formerNames) {
  /** Returns the history of a column that has never been renamed. */
  public static ColumnNameHistory of(String name) {
    return new ColumnNameHistory(name, name, List.of());
  }
}
