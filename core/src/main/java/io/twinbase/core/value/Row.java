package io.twinbase.core.value;

import static io.twinbase.core.value.Value.Null.NULL;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The values of one row, by column name. A column may be missing, which compares like NULL but lets
 * an insert use the column's default.
 */
public final class Row {
  public static final Row EMPTY = new Row(Map.of());

  private final RowColumnNames header;
  private final Value[] cells;

  Row(RowColumnNames header, Value[] cells) {
    this.header = header;
    this.cells = cells;
  }

  public Row(Map<String, Value> values) {
    this(RowColumnNames.of(List.copyOf(values.keySet())), values.values().toArray(new Value[0]));
  }

  /** A row that holds a key's parts under the given columns. */
  public static Row of(List<String> columns, Key key) {
    Value[] cells = new Value[columns.size()];
    for (int i = 0; i < cells.length; i++) {
      cells[i] = key.parts().get(i);
    }
    return new Row(RowColumnNames.of(columns), cells);
  }

  public RowColumnNames header() {
    return header;
  }

  /** The value under the header's name at an index. */
  public Value at(int index) {
    return cells[index];
  }

  public boolean holdsAny(Predicate<Value> test) {
    for (Value cell : cells) {
      if (test.test(cell)) {
        return true;
      }
    }
    return false;
  }

  public boolean isEmpty() {
    return cells.length == 0;
  }

  /** Returns a copy of the values, in column order. */
  public Map<String, Value> values() {
    Map<String, Value> values = new LinkedHashMap<>();
    for (int i = 0; i < cells.length; i++) {
      values.put(header.name(i), cells[i]);
    }
    return values;
  }

  public boolean has(String column) {
    return header.indexOf(column) >= 0;
  }

  public Value get(String column) {
    int index = header.indexOf(column);
    return index < 0 ? NULL : cells[index];
  }

  public Key key(List<String> columns) {
    if (columns.size() == 1) {
      return Key.of(get(columns.get(0)));
    }
    Value[] parts = new Value[columns.size()];
    for (int i = 0; i < parts.length; i++) {
      parts[i] = get(columns.get(i));
    }
    return Key.of(parts);
  }

  public Row with(String column, Value value) {
    int index = header.indexOf(column);
    if (index < 0) {
      return with(RowColumnNames.of(List.of(column)).row(value));
    }
    Value[] changed = cells.clone();
    changed[index] = value;
    return new Row(header, changed);
  }

  /** Returns this row with the other row's values added or overwritten. */
  public Row with(Row other) {
    if (other.isEmpty() || isEmpty()) {
      return isEmpty() ? other : this;
    }
    RowColumnNames both = header.union(other.header);
    Value[] laid = Arrays.copyOf(cells, both.size());
    for (int i = 0; i < other.cells.length; i++) {
      laid[both.indexOf(other.header.name(i))] = other.cells[i];
    }
    return new Row(both, laid);
  }

  public Row only(Predicate<String> kept) {
    for (String column : header.names()) {
      if (!kept.test(column)) {
        List<String> some = new ArrayList<>(header.names());
        some.removeIf(kept.negate());
        Value[] values = new Value[some.size()];
        Arrays.setAll(values, i -> get(some.get(i)));
        return new Row(RowColumnNames.of(some), values);
      }
    }
    return this;
  }

  /** The columns in which two rows differ. */
  public List<String> differences(Row other) {
    boolean aligned = header.equals(other.header);
    List<String> columns = new ArrayList<>();
    for (int i = 0; i < cells.length; i++) {
      String column = header.name(i);
      if (!cells[i].equals(aligned ? other.cells[i] : other.get(column))) {
        columns.add(column);
      }
    }
    for (int i = 0; !aligned && i < other.cells.length; i++) {
      if (other.cells[i] != NULL && !has(other.header.name(i))) {
        columns.add(other.header.name(i));
      }
    }
    return columns;
  }

  /** The order of the columns does not count. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Row that
        && cells.length == that.cells.length
        && (header.equals(that.header)
            ? Arrays.equals(cells, that.cells)
            : values().equals(that.values()));
  }

  @Override
  public int hashCode() {
    return values().hashCode();
  }

  @Override
  public String toString() {
    return values().toString();
  }
}
