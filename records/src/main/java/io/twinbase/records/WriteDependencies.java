package io.twinbase.records;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The facts that a write needs other writes to establish, and the facts that it establishes for
 * them.
 */
public record WriteDependencies(Set<ConstraintFact> needs, Set<ConstraintFact> provides) {
  /** A fact about some values in a table. */
  public record ConstraintFact(Kind kind, String table, Map<String, Value> values) {
    /**
     * Creates a fact. Text is trimmed and put in lower case, because a store may compare it loosely
     * and an extra dependency does no harm.
     */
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

  /** The condition that a constraint requires. */
  public enum Kind {
    /** No row has these unique values. */
    VACANT,
    /** A row has these values, so other rows can refer to it. */
    PRESENT,
    /** No row refers to the row that has these values. */
    RELEASED
  }

  /** Returns, for each of some writes, those among them that provide something it needs. */
  public static <T> Map<T, Set<T>> needs(Map<T, WriteDependencies> all) {
    Map<ConstraintFact, List<T>> providers = new HashMap<>();
    all.forEach(
        (record, dependencies) ->
            dependencies
                .provides()
                .forEach(
                    fact ->
                        providers.computeIfAbsent(fact, unused -> new ArrayList<>()).add(record)));
    Map<T, Set<T>> needs = new LinkedHashMap<>();
    all.forEach(
        (record, dependencies) ->
            needs.put(
                record,
                dependencies.needs().stream()
                    .flatMap(fact -> providers.getOrDefault(fact, List.of()).stream())
                    .collect(Collectors.toCollection(LinkedHashSet::new))));
    return needs;
  }
}
