package io.twinbase.testkit.memory;

import io.twinbase.core.schema.Table;
import io.twinbase.core.value.Key;
import io.twinbase.core.value.Row;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables or collections of a {@link MemoryServer} at one moment. A document is a row of its
 * fields.
 */
public final class MemoryServerContents {
  private final Map<String, NavigableMap<Key, Row>> datasets = new TreeMap<>();

  public NavigableMap<Key, Row> of(String dataset) {
    return datasets.computeIfAbsent(dataset, unused -> new TreeMap<>());
  }

  public MemoryServerContents copy() {
    MemoryServerContents copy = new MemoryServerContents();
    datasets.forEach((name, rows) -> copy.of(name).putAll(rows));
    return copy;
  }

  List<String> names() {
    return List.copyOf(datasets.keySet());
  }

  /** Where this differs from earlier contents. */
  public Set<Address> changesSince(MemoryServerContents earlier) {
    Set<Address> changed = new LinkedHashSet<>();
    for (String name : names()) {
      Stream.concat(earlier.of(name).keySet().stream(), of(name).keySet().stream())
          .filter(key -> !Objects.equals(earlier.of(name).get(key), of(name).get(key)))
          .forEach(key -> changed.add(new Address(name, key)));
    }
    return changed;
  }

  /** Stores a row, or with null removes it. */
  void set(Address address, @Nullable Row row) {
    of(address.dataset()).compute(address.key(), (key, old) -> row);
  }

  public @Nullable Row at(Address address) {
    return of(address.dataset()).get(address.key());
  }

  boolean obeys(Table table) {
    Collection<Row> rows = of(table.name()).values();
    for (List<String> columns : table.unique()) {
      List<Key> values =
          rows.stream().map(row -> row.key(columns)).filter(value -> !value.hasNull()).toList();
      if (Set.copyOf(values).size() < values.size()) {
        return false;
      }
    }
    return table.foreignKeys().stream()
        .allMatch(
            key ->
                rows.stream()
                    .map(row -> row.key(key.columns()))
                    .allMatch(value -> value.hasNull() || of(key.parent()).containsKey(value)));
  }

  @Override
  public String toString() {
    return datasets.toString();
  }

  /** Where a row or document lies. */
  public record Address(String dataset, Key key) {}
}
