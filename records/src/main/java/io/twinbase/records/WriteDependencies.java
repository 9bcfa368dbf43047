package io.twinbase.records;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** What a write needs other writes to have done, and what it does for them. */
public record WriteDependencies(Set<ConstraintFact> needs, Set<ConstraintFact> provides) {
  /** A fact about some values in a table. */
  public record ConstraintFact(Kind kind, String table, Map<String, Value> values) {
    /** Text is folded, since a store may compare it loosely, and a tie too many does no harm. */
    public static ConstraintFact of(Kind kind, String table, List<String> columns, Key key) {
      Map<String, Value> values = new HashMap<>(Row.of(columns, key).values());
      values.replaceAll(
          (column, value) ->
              value instanceof Value.Text text
                  ? new Value.Text(text.value().strip().toLowerCase(Locale.ROOT))
                  : value);
      return new ConstraintFact(kind, table, values);
    }
  }

  /** What a constraint asks. */
  public enum Kind {
    /** No row has these unique values. */
    VACANT,
    /** A row has them, and can be pointed at. */
    PRESENT,
    /** Nothing points at the row that has them. */
    RELEASED
  }
}
