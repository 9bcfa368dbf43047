package io.twinbase.records;

import io.twinbase.core.schema.ForeignKey;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import io.twinbase.records.table.RowChange;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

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

  public static WriteDependencies of(List<RowChange> changes) {
    WriteDependencies dependencies =
        new WriteDependencies(new LinkedHashSet<>(), new LinkedHashSet<>());
    changes.forEach(dependencies::add);
    return dependencies;
  }

  private void add(RowChange change) {
    String table = change.table().name();
    for (List<String> columns : change.unique()) {
      change
          .acquiredValue(columns)
          .ifPresent(key -> needs.add(ConstraintFact.of(Kind.VACANT, table, columns, key)));
      change
          .releasedValue(columns)
          .ifPresent(key -> provides.add(ConstraintFact.of(Kind.VACANT, table, columns, key)));
    }
    for (List<String> columns :
        Stream.concat(Stream.of(change.table().key()), change.unique().stream()).toList()) {
      change
          .acquiredValue(columns)
          .ifPresent(key -> provides.add(ConstraintFact.of(Kind.PRESENT, table, columns, key)));
      change
          .releasedValue(columns)
          .ifPresent(key -> needs.add(ConstraintFact.of(Kind.RELEASED, table, columns, key)));
    }
    for (ForeignKey pointer : change.table().foreignKeys()) {
      if (!change.toParent().contains(pointer)) {
        change
            .acquiredValue(pointer.columns())
            .ifPresent(
                key ->
                    needs.add(
                        ConstraintFact.of(
                            Kind.PRESENT, pointer.parent(), pointer.parentColumns(), key)));
        change
            .releasedValue(pointer.columns())
            .ifPresent(
                key ->
                    provides.add(
                        ConstraintFact.of(
                            Kind.RELEASED, pointer.parent(), pointer.parentColumns(), key)));
      }
    }
  }
}
