package io.twinbase.core.value;

import static io.twinbase.core.value.Value.Null.NULL;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Values by column. A column may be missing, which compares like NULL but lets an insert take the
 * column's default.
 */
public record Row(Map<String, Value> values) {
  public static final Row EMPTY = new Row(Map.of());

  /** A row that holds a key's parts under the given columns. */
  public static Row of(List<String> columns, Key key) {
    Map<String, Value> values = new LinkedHashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      values.put(columns.get(i), key.parts().get(i));
    }
    return new Row(values);
  }

  public boolean has(String column) {
    return values.containsKey(column);
  }

  public Value get(String column) {
    return values.getOrDefault(column, NULL);
  }

  public Key key(List<String> columns) {
    List<Value> parts = new ArrayList<>(columns.size());
    columns.forEach(column -> parts.add(get(column)));
    return new Key(parts);
  }

  public Row with(String column, Value value) {
    return with(new Row(Map.of(column, value)));
  }

  /** This row with another's values laid over it. */
  public Row with(Row other) {
    Map<String, Value> both = new LinkedHashMap<>(values);
    both.putAll(other.values);
    return new Row(both);
  }

  public Row only(Predicate<String> kept) {
    Map<String, Value> some = new LinkedHashMap<>(values);
    return some.keySet().removeIf(kept.negate()) ? new Row(some) : this;
  }

  /** The columns in which two rows differ. */
  public List<String> differences(Row other) {
    List<String> columns = new ArrayList<>();
    values.forEach(
        (column, value) -> {
          if (!value.equals(other.get(column))) {
            columns.add(column);
          }
        });
    other.values.forEach(
        (column, value) -> {
          if (value != NULL && !has(column)) {
            columns.add(column);
          }
        });
    return columns;
  }
}
