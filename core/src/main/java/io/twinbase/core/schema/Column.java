package io.twinbase.core.schema;

import io.twinbase.core.value.Value;
import io.twinbase.core.value.ValueMismatchException;
import java.util.List;

/**
 * A column of a table.
 *
 * @param declared the type in the store's own words
 * @param generated whether the store computes the value, so that it cannot be written
 * @param automatic whether the store generates a value for a row that is inserted without one, and
 *     can return that value
 * @param nameHistory the names that the column has had, as far as its mapping knows
 */
public record Column(
    String name,
    ColumnType type,
    String declared,
    boolean nullable,
    boolean generated,
    boolean automatic,
    ColumnNameHistory nameHistory) {
  public Column(
      String name,
      ColumnType type,
      String declared,
      boolean nullable,
      boolean generated,
      boolean automatic) {
    this(name, type, declared, nullable, generated, automatic, ColumnNameHistory.of(name));
  }

  public Column(String name, ColumnType type) {
    this(name, type, "", true, false, false);
  }

  /** Returns a column for another table that is to hold this column's values. */
  public Column mirrored(String other, ColumnType held) {
    return new Column(other, held, declared, nullable, generated, false);
  }

  public Column withType(ColumnType other) {
    return new Column(name, other, declared, nullable, generated, automatic, nameHistory);
  }

  public Column withDeclared(String other) {
    return new Column(name, type, other, nullable, generated, automatic, nameHistory);
  }

  public Column with(ColumnNameHistory other) {
    return new Column(name, type, declared, nullable, generated, automatic, other);
  }

  /** The name under which a record's content has this column. */
  public String recordName() {
    return nameHistory.recordName();
  }

  /**
   * Returns this column's position among the names in a change event, which may predate a rename.
   * The result is -1 if the column is not among them.
   */
  public int indexIn(List<String> names) {
    int index = names.indexOf(name);
    for (int i = nameHistory.formerNames().size() - 1; index < 0 && i >= 0; i--) {
      index = names.indexOf(nameHistory.formerNames().get(i));
    }
    return index;
  }

  /**
   * Converts a value to this column's type. If the value does not fit, the exception names the
   * column.
   */
  public Value fit(Value value) {
    try {
      return type.fit(value);
    } catch (ValueMismatchException e) {
      throw e.in(name);
    }
  }
}
