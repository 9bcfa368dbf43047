package io.twinbase.core.mapping;

import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import io.twinbase.core.value.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Matches a keyless element to a known row. A row matches if it agrees with the element in all of
 * the row's columns, or else in all of the element's.
 */
final class KeylessElementMatcher {
  private final TableNode embed;
  private final Map<Key, Row> unmatched;
  private final Set<List<String>> columnSets = new LinkedHashSet<>();
  private final Map<List<String>, Map<Key, Set<Key>>> indexes = new HashMap<>();

  KeylessElementMatcher(TableNode embed, Map<Key, Row> rows) {
    this.embed = embed;
    unmatched = new LinkedHashMap<>(rows);
    rows.values().forEach(row -> columnSets.add(columnsOf(row)));
  }

  private List<String> columnsOf(Row row) {
    return embed.fields().stream()
        .filter(binding -> !binding.derived() && row.has(binding.name()))
        .map(ColumnBinding::name)
        .toList();
  }

  /**
   * Returns the key of a matching row, and never returns the same row twice. {@code partial} holds
   * the key parts that the element does contain.
   */
  Optional<Key> take(Key partial, Row element) {
    for (List<String> columns : columnSets) {
      Optional<Key> found = take(columns, partial, element, row -> columnsOf(row).equals(columns));
      if (found.isPresent()) {
        return found;
      }
    }
    // The row may have taken defaults for what the element leaves out.
    return take(columnsOf(element), partial, element, row -> true);
  }

  private Optional<Key> take(
      List<String> columns, Key partial, Row element, Predicate<Row> ofKind) {
    Set<Key> same =
        indexes
            .computeIfAbsent(columns, this::index)
            .getOrDefault(element.key(columns), new HashSet<>());
    Optional<Key> found =
        same.stream()
            .filter(
                key ->
                    unmatched.containsKey(key)
                        && ofKind.test(unmatched.get(key))
                        && completes(key, partial))
            .findFirst();
    found.ifPresent(unmatched::remove);
    found.ifPresent(same::remove);
    return found;
  }

  private Map<Key, Set<Key>> index(List<String> columns) {
    Map<Key, Set<Key>> index = new HashMap<>();
    unmatched.forEach(
        (key, row) ->
            index.computeIfAbsent(row.key(columns), unused -> new LinkedHashSet<>()).add(key));
    return index;
  }

  /** Whether a key agrees with the key parts that an element does contain. */
  static boolean completes(Key key, Key partial) {
    return key.parts().size() == partial.parts().size()
        && IntStream.range(0, key.parts().size())
            .allMatch(
                i ->
                    partial.parts().get(i) instanceof Value.Pending
                        || partial.parts().get(i).equals(key.parts().get(i)));
  }
}
